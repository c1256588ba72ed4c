import pytest
import torch

from tests.capture.samples import fovs_deg, names, photo, says, yaws_deg
from tests.perception.placing.outings import FOV_DEG, WALK, perceived, picture_at, positions_m, shoot

TURN = {"a": (0, 0), "b": (0, -55), "c": (0, 50)}


def test_a_turn_in_any_order_gives_its_angles_and_its_lens_and_repeats(tmp_path):
    capture, again = (perceived(shoot(tmp_path, TURN)) for _ in range(2))
    assert yaws_deg(capture) == pytest.approx([0, -55, 50], abs=2)
    assert fovs_deg(capture) == pytest.approx([FOV_DEG] * 3, abs=2)
    assert torch.pdist(positions_m(capture)).max() < 0.3
    assert says(capture, "at one spot") and says(capture, "estimated") and not says(capture, "assumed")
    assert positions_m(capture).equal(positions_m(again))


def test_a_shuffled_walk_is_measured_in_camera_heights_and_a_stranger_is_left_out(tmp_path):
    photo(shoot(tmp_path, WALK) / "0.png", (600, 360))
    capture = perceived(tmp_path, fov_deg=FOV_DEG, camera_height_m=3.2)
    assert names(capture) == [f"{stem}.png" for stem in WALK] and says(capture, "Left out 0.png")
    assert fovs_deg(capture) == [FOV_DEG] * 4
    assert positions_m(capture)[0].tolist() == pytest.approx([0, 0, 3.2], abs=1e-5)
    assert positions_m(capture)[:, 0].tolist() == pytest.approx([0, -8, 5, -4], rel=0.1, abs=1e-5)
    assert yaws_deg(capture) == pytest.approx([0, 3, -4, 0], abs=1)


def test_a_crop_is_not_taken_for_a_tilt(tmp_path):
    for stem, stand in TURN.items():
        picture_at(*stand).crop((0, 0, 600, 250)).save(tmp_path / f"{stem}.png")
    capture = perceived(tmp_path)
    assert capture.views[0].camera.cy == pytest.approx(180, abs=15) and says(capture, "cropped")


def test_a_named_camera_that_overlaps_nothing_is_set_beside_its_neighbour(tmp_path):
    capture = perceived(shoot(tmp_path, {"front": (0, 0), "front_left": (0, 50), "front_right": (0, -80)}))
    assert yaws_deg(capture) == pytest.approx([0, 50, -FOV_DEG], abs=4)
    assert says(capture, "front_right.png", "edge to edge")


def test_photos_that_share_nothing_are_set_edge_to_edge(tmp_path):
    capture = perceived(shoot(tmp_path, {"a": (0, 90), "b": (0, 0)}))
    assert yaws_deg(capture) == [0, -fovs_deg(capture)[0]]
    assert says(capture, "edge to edge") and says(capture, "assumed")


def test_a_rig_is_obeyed_over_the_overlap(tmp_path):
    capture = perceived(shoot(tmp_path, {"front": (0, 0), "left": (0, 50)}), rig="waymo")
    assert (yaws_deg(capture), fovs_deg(capture)) == ([0, 45], [50, 50])


def test_eight_phone_photos_are_one_street(real_data):
    along_m, across_m, _ = positions_m(perceived(real_data / "wild/lund")).T
    assert len(along_m) == 8 and along_m.diff().min() > 3 and along_m.diff().max() < 12
    assert across_m.abs().max() < 4
