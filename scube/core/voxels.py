"""The sparse labelled grid of surfaces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Bool, Float, Int16, UInt8
from torch import Tensor

FINE_VOXEL_M = 0.1
GRID_SHAPE = (1024, 1024, 512)  # In fine voxels: 102.4 m square and 51.2 m high, as in the paper.
COARSE_SPAN = 4  # Fine voxels along the edge of a coarse one.
COARSE_VOXEL_M = COARSE_SPAN * FINE_VOXEL_M
# The paper's 12.8 m, and a little more: level ground then lies within one layer of voxels, not between two.
GRID_BELOW_GROUND_M = 13.05


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    """Occupied voxels, aligned with the scene frame."""

    origin_m: Float[Tensor, "3"]  # The grid's least corner.
    indices: Int16[Tensor, "voxel 3"]  # Each voxel's least corner, in fine voxels from the origin.
    spans: UInt8[Tensor, " voxel"]  # Each voxel's edge, in fine voxels.
    labels: UInt8[Tensor, " voxel"]
    colors: UInt8[Tensor, "voxel 3"]
    seen: Bool[Tensor, " voxel"]  # Shown by a photo, not imagined.

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, selection: Tensor) -> "VoxelGrid":
        return VoxelGrid(self.origin_m, *(column[selection] for column in self._columns()))

    @staticmethod
    def concatenate(parts: Sequence["VoxelGrid"]) -> "VoxelGrid":
        """Grids whose origins lie whole voxels apart, as one."""
        origin_m = torch.stack([part.origin_m for part in parts]).amin(0)
        shifted = [
            replace(part, indices=part.indices + ((part.origin_m - origin_m) / FINE_VOXEL_M).round().short())
            for part in parts
        ]
        columns = zip(*(part._columns() for part in shifted), strict=True)
        return VoxelGrid(origin_m, *map(torch.cat, columns))

    def _columns(self) -> list[Tensor]:
        return [self.indices, self.spans, self.labels, self.colors, self.seen]

    @property
    def sizes_m(self) -> Float[Tensor, " voxel"]:
        return self.spans * FINE_VOXEL_M

    @property
    def centers_m(self) -> Float[Tensor, "voxel 3"]:
        return self.origin_m + self.indices * FINE_VOXEL_M + self.sizes_m[:, None] / 2


def grid_contains(origin_m: Float[Tensor, "3"], points: Float[Tensor, "*point 3"]) -> Bool[Tensor, "*point"]:
    """Which points lie in the grid that has this least corner."""
    return ((points >= origin_m) & (points < origin_m + origin_m.new_tensor(GRID_SHAPE) * FINE_VOXEL_M)).all(
        -1
    )
