"""The grid seen from above, where values at points can be smoothed and filled in like a picture."""

from dataclasses import dataclass

from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.voxels import COARSE_SPAN, COARSE_VOXEL_M, GRID_SHAPE
from scube.nn.images import plot, sample

SIDE = GRID_SHAPE[0] // COARSE_SPAN


@dataclass(frozen=True, eq=False)
class Plan:
    """It has a pixel for each column of coarse voxels."""

    origin_m: Float[Tensor, "3"]

    def draw(
        self, points_m: Float[Tensor, "point 3"], values: Float[Tensor, "point channel"]
    ) -> tuple[Tensor, Tensor]:
        """The mean of the values in each column, and 1 in the columns that have any."""
        return plot(self._places(points_m), values, (SIDE, SIDE))

    def sums(self, points_m: Float[Tensor, "point 3"], values: Float[Tensor, "point channel"]) -> Tensor:
        empty = values.new_zeros(SIDE * SIDE, values.shape[1])
        return empty.index_add(0, self._columns(points_m), values).view(SIDE, SIDE, -1)

    def tops(self, points_m: Float[Tensor, "point 3"]) -> tuple[Tensor, Tensor]:
        """The height of the highest point in each column, and 1 in the columns that have any."""
        columns, empty = self._columns(points_m), points_m.new_zeros(SIDE * SIDE)
        tops_m = empty.scatter_reduce(0, columns, points_m[:, 2], "amax", include_self=False)
        return tops_m.view(SIDE, SIDE), empty.index_fill(0, columns, 1).view(SIDE, SIDE)

    def read(self, picture: Tensor, points_m: Float[Tensor, "point 3"]) -> Float[Tensor, "point channel"]:
        return sample(picture, self._pixels(points_m))

    def centres_m(self, chosen: Bool[Tensor, "row column"]) -> Float[Tensor, "point 2"]:
        return self.origin_m[:2] + (chosen.nonzero().flip(1) + 0.5) * COARSE_VOXEL_M

    def _columns(self, points_m: Tensor) -> Tensor:
        rows, columns = self._places(points_m).T
        return rows * SIDE + columns

    def _places(self, points_m: Tensor) -> Tensor:
        return self._pixels(points_m).long().clamp(0, SIDE - 1).flip(1)

    def _pixels(self, points_m: Tensor) -> Tensor:
        return (points_m - self.origin_m)[:, :2] / COARSE_VOXEL_M
