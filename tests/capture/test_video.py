import cv2
import imageio_ffmpeg
import numpy as np

from scube.capture import video
from tests.capture.samples import names, photos, read, refusal, says

WALL = cv2.resize(np.random.default_rng(0).integers(256, size=(24, 120, 3), dtype=np.uint8), (960, 192))


def film(path, offsets_px, blurred=()):
    """A camera that slides along a wall, at eight frames a second."""
    writer = imageio_ffmpeg.write_frames(str(path), (320, 192), fps=8, quality=9)
    writer.send(None)
    for number, offset in enumerate(offsets_px):
        picture = np.ascontiguousarray(WALL[:, offset : offset + 320])
        writer.send(cv2.blur(picture, (7, 7)) if number in blurred else picture)
    writer.close()
    return path


def frame_numbers(capture):
    return [round(8 * float(name.removesuffix("s.png").split("_")[-1])) for name in names(capture)]


def test_keyframes_follow_the_motion_and_not_the_clock(tmp_path):
    offsets_px = [0] * 16 + list(range(0, 160, 8))
    capture = read(film(tmp_path / "walk.mp4", offsets_px))
    steps_px = np.diff([offsets_px[number] for number in frame_numbers(capture)])
    assert len(steps_px) >= 3 and steps_px.min() >= 16 and steps_px.max() <= 48
    assert says(capture, "Keyframes", "walk.mp4") and not says(capture, "not used")


def test_the_sharper_frame_is_chosen(tmp_path):
    capture = read(film(tmp_path / "walk.MOV", range(0, 160, 8), blurred=range(1, 20, 2)), max_side=160)
    assert {number % 2 for number in frame_numbers(capture)} == {0}
    assert capture.views[0].image.shape == (96, 160, 3)


def test_the_part_of_a_long_video_that_is_not_used_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_KEYFRAMES", 2)
    film(tmp_path / "walk.mkv", range(0, 160, 8))
    capture = read(tmp_path)
    assert len(capture.views) == 2 and says(capture, "The rest was not used")


def test_a_damaged_video_is_named(tmp_path):
    (tmp_path / "walk.mp4").write_bytes(b"no video")
    assert "walk.mp4 is damaged" in refusal(tmp_path / "walk.mp4")
    assert says(read(tmp_path / "walk.mp4", *photos(tmp_path, "a")), "left out", "walk.mp4")
    assert says(read(tmp_path), "Left out walk.mp4")


def test_a_playlist_under_a_videos_name_opens_no_other_file(tmp_path):
    film(tmp_path / "other.mp4", range(0, 40, 8))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "list.mp4 is damaged" in refusal(tmp_path / "list.mp4")
