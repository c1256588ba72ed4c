import torch

from scube.core.labels import Label
from scube.core.voxels import COARSE_VOXEL_M
from scube.training.geometry.lidar_clips import Sweep, accumulate
from scube.training.geometry.truth import COARSE_CORNER_M

SENSOR_M = torch.tensor([0, 0, 1.5])


def sweep(car_y_m):
    """A wall 20 m ahead, and in front of it a car that is 10 m ahead."""
    y, z = torch.cartesian_prod(torch.arange(-12, 12, 0.1), torch.arange(0.0, 4, 0.1)).T
    wall = torch.stack([20 + 0 * y, y, z], dim=1)
    halfway = (wall + SENSOR_M) / 2
    on_car = ((halfway[:, 1] - car_y_m).abs() < 1) & (halfway[:, 2] < 1.6)
    labels = torch.where(on_car, Label.VEHICLE, Label.BUILDING).byte()
    return Sweep(SENSOR_M, halfway.where(on_car[:, None], wall), labels)


def places_m(labels, label):
    return COARSE_CORNER_M + ((labels == label).nonzero() + 0.5) * COARSE_VOXEL_M


def test_a_moving_car_is_left_out_and_the_wall_behind_it_is_whole():
    labels, _ = accumulate([sweep(-4), sweep(0), sweep(4)])
    assert len(places_m(labels, Label.VEHICLE)) == 0
    assert torch.equal(labels, accumulate([sweep(99)])[0])


def test_a_parked_car_stays_and_only_what_rays_reached_counts_as_observed():
    labels, observed = accumulate([sweep(0)] * 3)
    assert places_m(labels, Label.VEHICLE).mean(0)[:2].sub(torch.tensor([10, 0])).abs().max() < 0.3
    observed_m = COARSE_CORNER_M + (observed.nonzero() + 0.5) * 4 * COARSE_VOXEL_M
    assert observed_m[:, 0].min() > 0 and 14 < observed_m[:, 0].max() < 21
