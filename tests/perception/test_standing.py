from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.perception.standing import scaled_to_ground, sight_ground, stand_on_ground
from tests.perception.readings import capture_of, read_street, street_camera


def stood(true_camera, given_camera, **flags):
    reading = replace(read_street(true_camera), camera=given_camera)
    return stand_on_ground(capture_of(given_camera, **flags), [sight_ground(reading)])


@given(st.floats(0.8, 3), st.floats(-25, 12), st.floats(-8, 8))
def test_the_ground_gives_height_and_tilt(height_m, pitch, roll):
    camera = street_camera(height_m, pitch=pitch, roll=roll)
    sighting = sight_ground(replace(read_street(camera), camera=street_camera()))
    assert torch.allclose(sighting.plane, -camera.rotation[2] / height_m, atol=0.01)


def test_a_photo_without_a_pose_is_tilted_the_way_it_was_held():
    true = street_camera(pitch=-12, roll=4)
    capture = stood(true, street_camera())
    found = capture.views[0].camera
    assert torch.allclose(found.forward, true.forward, atol=0.03)
    assert found.rotation[2, 0] * true.rotation[2, 0] > 0
    assert "12° down" in capture.assumptions[0] and "2° right" in capture.assumptions[0]
    assert torch.equal(capture.world_to_scene, torch.eye(4).double())


def test_a_pose_that_agrees_with_the_photo_keeps_its_height():
    capture = stood(street_camera(2.0), street_camera(2.1), posed=True)
    assert capture.views[0].camera.position[2] == pytest.approx(2.1, abs=0.01)


def test_a_pose_up_a_hill_is_stood_on_the_ground_without_moving_in_the_world():
    given_camera = street_camera(3.5, pitch=3)
    capture = stood(street_camera(1.6, pitch=3), given_camera, posed=True)
    camera = capture.views[0].camera
    assert camera.position[2] == pytest.approx(1.6, abs=0.02)
    in_world = capture.world_to_scene.inverse() @ camera.camera_to_scene.double()
    assert torch.allclose(in_world.float(), given_camera.camera_to_scene, atol=1e-5)


def test_a_stated_height_wins():
    capture = stood(street_camera(1.6), street_camera(2.5), height_known=True)
    assert capture.views[0].camera.position[2] == 2.5


def test_a_photo_of_a_wall_stays_level_and_says_so():
    camera = street_camera()
    sighting = sight_ground(read_street(camera, wall_m=1))
    assert sighting is None
    assert "shows no ground" in stand_on_ground(capture_of(camera), [sighting]).assumptions[0]


def test_the_ground_sets_the_scale_also_of_a_view_that_shows_none():
    street, upwards = read_street(street_camera()), read_street(street_camera(pitch=40))
    scaled = scaled_to_ground([street.scaled(1.3), upwards.scaled(1.3)], torch.tensor([[0, 0, -1 / 1.6]] * 2))
    for cells, exact in zip(scaled, (street, upwards), strict=True):
        assert torch.allclose(cells.depth_m, exact.depth_m, rtol=0.01)
