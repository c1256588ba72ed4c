"""Finding the bonnet or dashboard of the car that carries the camera, which is no part of the street."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.capture import Capture, View
from scube.nn.device import mixed_precision
from scube.nn.images import resize
from scube.nn.network import Network
from scube.perception.encoder import LAYERS

LOWEST_SHARE = 0.4  # Of the picture's height: all that is searched.
LEAST_SHARE = 0.35  # Of the bottom row of patches. Streets score under 0.05 there, and thin bumpers 0.5.
MOST_ROUGHNESS = 0.4  # In patches, from one column to the next. Water shines too, but has no smooth outline.
EDGE = 0.25  # The outline errs on the side of the road too, so that no rim of the car is left.

Patches = Float[Tensor, "photo feature row column"]


@dataclass(frozen=True)
class BonnetConfig:
    encoder_channels: int = 384
    channels: int = 32


class BonnetFinder(Network):
    name = "bonnet"
    config_type = BonnetConfig

    def __init__(self, config: BonnetConfig) -> None:
        super().__init__(config)
        width = config.channels
        self.layers = nn.Sequential(
            nn.Conv2d(len(LAYERS) * config.encoder_channels, width, 1),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, 1, 1),
        )

    def forward(self, lowest: Patches) -> Float[Tensor, "photo row column"]:
        """The logit of each patch's share of car."""
        return self.layers(lowest)[:, 0].float()

    def leave_out(self, capture: Capture, patches: Sequence[Patches]) -> Capture:
        """The capture with its bonnets masked, and a note of where."""
        views = tuple(map(self._masked, capture.views, patches))
        names = [view.name for view, before in zip(views, capture.views, strict=True) if view is not before]
        if not names:
            return capture
        where = names[0] if len(names) == 1 else f"{len(names)} photos"
        note = f"The bottom of {where} is taken to be the car's own bonnet, and is left out."
        return replace(capture, views=views, assumptions=(*capture.assumptions, note))

    def _masked(self, view: View, patches: Patches) -> View:
        with mixed_precision(patches.device):
            shares = self(lowest_rows(patches))[0].sigmoid().cpu()
        shares = shares.flip(0).cummin(0).values.flip(0)  # A bonnet reaches the bottom edge.
        if shares[-1].mean() < LEAST_SHARE or shares.sum(0).diff().abs().mean() > MOST_ROUGHNESS:
            return view
        whole = F.pad(shares, (0, 0, patches.shape[2] - len(shares), 0))
        return replace(view, valid=view.valid & (resize(whole, *view.valid.shape) < EDGE))


def lowest_rows(patches: Tensor) -> Tensor:
    return patches[..., -round(LOWEST_SHARE * patches.shape[-2]) :, :]
