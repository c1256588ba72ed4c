"""Finding the people that a dataset labels as whatever is behind them.

Left as they are, such labels teach that in a hand-held photo a person is a wall. A linear fit to the frozen
features of exactly labelled patches cannot tell the datasets apart, and so finds people in all of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.labels import Label
from scube.perception.decoder import CELLS_PER_PATCH
from scube.training.perception.cache import read_batch
from scube.training.perception.crops import Crop

LEAST_PEOPLE = 0.002  # The share of a crop. The fit learns only from crops that label some.
RIDGE = 0.02
# Predicted shares of a patch. From the first a person is accepted there, and from the second nothing else is.
PERHAPS, SURELY = 0.25, 0.5

Patches = Float[Tensor, "crop feature row column"]


class Spotter:
    def __init__(self, paths: Sequence[Path], device: torch.device) -> None:
        moments, count = torch.zeros((), device=device), 0
        for path in paths:
            crop, patches = read_batch([path], device)
            is_exact = crop.accepted.sum(-1) == 1
            people = (crop.accepted[..., Label.PERSON] * is_exact).float()
            if people.mean() > LEAST_PEOPLE:
                shares, exact = (F.avg_pool2d(cells, CELLS_PER_PATCH) for cells in (people, is_exact.float()))
                rows = torch.cat([patches[0].float(), torch.ones_like(shares), shares])[:, exact[0] > 0.7]
                moments, count = moments + rows @ rows.T, count + rows.shape[1]
        self.weights = None
        if count:
            ridge = RIDGE * count * torch.eye(len(moments) - 1, device=device)
            self.weights = torch.linalg.solve(moments[:-1, :-1] + ridge, moments[:-1, -1])

    def shares(self, patches: Patches) -> Float[Tensor, "crop row column"]:
        """For each cell, how much of it is person."""
        assert self.weights is not None
        shares = F.conv2d(patches.float(), self.weights[None, :-1, None, None], self.weights[-1:])
        return F.interpolate(shares, scale_factor=CELLS_PER_PATCH, mode="bilinear")[:, 0]

    def relabel(self, crops: Crop, patches: Patches) -> Crop:
        """Only labels that are lenient towards people change."""
        if self.weights is None:
            return crops
        accepted, shares = crops.accepted.clone(), self.shares(patches)
        lenient = (accepted[..., Label.PERSON] > 0) & (accepted[..., Label.PERSON] < 1)
        accepted[lenient & (shares > SURELY)] = 0
        accepted[..., Label.PERSON].masked_fill_(lenient & (shares > PERHAPS), 1)
        return replace(crops, accepted=accepted)
