import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.core.camera import Camera, pose_from_angles


@given(st.floats(-180, 180), st.floats(-80, 80), st.floats(-30, 30), st.floats(20, 140))
def test_projecting_undoes_unprojecting(yaw, pitch, roll, fov):
    camera = Camera.from_fov(8, 6, fov, pose_from_angles((1, -2, 1.5), yaw, pitch, roll))
    pixels, depth_m = camera.project(camera.unproject(torch.full((6, 8), 7.0)))
    assert torch.allclose(pixels[2, 5], torch.tensor([5.5, 2.5]), atol=1e-3)
    assert torch.allclose(depth_m, torch.tensor(7.0), atol=1e-3)
    assert camera.contains(pixels, depth_m).all()
    assert torch.linalg.det(camera.rotation) == pytest.approx(1, abs=1e-5)


def test_a_level_camera_has_the_scenes_left_on_its_left_and_up_at_its_top():
    camera = Camera.from_fov(100, 100, 90, pose_from_angles((0, 0, 0)))
    assert camera.project(torch.tensor([10.0, 5, 2]))[0].tolist() == pytest.approx([25, 40])


def test_resizing_keeps_the_field_of_view():
    camera = Camera(800, 450, 630, 630, 410, 240, torch.eye(4))
    assert camera.resized(200, 100).fov_deg == pytest.approx(camera.fov_deg)


def test_a_camera_faces_its_wedge_of_the_plan_and_a_margin_round_it():
    camera = Camera.from_fov(100, 50, 90, pose_from_angles((0, 0, 2), yaw_deg=180))
    points = torch.tensor([[-10.0, 9, 50], [-10, 12, 0], [1, 0, 0], [10, 0, 0]])
    assert camera.faces(points).tolist() == [True, False, False, False]
    assert camera.faces(points, margin_m=2).tolist() == [True, True, True, False]
