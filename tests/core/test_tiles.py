import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from scube.core.camera import Camera, pose_from_angles
from scube.core.errors import ScubeError
from scube.core.tiles import BORROWED_VIEWS, MOST_VIEWS, keeps, lay_tiles
from scube.core.voxels import COARSE_VOXEL_M, GRID_BELOW_GROUND_M, grid_contains


def drive(steps, stride_m, turn_deg=0.0, slope=0.0):
    cameras, x, y = [], 0.0, 0.0
    for step in range(steps):
        pose = pose_from_angles((x, y, 1.6 + slope * stride_m * step), turn_deg * step)
        cameras.append(Camera.from_fov(64, 48, 70, pose))
        x, y = (
            x + stride_m * math.cos(math.radians(turn_deg * step)),
            y + stride_m * math.sin(math.radians(turn_deg * step)),
        )
    return cameras


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 70), st.floats(0, 12), st.floats(-6, 6), st.floats(-0.1, 0.1))
def test_each_photo_and_each_place_belongs_to_one_tile_of_bounded_size(steps, stride_m, turn_deg, slope):
    cameras = drive(steps, stride_m, turn_deg, slope)
    tiles = lay_tiles(cameras)
    owns = [index for tile in tiles for index in tile.views[: len(tile.positions_m)]]
    assert sorted(owns) == list(range(steps))
    assert max(len(tile.views) for tile in tiles) <= MOST_VIEWS + BORROWED_VIEWS

    offsets_m = 30 * torch.rand(steps, 20, 3, generator=torch.Generator().manual_seed(0)) - 15
    points_m = (torch.stack([camera.position for camera in cameras])[:, None] + offsets_m).flatten(0, 1)
    inside = torch.stack([grid_contains(tile.origin_m, points_m) for tile in tiles])
    kept = torch.stack([keeps(tile, tiles, points_m) for tile in tiles]) & inside
    assert torch.equal(kept.sum(0), inside.any(0).long())
    for tile in tiles:
        assert grid_contains(tile.origin_m, tile.positions_m).all()
        voxels = (tile.origin_m - tiles[0].origin_m) / COARSE_VOXEL_M
        assert torch.allclose(voxels, voxels.round(), atol=0.01)


def test_tiles_climb_with_the_road():
    last = lay_tiles(drive(30, 5, slope=0.1))[-1]
    ground_m = float(last.positions_m[:, 2].mean()) - 1.6
    assert float(last.origin_m[2]) + GRID_BELOW_GROUND_M == pytest.approx(ground_m, abs=0.3)


def test_a_drive_too_long_for_one_scene_is_refused():
    with pytest.raises(ScubeError, match="split the drive"):
        lay_tiles(drive(3, 1000))
