"""Muon for the hidden weight matrices and AdamW for the rest.

Muon (Jordan et al., 2024) makes each matrix's update orthogonal, so that rare directions learn as fast
as common ones. torch's own takes no convolutions, and is missing from 2.8.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from scube.nn.device import fast_dtype

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # A quintic that drives singular values to about 1 in five steps.
ADAM_RMS = 0.2  # The size of AdamW's updates. Matching it lets both share one learning rate.
NARROWEST_MATRIX = 16  # Anything narrower is an input or output layer, whose rows are not alike.


class Muon(torch.optim.AdamW):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        parameters = list(parameters)
        self.matrices = [
            one for one in parameters if one.dim() > 1 and min(one.flatten(1).shape) >= NARROWEST_MATRIX
        ]
        super().__init__(parameters, betas=(0.9, 0.98), weight_decay=0)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for matrix in (matrix for matrix in self.matrices if matrix.grad is not None):
            assert matrix.grad is not None
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            self.state[matrix].setdefault("step", torch.tensor(0.0))  # AdamW looks for it when it resumes.
            update = _orthogonal(
                matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            )
            matrix.mul_(1 - rate * WEIGHT_DECAY)
            matrix.sub_(update.reshape(matrix.shape), alpha=rate * ADAM_RMS * max(update.shape) ** 0.5)
            matrix.grad = None  # So AdamW passes over it.
        super().step(closure)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x = (matrix / (matrix.norm() + 1e-12)).to(fast_dtype(matrix.device))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
