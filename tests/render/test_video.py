import imageio_ffmpeg
import pytest
import torch

from scube.core.errors import ScubeError
from scube.render import video
from scube.render.paths import birds_eye_path
from scube.render.view import SceneRenderer
from tests.scenes import make_scene, psnr


def read_video(path):
    info, *frames = imageio_ffmpeg.read_frames(str(path))
    width, height = info["size"]
    return info, torch.frombuffer(bytearray(b"".join(frames)), dtype=torch.uint8).view(-1, height, width, 3)


def test_videos_stream_in_browsers_and_keep_their_colors(tmp_path):
    colors = torch.tensor([[200, 30, 30], [30, 200, 30], [28, 33, 41]], dtype=torch.uint8)
    path = tmp_path / "-odd name: 1.mp4"
    video.write_video((color.expand(36, 64, 3) for color in colors), path)
    info, frames = read_video(path)
    assert (info["codec"], info["fps"], info["size"]) == ("h264", 24, (64, 36))
    assert info["pix_fmt"].startswith("yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert (frames[:, 18, 32].int() - colors).abs().max() <= 4


def test_the_birds_eye_video_shows_the_flight(tmp_path, monkeypatch):
    scene = make_scene()
    path = [camera.resized(320, 180) for camera in birds_eye_path(scene)[::48]]
    monkeypatch.setitem(video.FLIGHTS, "birds_eye", lambda _: path)
    shares = []
    video.write_video(
        video.render_flight(scene, "birds_eye", SceneRenderer(scene), progress=shares.append),
        tmp_path / "flight.mp4",
    )
    assert shares == [0, 1 / 3, 2 / 3]
    for frame, camera in zip(read_video(tmp_path / "flight.mp4")[1], path, strict=True):
        assert psnr(frame / 255, SceneRenderer(scene).render(camera).image) > 30


@pytest.mark.parametrize("count", [1, 500])
def test_a_failed_encoding_is_one_sentence(tmp_path, count):
    with pytest.raises(ScubeError, match=r"^a\.mp4 could not be written \(No such file or directory\)\.$"):
        video.write_video([torch.zeros(36, 64, 3, dtype=torch.uint8)] * count, tmp_path / "missing" / "a.mp4")
