"""The grid seen from above, where values at points can be smoothed and filled in like a picture."""

from dataclasses import dataclass

import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.voxels import COARSE_SPAN, COARSE_VOXEL_M, GRID_SHAPE
from scube.nn.images import sample


@dataclass(frozen=True, eq=False)
class Plan:
    """It has a pixel for each column of coarse voxels."""

    origin_m: Float[Tensor, "3"]

    def draw(
        self, points_m: Float[Tensor, "point 3"], values: Float[Tensor, "point channel"]
    ) -> tuple[Tensor, Tensor]:
        """The mean of the values in each column, and 1 in the columns that have any."""
        side = GRID_SHAPE[0] // COARSE_SPAN
        x, y = self._pixels(points_m).long().clamp(0, side - 1).T
        sums = values.new_zeros(side * side, values.shape[1] + 1).index_add(
            0, y * side + x, F.pad(values, (0, 1), value=1)
        )
        sums = sums.view(side, side, -1)
        return sums[..., :-1] / sums[..., -1:].clamp(min=1), sums[..., -1].clamp(max=1)

    def read(self, picture: Tensor, points_m: Float[Tensor, "point 3"]) -> Float[Tensor, "point channel"]:
        return sample(picture, self._pixels(points_m))

    def _pixels(self, points_m: Tensor) -> Tensor:
        return (points_m - self.origin_m)[:, :2] / COARSE_VOXEL_M
