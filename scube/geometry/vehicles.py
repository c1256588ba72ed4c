"""The voxels of vehicles. The prior's are lumps, so the solids that the perception found take their place."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.labels import Label
from scube.core.vehicles import Vehicle
from scube.core.voxels import FINE_VOXEL_M, grid_contains
from scube.geometry.vae import Voxels
from scube.nn.sparse import SparseGrid

STEP_M = 0.8 * FINE_VOXEL_M  # Between points of a surface, so that its voxels leave no gap.


def vehicle_voxels(vehicles: Sequence[Vehicle], origin_m: Float[Tensor, "3"]) -> Voxels:
    """The fine voxels of their surfaces."""
    points_m = torch.cat([one.to_scene(one.surface(STEP_M, origin_m)[0]) for one in vehicles])
    points_m = points_m[grid_contains(origin_m, points_m)]
    grid, _ = SparseGrid.around(((points_m - origin_m) / FINE_VOXEL_M).long())
    return Voxels(grid, torch.full_like(grid.coordinates[:, 0], Label.VEHICLE))
