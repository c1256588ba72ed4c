"""A set of 3D Gaussians with plain RGB colour."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Float32 values as they are drawn, with no logarithms or logits, in the scene frame."""

    means_m: Float[Tensor, "gaussian 3"]
    scales_m: Float[Tensor, "gaussian 3"]  # Standard deviations along the Gaussian's own axes.
    rotations_wxyz: Float[Tensor, "gaussian 4"]
    opacities: Float[Tensor, " gaussian"]
    colors: Float[Tensor, "gaussian 3"]  # sRGB. Sharpening can take it a little outside 0 to 1.
    labels: UInt8[Tensor, " gaussian"]
    seen: Bool[Tensor, " gaussian"]  # Shown by a photo, not imagined.
    midground: Bool[Tensor, " gaussian"]  # Right only from near the photos: beyond the grid, or a speck.

    def __len__(self) -> int:
        return len(self.means_m)

    def __getitem__(self, selection: Tensor | slice) -> "Gaussians":
        return Gaussians(*(column[selection] for column in self._columns()))

    def to(self, device: torch.device | str) -> "Gaussians":
        return Gaussians(*(column.to(device) for column in self._columns()))

    @staticmethod
    def concatenate(parts: Sequence["Gaussians"]) -> "Gaussians":
        return Gaussians(*map(torch.cat, zip(*(part._columns() for part in parts), strict=True)))

    def _columns(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(self)]
