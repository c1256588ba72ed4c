"""The true voxels of procedural streets, made once and kept on disk.

Everything is in the rig's frame: the street's axes, with the origin on the ground under the cameras.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Bool, Float, Int64, UInt8
from safetensors.torch import save_file
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import Label, is_ground
from scube.core.voxels import (
    COARSE_SPAN,
    COARSE_VOXEL_M,
    FINE_VOXEL_M,
    GRID_BELOW_GROUND_M,
    GRID_SHAPE,
    VoxelGrid,
)
from scube.geometry.layout import COARSE_SHAPE, FLOOR
from scube.training.perception.crops import CROP_SIZE
from scube.training.streets import Street, make_street

FIRST_SEED = 10_000  # Perception trains on lower seeds, and would know those streets too well.
RADIUS_M = GRID_SHAPE[0] * FINE_VOXEL_M / 2
GRID_CORNER_M = torch.tensor([-RADIUS_M, -RADIUS_M, -GRID_BELOW_GROUND_M])
COARSE_CORNER_M = GRID_CORNER_M + torch.tensor([0, 0, FLOOR * COARSE_VOXEL_M])
FINE_CHUNKS, CHUNK_VOXELS = 6, 96


@dataclass(frozen=True, eq=False)
class Site:
    """A street, and where in it the rig stands."""

    street: Street
    front: Camera  # In the street's frame.
    origin_m: Float[Tensor, "3"]

    @classmethod
    def of(cls, seed: int) -> "Site":
        street, rng = make_street(seed), np.random.default_rng([seed, 1])
        front = street.random_camera(rng, *CROP_SIZE, rng.uniform(50, 72))
        x, y, _ = front.position.tolist()
        # Cameras' heights are known only roughly, and so is the ground's.
        return cls(street, front, torch.tensor([x, y, street.ground_height_m(x, y) + rng.normal(0, 0.04)]))

    def voxels(self) -> VoxelGrid:
        return self.street.voxels(self.origin_m + GRID_CORNER_M)


def write_truth(seed: int, path: Path) -> None:
    """Coarse labels along the street and at a random heading, and some chunks of fine voxels."""
    voxels, rng = Site.of(seed).voxels(), np.random.default_rng([seed, 2])
    headings = [0.0, rng.uniform(0, math.pi / 2)]
    centres_m = replace(voxels, origin_m=GRID_CORNER_M).centers_m
    tensors = {
        f"coarse{index}": coarse_labels(centres_m @ turn_about_z(heading).T, voxels.labels)
        for index, heading in enumerate(headings)
    }
    tensors["headings"] = torch.tensor(headings)

    x, y, z = voxels.indices.T.contiguous()
    low = z < GRID_BELOW_GROUND_M / FINE_VOXEL_M + CHUNK_VOXELS - 16
    # Centred on things that stand on the ground, which is where the fine level is used.
    standing = voxels.indices[low & ~is_ground(voxels.labels) & (z < GRID_BELOW_GROUND_M / FINE_VOXEL_M + 15)]
    for chunk in range(FINE_CHUNKS):
        centre = standing[rng.integers(len(standing))] // COARSE_SPAN * COARSE_SPAN
        least_x, least_y = (centre[:2] - CHUNK_VOXELS // 2).clamp(0, GRID_SHAPE[0] - CHUNK_VOXELS).tolist()
        inside = (
            low
            & (x >= least_x)
            & (x < least_x + CHUNK_VOXELS)
            & (y >= least_y)
            & (y < least_y + CHUNK_VOXELS)
        )
        indices = voxels.indices[inside] - torch.tensor([least_x, least_y, 0], dtype=torch.int16)
        tensors[f"fine{chunk}"] = torch.cat([indices, voxels.labels[inside, None]], dim=1)
    save_file(tensors, path)


def coarse_labels(
    points_m: Float[Tensor, "point 3"], labels: UInt8[Tensor, " point"]
) -> UInt8[Tensor, "x y z"]:
    """The dense coarse grid round the rig, 0 where empty. Buildings taller than it are roofed at its top."""
    roofed_m = points_m.clone()
    roofed_m[:, 2].clamp_(max=COARSE_CORNER_M[2] + (COARSE_SHAPE[2] - 0.5) * COARSE_VOXEL_M)
    indices, inside = coarse_indices(roofed_m.where((labels == Label.BUILDING)[:, None], points_m))
    # Higher labels are the smaller things, which would otherwise vanish into what they stand on.
    dense = torch.zeros(math.prod(COARSE_SHAPE), dtype=torch.uint8)
    return dense.scatter_reduce_(0, indices, labels[inside], "amax").view(COARSE_SHAPE)


def coarse_indices(
    points_m: Float[Tensor, "point 3"],
) -> tuple[Int64[Tensor, " inside"], Bool[Tensor, " point"]]:
    """The flat indices of the points that lie in that grid, and which those are."""
    x, y, z = ((points_m - COARSE_CORNER_M) / COARSE_VOXEL_M).floor().int().T
    size_x, size_y, size_z = COARSE_SHAPE
    inside = (x >= 0) & (x < size_x) & (y >= 0) & (y < size_y) & (z >= 0) & (z < size_z)
    return ((x * size_y + y) * size_z + z)[inside].long(), inside


def turn_about_z(radians: float) -> Float[Tensor, "3 3"]:
    cos, sin = math.cos(radians), math.sin(radians)
    return torch.tensor([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
