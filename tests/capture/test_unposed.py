import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.capture.rigs import direction_in
from scube.core.camera import pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M
from tests.capture.samples import fovs_deg, names, photos, quick, read, refusal, says, yaws_deg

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
    assert says(capture, "back_left.jpg", "62°", "assumed")


def test_a_given_height_is_known(tmp_path):
    capture = read(*photos(tmp_path, "a"), camera_height_m=1.25, rig="waymo")
    assert capture.height_known and capture.views[0].camera.position[2] == 1.25


@pytest.mark.parametrize(
    ("stems", "expected_deg"),
    [
        (("c", "a", "b"), [50, 0, -50]),
        (("front", "b", "front_left"), [50, 0, -50]),
        (("front_000", "front_right_000", "front_left_000"), [0, -50, 50]),
        (("right", "front", "left"), [-50, 0, 50]),
        (("left", "front_left", "front"), [100, 50, 0]),
        (("right", "left"), [-25, 25]),
        (("back", "front", "back_right"), [180, 0, -120]),
    ],
)
def test_photos_keep_their_order_and_are_set_edge_to_edge(tmp_path, stems, expected_deg):
    capture = read(*photos(tmp_path, *stems), fov_deg=50)
    assert names(capture) == [f"{stem}.jpg" for stem in stems]
    assert yaws_deg(capture) == expected_deg
    assert says(capture, "edge to edge")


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
    assert says(capture, "preset") and not says(capture, "assumed")


def test_photos_that_fit_no_camera_of_the_rig_are_named(tmp_path):
    assert says(read(*photos(tmp_path, "front", "back"), rig="waymo"), "Left out back.jpg")
    assert "no camera for back.jpg" in refusal(*photos(tmp_path, "back"), rig="waymo")
    assert "a.jpg and b.jpg; name each" in refusal(*photos(tmp_path, "a", "b"), rig="waymo")


def test_a_second_photo_of_one_direction_is_left_out(tmp_path):
    capture = read(*photos(tmp_path, "front_0", "front_1", "left_0"))
    assert names(capture) == ["front_0.jpg", "left_0.jpg"]
    assert says(capture, "Left out front_1.jpg")


@pytest.mark.parametrize(("stems", "fov_deg"), [(RING, 60), ("abcdef", 60), ("abcdefgh", 45)])
def test_an_assumed_field_of_view_narrows_to_close_the_ring(tmp_path, stems, fov_deg):
    capture = read(*photos(tmp_path, *stems))
    assert set(fovs_deg(capture)) == {fov_deg}
    assert sorted(yaw % 360 for yaw in yaws_deg(capture)) == list(range(0, 360, fov_deg))
    assert says(capture, "closes the ring")


def test_a_named_ring_of_known_lenses_overlaps_and_says_so(tmp_path):
    capture = read(*photos(tmp_path, *RING), fov_deg=70)
    assert (yaws_deg(capture), set(fovs_deg(capture))) == ([0, 60, -60, 120, -120, 180], {70})
    assert says(capture, "overlap")


@quick
@given(count=st.integers(1, 10), fov_deg=st.none() | st.integers(20, 170))
def test_unnamed_photos_never_overlap_and_none_goes_missing_silently(tmp_path, count, fov_deg):
    paths = photos(tmp_path, *range(count))
    capture = read(*paths, fov_deg=fov_deg)
    for first, second in itertools.combinations([view.camera for view in capture.views], 2):
        assert (first.forward @ second.forward).clamp(-1, 1).acos().rad2deg() > first.fov_deg - 0.01
    assert all(path.name in names(capture) or says(capture, "Left out", path.name) for path in paths)
