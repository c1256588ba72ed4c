"""Views and captures from the frames of a transforms.json."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jaxtyping import Float64
from torch import Tensor

from scube.capture.assemble import assemble
from scube.capture.frames import IDENTITY, Frame, display_name, frame_camera, placed, read_frames
from scube.capture.options import CaptureOptions
from scube.capture.paths import extra_paths, find_by_path
from scube.capture.views import read_shot
from scube.core.capture import Capture, View
from scube.core.errors import ScubeError

__all__ = ["Frame", "capture_from_frames", "frame_camera", "load_view", "read_frames"]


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
