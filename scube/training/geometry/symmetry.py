"""The eight ways to turn or mirror a square, which make eight streets of one."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor


@dataclass(frozen=True)
class Symmetry:
    """Flips of some axes, then perhaps swapping x and y."""

    flips: tuple[int, ...]
    swap: bool

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Symmetry":
        return cls(tuple(axis for axis in (0, 1) if rng.random() < 0.5), rng.random() < 0.5)

    @property
    def matrix(self) -> Float[Tensor, "3 3"]:
        flipped = torch.diag(torch.tensor([-1.0 if axis in self.flips else 1.0 for axis in range(3)]))
        return flipped[[1, 0, 2]] if self.swap else flipped

    def of_block(self, block: Tensor) -> Tensor:
        return block.flip(self.flips).transpose(0, int(self.swap))

    def of_indices(self, indices: Tensor, side: int) -> Tensor:
        middle = torch.tensor([(side - 1) / 2, (side - 1) / 2, 0])
        return ((indices - middle) @ self.matrix.T + middle).round().long()
