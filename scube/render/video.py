"""MP4 files that every browser plays, and the bird's-eye video."""

import contextlib
import itertools
import subprocess
from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg
import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.core.errors import ScubeError
from scube.core.scene import SceneData
from scube.render.paths import FRAMES_PER_SECOND, birds_eye_path
from scube.render.view import SceneRenderer

# Players assume the BT.709 matrix, while ffmpeg converts with BT.601 unless told, which shifts colours.
_COLOR = "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1"
_ENCODING = f"{_COLOR} -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"


def render_birds_eye(scene: SceneData, path: Path, device: torch.device | str = "cpu") -> None:
    """Write the flight from the first photo's view, at that photo's exposure."""
    renderer = SceneRenderer(scene, device)
    frames = (renderer.render(camera, scene.exposures[0]).pixels() for camera in birds_eye_path(scene))
    write_video(frames, path)


def write_video(frames: Iterable[UInt8[Tensor, "height width 3"]], path: Path) -> None:
    """Encode frames of one even size as H.264, each as soon as it is made."""
    frames = iter(frames)
    first = next(frames)
    height, width, _ = first.shape
    # imageio's own writer ignores ffmpeg's exit status, so a full disk would leave a broken file unnoticed.
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FRAMES_PER_SECOND} -i -"
    options = f"-v error -y {source} {_ENCODING}".split()
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *options, str(path.absolute())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # ffmpeg has stopped, and says why below.
            for frame in itertools.chain([first], frames):
                ffmpeg.stdin.write(frame.contiguous().numpy().data)
        _, complaints = ffmpeg.communicate()
    if ffmpeg.returncode != 0:
        cause = complaints.decode(errors="replace").strip().rpartition(": ")[2] or "ffmpeg was stopped"
        raise ScubeError(f"{path.name} could not be written ({cause.splitlines()[0]}).")
