import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scube.perception.placing.edge_to_edge import set_edge_to_edge
from tests.capture.samples import fovs_deg, names, photos, quick, read, says, yaws_deg

RING = ("front", "front_left", "front_right", "back_left", "back_right", "back")


def side_by_side(*paths, **options):
    capture = read(*paths, **options)
    views, notes = set_edge_to_edge(capture.views)
    return replace(capture, views=views, assumptions=notes)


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
    capture = side_by_side(*photos(tmp_path, *stems), fov_deg=50)
    assert names(capture) == [f"{stem}.jpg" for stem in stems]
    assert yaws_deg(capture) == expected_deg
    assert says(capture, "edge to edge")


def test_a_second_photo_of_one_direction_is_left_out(tmp_path):
    capture = side_by_side(*photos(tmp_path, "front_0", "front_1", "left_0"))
    assert names(capture) == ["front_0.jpg", "left_0.jpg"]
    assert says(capture, "Left out front_1.jpg")


@pytest.mark.parametrize(("stems", "fov_deg"), [(RING, 60), ("abcdef", 60), ("abcdefgh", 45)])
def test_an_assumed_field_of_view_narrows_to_close_the_ring(tmp_path, stems, fov_deg):
    capture = side_by_side(*photos(tmp_path, *stems))
    assert set(fovs_deg(capture)) == {fov_deg}
    assert sorted(yaw % 360 for yaw in yaws_deg(capture)) == list(range(0, 360, fov_deg))
    assert says(capture, "closes the ring")


def test_a_named_ring_of_known_lenses_overlaps_and_says_so(tmp_path):
    capture = side_by_side(*photos(tmp_path, *RING), fov_deg=70)
    assert (yaws_deg(capture), set(fovs_deg(capture))) == ([0, 60, -60, 120, -120, 180], {70})
    assert says(capture, "overlap")


@quick
@given(count=st.integers(1, 10), fov_deg=st.none() | st.integers(20, 170))
def test_unnamed_photos_never_overlap_and_none_goes_missing_silently(tmp_path, count, fov_deg):
    paths = photos(tmp_path, *range(count))
    capture = side_by_side(*paths, fov_deg=fov_deg)
    for first, second in itertools.combinations([view.camera for view in capture.views], 2):
        assert (first.forward @ second.forward).clamp(-1, 1).acos().rad2deg() > first.fov_deg - 0.01
    assert all(path.name in names(capture) or says(capture, "Left out", path.name) for path in paths)


def test_frames_of_one_video_are_never_set_side_by_side(tmp_path):
    frames = [replace(view, rig_camera="walk.mp4") for view in read(*photos(tmp_path, "a", "b")).views]
    views, notes = set_edge_to_edge(frames)
    assert [view.name for view in views] == ["a.jpg"] and "Left out b.jpg" in notes[0]
