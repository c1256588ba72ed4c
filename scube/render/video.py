"""MP4 files that every browser plays, and the videos of a scene."""

import contextlib
import itertools
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import imageio_ffmpeg
import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.core.errors import ScubeError
from scube.core.scene import SceneData
from scube.render.paths import FLIGHTS, FRAMES_PER_SECOND
from scube.render.view import SceneRenderer

# Players assume the BT.709 matrix, while ffmpeg converts with BT.601 unless told, which shifts colours.
_COLOR = "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1"
_ENCODING = f"{_COLOR} -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"


def render_flight(
    scene: SceneData,
    flight: str,
    renderer: SceneRenderer,
    progress: Callable[[float], None] | None = None,
) -> Iterator[UInt8[Tensor, "height width 3"]]:
    """The frames of one of `FLIGHTS`, at the exposure of the photo whose view is most like its start."""
    if flight not in FLIGHTS:
        raise ScubeError(f"There is no flight '{flight}': choose from {', '.join(FLIGHTS)}.")
    cameras = FLIGHTS[flight](scene)
    photos = torch.stack([view.camera.camera_to_scene for view in scene.capture.views])
    exposure = scene.exposures[(photos - cameras[0].camera_to_scene).norm(dim=(1, 2)).argmin()]
    for index, camera in enumerate(cameras):
        if progress:
            progress(index / len(cameras))
        yield renderer.render(camera, exposure).pixels()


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
