import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.capture.transforms import read_frames
from scube.core.camera import pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M
from tests.capture.samples import clip, fovs_deg, frame, opengl, quick, read, says, yaws_deg


def facing(folder, *angles_deg):
    return read(clip(folder, [frame(f"{index}.png", yaw_deg=yaw) for index, yaw in enumerate(angles_deg)]))


def test_x_is_the_mean_heading(tmp_path):
    assert yaws_deg(facing(tmp_path, 140, 100, 60)) == [40, 0, -40]


def test_x_is_the_first_heading_when_cameras_face_all_round(tmp_path):
    assert yaws_deg(facing(tmp_path, 30, 140, 270)) == [0, 110, -120]


@pytest.mark.parametrize(
    ("z", "options", "height_m", "known"),
    [
        (2.1, {}, 2.1, False),
        (0, {}, TYPICAL_CAMERA_HEIGHT_M, False),
        (412, {}, TYPICAL_CAMERA_HEIGHT_M, False),
        (2.1, {"camera_height_m": 1.2}, 1.2, True),
    ],
)
def test_the_origin_is_on_the_ground_under_the_first_camera(tmp_path, z, options, height_m, known):
    capture = read(clip(tmp_path, [frame("a.png", (7, -3, z))]), **options)
    assert capture.views[0].camera.position.tolist() == pytest.approx([0, 0, height_m], abs=1e-6)
    assert (capture.posed, capture.height_known, capture.assumptions) == (True, known, ())


def test_map_coordinates_keep_their_millimetres(tmp_path):
    frames = [frame("a.png", (448_252.0, 5_411_935.0, 1.5)), frame("b.png", (448_252.0, 5_411_935.003, 1.5))]
    second = read(clip(tmp_path, frames)).views[1]
    assert second.camera.position.tolist() == pytest.approx([0, 0.003, 1.5], abs=1e-6)


def test_a_world_with_y_up_is_levelled_by_the_cameras(tmp_path):
    pose = torch.eye(4)
    pose[2, 3] = 2
    capture = read(clip(tmp_path, [{"file_path": "a.png", "transform_matrix": pose.tolist()}]))
    level = pose_from_angles((0, 0, TYPICAL_CAMERA_HEIGHT_M))
    assert torch.allclose(capture.views[0].camera.camera_to_scene, level, atol=1e-6)
    assert not capture.height_known and says(capture, "z up")


def test_given_cameras_win_over_options(tmp_path):
    capture = read(clip(tmp_path), rig="waymo", fov_deg=100)
    assert (yaws_deg(capture), fovs_deg(capture)) == ([0, 0, 0], [62, 62, 62])
    assert says(capture, "rig", "not used") and says(capture, "field of view", "not used")


ANGLE = st.sampled_from([0, 90, -90, 180]) | st.floats(-180, 180)
POSE = st.builds(pose_from_angles, st.tuples(*[st.floats(-50, 50)] * 3), ANGLE, ANGLE, ANGLE)


@quick
@given(poses=st.lists(POSE, min_size=1, max_size=3))
def test_world_to_scene_is_rigid_and_carries_every_pose(tmp_path, poses):
    clip(
        tmp_path,
        [{"file_path": f"{index}.png", "transform_matrix": opengl(pose)} for index, pose in enumerate(poses)],
    )
    capture = read(tmp_path)
    rotation = capture.world_to_scene[:3, :3]
    assert torch.allclose(rotation @ rotation.T, torch.eye(3).double(), atol=1e-6) and rotation.det() > 0
    for view, parsed in zip(capture.views, read_frames(tmp_path / "transforms.json"), strict=True):
        expected = capture.world_to_scene @ parsed.camera_to_world
        assert torch.allclose(view.camera.camera_to_scene, expected.float(), atol=1e-4)
