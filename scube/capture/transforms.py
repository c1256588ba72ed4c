"""Views and captures from the frames of a transforms.json."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from jaxtyping import Float64
from torch import Tensor

from scube.capture.assemble import assemble
from scube.capture.frames import IDENTITY, Frame, display_name, frame_camera, placed, read_frames, rigid_pose
from scube.capture.options import CaptureOptions
from scube.capture.paths import extra_paths, find_by_path
from scube.capture.views import read_shot
from scube.core.camera import Camera
from scube.core.capture import Capture, View
from scube.core.errors import ScubeError

__all__ = ["Frame", "capture_from_frames", "frame_camera", "load_view", "read_cameras", "read_frames"]

MAX_RENDER_PIXELS = 50_000_000


def load_view(
    root: Path, frame: Frame, world_to_scene: Float64[Tensor, "4 4"] = IDENTITY, max_side: int = 1024
) -> View:
    """The frame's view, at the identity pose if it has none. Every file that it names must exist."""
    files = find_by_path([frame], root, within=None)
    for written in (frame.file_path, *extra_paths([frame])):
        if written not in files:
            raise ScubeError(f"{display_name(written)} is missing.")
    view = read_shot(frame, files, CaptureOptions(max_side=max_side)).view
    return replace(view, camera=placed(view.camera, frame, world_to_scene))


def capture_from_frames(root: Path, frames: Sequence[Frame], options: CaptureOptions) -> Capture:
    """The capture of chosen frames, whose paths start at `root`."""
    return assemble(frames, find_by_path(frames, root, [root] if options.confined else None), options)


def read_cameras(path: Path, world_to_scene: Float64[Tensor, "4 4"]) -> dict[str, tuple[Frame, Camera]]:
    """The frames to render and their cameras, by the stems of their files, which need not exist."""
    cameras = {}
    for frame in read_frames(path):
        rigid_pose(frame)  # Refuses a frame that has none.
        stem, camera = PurePosixPath(frame.file_path).stem, frame_camera(frame, world_to_scene)
        if stem in cameras:
            raise ScubeError(f"Two frames of {path.name} would both be rendered as {stem}.png; rename one.")
        if camera.width * camera.height > MAX_RENDER_PIXELS:
            raise ScubeError(
                f"{frame.name} is over {MAX_RENDER_PIXELS // 10**6} megapixels; make it smaller."
            )
        cameras[stem] = frame, camera
    return cameras
