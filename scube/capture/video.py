"""Choosing a video's keyframes: sharp ones, each far enough from the last to add something."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from scube.capture.frames import Frame
from scube.capture.options import MAX_KEYFRAMES, MAX_VIDEO_PIXELS, MAX_VIDEO_S
from scube.core.errors import ScubeError

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm")

_RATE = 8  # Frames looked at per second.
_TRACKING_WIDTH = 480
_CORNERS = 300
_FAR_SHARE = 0.1  # Of the width. A corner that has travelled this far, or was lost, counts as changed.
_CHANGED_SHARE = 0.4  # A keyframe is due when so many corners have changed.
_RETURN_PX = 1.5  # A corner tracked there and back must come home to within this.
_CHOICE = 2  # The keyframe is the sharpest of so many frames, up to the one at which it is due.
# A playlist under a video's name would make FFmpeg open other files.
_ONLY_VIDEO_FILES = ["-format_whitelist", "mov,matroska,avi", "-protocol_whitelist", "file"]


@dataclass(frozen=True, eq=False)
class _Still:
    time_s: float
    pixels: UInt8[np.ndarray, "height width 3"]
    grey: UInt8[np.ndarray, "row column"]  # At the size for tracking.


def extract_keyframes(video: Path, name: str, max_side: int, folder: Path) -> tuple[dict[Frame, Path], str]:
    """The keyframes, saved in `folder`, and a sentence on them."""
    try:
        with closing(_stills(video, max_side)) as stills:
            chosen = list(itertools.islice(_keyframes(stills), MAX_KEYFRAMES))
            unread = next(stills, None) is not None
    except (OSError, RuntimeError) as error:
        raise ScubeError(
            f"{name} is damaged, larger than 8K, or not an MP4, MOV, AVI, MKV or WebM video."
        ) from error
    if not chosen:
        raise ScubeError(f"{name} has no frames; copy it again.")
    files: dict[Frame, Path] = {}
    for still in chosen:
        frame = Frame(f"{Path(name).with_suffix('').as_posix()}_{still.time_s:06.2f}s.png", rig_camera=name)
        files[frame] = folder / f"{len(files)}.png"
        Image.fromarray(still.pixels).save(files[frame], compress_level=1)
    note = f"Keyframes chosen from {name}: {len(chosen)}, up to {chosen[-1].time_s:.1f} s."
    return files, note + (" The rest was not used; cut the video to make a scene of it." if unread else "")


def _stills(video: Path, max_side: int) -> Generator[_Still, None, None]:
    """Upright frames with square pixels, at working size."""
    fit = f"scale='min(iw,{max_side})':'min(ih,{max_side})':force_original_aspect_ratio=decrease"
    filters = f"fps={_RATE}:round=up,scale=iw*sar:ih,{fit}"
    frames = imageio_ffmpeg.read_frames(
        str(video.absolute()),
        input_params=[*_ONLY_VIDEO_FILES, "-max_pixels", str(MAX_VIDEO_PIXELS)],
        output_params=["-vf", filters, "-t", str(MAX_VIDEO_S)],
    )
    with closing(frames):
        width, height = next(frames)["size"]
        small = _TRACKING_WIDTH, max(1, round(height * _TRACKING_WIDTH / width))
        for number, data in enumerate(frames):
            pixels = np.frombuffer(data, np.uint8).reshape(height, width, 3)
            grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), small, interpolation=cv2.INTER_AREA)
            yield _Still(number / _RATE, pixels, grey)


def _keyframes(stills: Iterator[_Still]) -> Iterator[_Still]:
    recent: list[_Still] = []  # The last few since a keyframe was due.
    previous, starts, corners = None, np.zeros((0, 2)), np.zeros((0, 2))
    for still in stills:
        recent = [*recent, still][-_CHOICE:]
        if previous and len(corners):
            corners = _tracked(previous, still, corners)
        unchanged = np.linalg.norm(corners - starts, axis=1) < _FAR_SHARE * _TRACKING_WIDTH
        if unchanged.sum() <= (1 - _CHANGED_SHARE) * len(starts):
            found = cv2.goodFeaturesToTrack(still.grey, _CORNERS, 0.005, _TRACKING_WIDTH / 60)
            if found is not None:  # Otherwise the picture is blank, as in a fade.
                yield max(recent, key=lambda one: cv2.Laplacian(one.grey, cv2.CV_32F).var())
                starts = corners = found.reshape(-1, 2)
            recent = []
        previous = still


def _tracked(before: _Still, after: _Still, corners: np.ndarray) -> Float[np.ndarray, "corner 2"]:
    """Where the corners went: NaN for those that were lost."""
    there = cv2.calcOpticalFlowPyrLK(before.grey, after.grey, np.nan_to_num(corners), None)[0]
    back = cv2.calcOpticalFlowPyrLK(after.grey, before.grey, there, None)[0]
    there[~(np.linalg.norm(back - corners, axis=1) < _RETURN_PX)] = np.nan
    return there
