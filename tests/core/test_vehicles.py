import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from scube.training.streets.vehicles import CARS
from tests.vehicles import SALOON


@settings(derandomize=True, deadline=None, max_examples=15)
@given(shape=st.sampled_from(CARS), yaw=st.floats(-math.pi, math.pi), x_m=st.floats(-50, 50))
def test_a_surface_lies_on_the_solid_and_fills_its_box(shape, yaw, x_m):
    vehicle = shape.solid((x_m, 3.0, 0.5), yaw)
    own_m, normals = vehicle.surface(0.1, torch.zeros(1))
    assert vehicle.is_plausible and vehicle.distances_m(own_m).abs().quantile(0.98) < 0.02
    assert (vehicle.distances_m(own_m + 0.03 * normals) > vehicle.distances_m(own_m)).float().mean() > 0.98
    assert vehicle.outside_box_m(vehicle.to_scene(own_m)).max() < 0.03
    assert (2 * own_m[:, 0].max(), 2 * own_m[:, 1].max(), own_m[:, 2].max()) == pytest.approx(
        vehicle.size_m, abs=0.06
    )


def test_there_is_air_over_the_bonnet_and_cabin_behind_it():
    over_bonnet, in_cabin = SALOON.distances_m(torch.tensor([[1.9, 0, 1.2], [0, 0, 1.2]]))
    assert over_bonnet > 0.2 > -0.2 > in_cabin


def test_scaling_about_a_camera_keeps_the_corners_on_their_rays():
    camera_m = torch.tensor([1.0, 0, 1.6])
    near_m, far_m = (
        one.to_scene(torch.tensor(one.size_m) * torch.tensor([0.5, 0.5, 1])) - camera_m
        for one in (SALOON, SALOON.scaled(1.2, camera_m))
    )
    torch.testing.assert_close(far_m, 1.2 * near_m)


@pytest.mark.parametrize(("shift_m", "collides"), [((1.5, 0.3), True), ((5, 0), False), ((0, 2.2), False)])
def test_parked_neighbours_do_not_collide(shift_m, collides):
    other = replace(SALOON, position_m=tuple(SALOON.to_scene(torch.tensor([*shift_m, 0.0])).tolist()))
    assert SALOON.collides_with(other) == collides
