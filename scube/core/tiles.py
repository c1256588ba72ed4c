"""Tiles: the grids that a capture is built in. A few photos need one, and a long drive a row of them.

Each tile is built from its own photos and some from either side, and keeps the places that lie nearer to one
of its own cameras than to any other tile's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int64
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.voxels import COARSE_VOXEL_M, FINE_VOXEL_M, GRID_BELOW_GROUND_M, GRID_SHAPE, grid_contains

BEHIND_M = 10.24  # How much of a grid lies behind cameras that all face forwards, as in the paper.
MOST_VIEWS, MOST_SPAN_M = 18, 36.0  # Of a tile's own cameras. The first bounds the memory for its work.
MAX_SPAN_M = 1400.0  # Of all the cameras. Voxel indices and splat files have room for no more.
BORROWED_VIEWS, BORROWED_RANGE_M = 9, 45.0
# Grids lie on one lattice, which is that of the coarse diffusion's U-Net, so that neighbours sample alike.
LATTICE_M = (16 * COARSE_VOXEL_M, 16 * COARSE_VOXEL_M, COARSE_VOXEL_M)

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Tile:
    origin_m: Float[Tensor, "3"]  # Its grid's least corner.
    views: list[int]  # Those of the capture that it is built from, its own first.
    positions_m: Float[Tensor, "own 3"]  # Of its own cameras.

    def pick(self, per_view: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(per_view[index] for index in self.views)

    def capture(self, whole: Capture) -> Capture:
        return replace(whole, views=self.pick(whole.views))


def lay_tiles(cameras: Sequence[Camera]) -> list[Tile]:
    """Tiles for cameras of which the first stands over z = 0, and all about as high over the ground."""
    positions_m, tiles = torch.stack([camera.position for camera in cameras]), list[Tile]()
    if (span_m := float((positions_m.amax(0) - positions_m.amin(0)).max())) > MAX_SPAN_M:
        raise ScubeError(
            f"The cameras span {span_m:.0f} m, and a scene at most {MAX_SPAN_M:.0f} m; split the drive."
        )
    for own in _groups(torch.arange(len(cameras)), positions_m):
        origin_m = place_grid([cameras[index] for index in own])
        if len(own) < len(cameras):
            rise_m = positions_m[own, 2].mean() - positions_m[0, 2]
            lattice_m, anchor_m = origin_m.new_tensor(LATTICE_M), place_grid(cameras[:1])
            steps = (origin_m + F.pad(rise_m[None], (2, 0)) - anchor_m) / lattice_m
            origin_m = anchor_m + steps.round() * lattice_m
        distances_m = torch.cdist(positions_m, positions_m[own]).amin(1).index_fill(0, own, torch.inf)
        in_range = distances_m.argsort(stable=True)[: int((distances_m < BORROWED_RANGE_M).sum())]
        borrowed = in_range[:: len(in_range) // BORROWED_VIEWS + 1]
        tiles.append(Tile(origin_m, own.tolist() + borrowed.tolist(), positions_m[own]))
    return tiles


def place_grid(cameras: Sequence[Camera]) -> Float[Tensor, "3"]:
    """A grid's least corner: ahead of the cameras, or around them if any looks backwards."""
    least_m, most_m = torch.stack([camera.position[:2] for camera in cameras]).aminmax(dim=0)
    forwards = torch.stack([camera.forward[:2] for camera in cameras])
    heading, half_m = F.normalize(forwards.sum(0), dim=0), GRID_SHAPE[0] * FINE_VOXEL_M / 2
    ahead_m = heading * (half_m - BEHIND_M - (most_m - least_m) / 2) * (forwards @ heading > -0.2).all()
    return F.pad((least_m + most_m) / 2 + ahead_m - half_m, (0, 1), value=-GRID_BELOW_GROUND_M)


def keeps(tile: Tile, tiles: Sequence[Tile], points_m: Float[Tensor, "point 3"]) -> Bool[Tensor, " point"]:
    """Which points of a tile's grid no other tile has a better claim to."""
    kept, claim = torch.ones_like(points_m[:, 0], dtype=torch.bool), _distances_m(tile, points_m)
    for other in tiles:
        if other is not tile and (other.origin_m - tile.origin_m).abs().max() < GRID_SHAPE[0] * FINE_VOXEL_M:
            nearer = torch.le if other.views < tile.views else torch.lt  # Ties go one way only.
            inside = grid_contains(other.origin_m.to(points_m.device), points_m)
            kept &= ~(inside & nearer(_distances_m(other, points_m), claim))
    return kept


def _distances_m(tile: Tile, points_m: Float[Tensor, "point 3"]) -> Float[Tensor, " point"]:
    """From above, and from the middle of each column of coarse voxels, so that none is split."""
    corner_m = tile.origin_m[:2].to(points_m.device)
    columns_m = (((points_m[:, :2] - corner_m) / COARSE_VOXEL_M).floor() + 0.5) * COARSE_VOXEL_M
    return torch.cdist(columns_m, tile.positions_m[:, :2].to(points_m.device) - corner_m).amin(1)


def _groups(views: Int64[Tensor, " view"], positions_m: Float[Tensor, "camera 3"]) -> list[Tensor]:
    """The views, halved across their longest extent until each part fits a tile."""
    spans_m = positions_m[views].amax(0) - positions_m[views].amin(0)
    if len(views) <= MOST_VIEWS and spans_m.max() <= MOST_SPAN_M:
        return [views.sort().values]
    in_line = views[positions_m[views, spans_m.argmax()].argsort(stable=True)]
    return [group for half in in_line.chunk(2) for group in _groups(half, positions_m)]
