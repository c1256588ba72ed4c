import torch
import torch.nn.functional as F

from scube.core.sky import panorama_directions
from tests.capture.samples import names, photo, read, save, says, yaws_deg


def colors(directions):
    return (F.normalize(directions, dim=-1) * 127 + 128).byte()


def sphere(path):
    """A panorama in which each direction has its own colour."""
    return save(path, colors(panorama_directions(256)).numpy())


def test_a_panorama_becomes_a_ring_of_views_that_look_where_they_say(tmp_path):
    capture = read(sphere(tmp_path / "square.png"))
    assert yaws_deg(capture) == [0, 60, 120, 180, -120, -60]
    assert capture.yaw_known and says(capture, "square.png", "360° panorama")
    for view in capture.views:
        assert view.tilt_known and not view.focal_guessed and view.valid.all()
        assert torch.allclose(view.image.float(), colors(view.camera.rays()).float(), atol=2)


def test_a_wide_photo_that_does_not_wrap_round_stays_a_photo(tmp_path):
    half = save(tmp_path / "half.png", colors(panorama_directions(256))[64:192, 128:384].numpy())
    assert names(read(half, photo(tmp_path / "noise.png", (128, 64)))) == ["half.png", "noise.png"]


def test_a_stated_field_of_view_says_that_it_is_no_panorama(tmp_path):
    assert names(read(sphere(tmp_path / "square.png"), fov_deg=100)) == ["square.png"]


def test_among_other_photos_a_panorama_is_still_to_be_placed(tmp_path):
    capture = read(sphere(tmp_path / "square.png"), photo(tmp_path / "a.png"))
    assert len(capture.views) == 7 and not capture.yaw_known
