import pytest
import torch

from scube.core.camera import pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M
from scube.core.directions import direction_in
from tests.capture.samples import fovs_deg, photo, photos, read, refusal, says, yaws_deg

RING = ("front", "front_left", "front_right", "back_left", "back_right", "back")


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("front_000.jpg", "front"),
        ("front_left_000.jpg", "front_left"),
        ("n015-2018__CAM_BACK_RIGHT__1532.jpg", "back_right"),
        ("SIDE_LEFT/0001.jpg", "side_left"),
        ("Left Rear.png", "back_left"),
        ("FrontRight.png", "front_right"),
        ("bright_background.jpg", None),
        ("side.jpg", None),
    ],
)
def test_names_give_directions(name, direction):
    assert direction_in(name) == direction


def test_one_photo_stands_level_and_faces_x(tmp_path):
    capture = read(*photos(tmp_path, "back_left"))
    assert torch.equal(
        capture.views[0].camera.camera_to_scene, pose_from_angles((0, 0, TYPICAL_CAMERA_HEIGHT_M))
    )
    assert not capture.posed and not capture.height_known
    assert torch.equal(capture.world_to_scene, torch.eye(4).double())
    assert capture.views[0].focal_guessed and not capture.yaw_known


def test_a_given_height_is_known(tmp_path):
    capture = read(*photos(tmp_path, "a"), camera_height_m=1.25, rig="waymo")
    assert capture.height_known and capture.views[0].camera.position[2] == 1.25


@pytest.mark.parametrize(
    ("rig", "stems", "expected_deg", "fov_deg", "height_m"),
    [
        ("waymo", ("a", "b", "c"), [45, 0, -45], [50] * 3, 2.1),
        ("waymo", ("side_right", "front"), [-90, 0], [50] * 2, 2.1),
        ("nuscenes", ("right", "front", "left"), [-55, 0, 55], [65] * 3, 1.5),
        ("nuscenes", RING, [0, 55, -55, 110, -110, 180], [65] * 5 + [89], 1.5),
    ],
)
def test_a_rig_gives_angles_field_of_view_and_height(tmp_path, rig, stems, expected_deg, fov_deg, height_m):
    capture = read(*photos(tmp_path, *stems), rig=rig)
    assert (yaws_deg(capture), fovs_deg(capture)) == (expected_deg, fov_deg)
    assert capture.height_known and capture.views[0].camera.position[2] == pytest.approx(height_m)
    assert says(capture, "preset") and capture.yaw_known
    assert not any(view.focal_guessed for view in capture.views)


def test_photos_that_fit_no_camera_of_the_rig_are_named(tmp_path):
    assert says(read(*photos(tmp_path, "front", "back"), rig="waymo"), "Left out back.jpg")
    assert "no camera for back.jpg" in refusal(*photos(tmp_path, "back"), rig="waymo")
    assert "a.jpg and b.jpg; name each" in refusal(*photos(tmp_path, "a", "b"), rig="waymo")


@pytest.mark.parametrize(
    ("size", "fov_deg"), [((96, 72), 59), ((128, 72), 66), ((240, 72), 84), ((960, 72), 85)]
)
def test_a_wider_picture_is_guessed_to_have_a_wider_lens(tmp_path, size, fov_deg):
    assert fovs_deg(read(photo(tmp_path / "a.png", size))) == [fov_deg]
