import numpy as np
import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label
from scube.core.voxels import FINE_VOXEL_M, GRID_SHAPE

ORIGIN_M = torch.tensor([-10.24, -51.2, -12.8])


def keys(indices):
    return np.ravel_multi_index(np.asarray(indices).T.astype(int), GRID_SHAPE)


@pytest.fixture(scope="module")
def grid(street):
    return street.voxels(ORIGIN_M)


def test_voxels_are_fine_unique_labelled_and_inside_the_grid(grid):
    assert (np.diff(np.sort(keys(grid.indices))) > 0).all()
    assert (grid.spans == 1).all()
    assert set(grid.labels.unique().tolist()) == set(Label) - {Label.SKY}


def test_every_column_has_ground(grid):
    covered = torch.zeros(GRID_SHAPE[:2], dtype=torch.bool)
    covered[grid.indices[:, 0].long(), grid.indices[:, 1].long()] = True
    assert covered.all()


@pytest.mark.parametrize("pose", [pose_from_angles((0, 0, 1.6)), pose_from_angles((80, 45, 25), -130, -30)])
def test_what_a_camera_sees_from_the_street_or_from_behind_is_in_the_voxels(street, grid, pose):
    camera = Camera.from_fov(480, 320, 80, pose)
    photo = street.photograph(camera)
    cells = ((camera.unproject(photo.depth_m) - ORIGIN_M) / FINE_VOXEL_M).floor()
    inside = ((cells >= 0) & (cells < torch.tensor(GRID_SHAPE))).all(dim=-1)
    seen = keys(cells[inside]) * len(Label) + photo.labels[inside].numpy()
    built = np.sort(keys(grid.indices) * len(Label) + grid.labels.numpy())
    assert (built[np.searchsorted(built, seen).clip(max=len(built) - 1)] == seen).mean() > 0.85


def test_nothing_lies_under_the_ground(street, grid):
    for x, y, z in grid.centers_m[:: len(grid) // 100].tolist():
        assert z > street.ground_height_m(x, y) - 0.3


def test_buildings_are_empty_above_their_floor(street, grid):
    middles_m = np.array(
        [building.positions_m[:12].mean(axis=(0, 1)) for building in street.layout.buildings]
    )
    in_grid = middles_m[(abs(middles_m[:, :2] - (41, 0)) < 45).all(axis=1)]
    centers_m = grid.centers_m[grid.centers_m[:, 2] < in_grid[:, 2].max() + 2].numpy()
    assert len(in_grid) > 3
    for x, y, _ in in_grid:
        column_m = centers_m[(abs(centers_m[:, 0] - x) < 1) & (abs(centers_m[:, 1] - y) < 1)]
        heights_m = column_m[:, 2] - street.ground_height_m(x, y)
        assert (abs(heights_m) < 0.3).any() and not ((heights_m > 0.3) & (heights_m < 2)).any()
