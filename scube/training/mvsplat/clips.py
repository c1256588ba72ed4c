"""Real clips as tracks: a few frames that overlap, cropped around what they share."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch

from scube.capture.transforms import Frame, frame_camera, load_view, read_frames
from scube.core.capture import View
from scube.perception.mvsplat.matcher import network_camera
from scube.perception.mvsplat.neighbours import choose_neighbours
from scube.training.mvsplat.tracks import PHOTO_SIZE

MOST_STEPS_APART = 3
LEAST_WORTH = 0.2
STEREO_ODDS = 3.0  # For a partner of the same instant, of which a frame has fewer.
ZOOMS = (0.72, 1.08)  # Of the size in use. Smaller photos lose less of their overlap to the crop.
BUMPER_SHARE = 0.1  # A rig's `back` camera that has no mask may show the car in this much of its picture.


@dataclass(frozen=True, eq=False)
class Clip:
    root: Path
    frames: list[Frame]
    partners: dict[int, list[int]]  # For each frame that has any.

    def draw_track(self, rng: np.random.Generator) -> tuple[list[View], float]:
        """A frame and two of its partners, the same twice if it has only one, and their height."""
        index = int(rng.choice(list(self.partners)))
        frame, others = self.frames[index], [self.frames[other] for other in self.partners[index]]
        odds = np.array([STEREO_ODDS if other.timestep == frame.timestep else 1 for other in others])
        picks = rng.choice(len(others), 2, replace=len(others) < 2, p=odds / odds.sum())
        zoom = rng.uniform(*ZOOMS)
        first, *rest = (_shrunk(_load(self.root, one), zoom) for one in (frame, *(others[i] for i in picks)))
        first = _crop(first, rng.random(2) * (first.camera.width, first.camera.height))
        # World z = 0 is the ground only where a clip starts.
        height_m = float(frame_camera(self.frames[0]).position[2])
        return [first, *(_crop(view, _where_shown(first, view)) for view in rest)], height_m


def read_clips(data: Path) -> list[Clip]:
    """Every transforms.json under a folder in which posed frames with depth overlap."""
    clips = []
    for path in sorted(data.rglob("transforms.json")):
        frames = [one for one in read_frames(path) if one.depth_file_path and one.camera_to_world is not None]
        cameras, steps = [frame_camera(frame) for frame in frames], [frame.timestep or 0 for frame in frames]
        partners: dict[int, list[int]] = {}
        for index, other in np.argwhere(abs(np.subtract.outer(steps, steps)) <= MOST_STEPS_APART).tolist():
            if index < other and all(choose_neighbours([cameras[index], cameras[other]], LEAST_WORTH)):
                partners.setdefault(index, []).append(other)
                partners.setdefault(other, []).append(index)
        if partners:
            clips.append(Clip(path.parent, frames, partners))
    return clips


@functools.lru_cache(maxsize=512)
def _load(root: Path, frame: Frame) -> View:
    view = load_view(root, frame)
    if frame.rig_camera == "back" and not frame.mask_path:
        return _window(view, 0, 0, view.camera.width, round((1 - BUMPER_SHARE) * view.camera.height))
    return view


def _shrunk(view: View, zoom: float) -> View:
    """The view at about its size in use, but no smaller than a crop."""
    assert view.measured_depth_m is not None
    sides = np.array([view.camera.width, view.camera.height])
    zoom = max(zoom * network_camera(view.camera).width / sides[0], *(PHOTO_SIZE / sides))
    size = (zoom * sides).round().astype(int).tolist()
    image = cv2.resize(view.image.numpy(), size, interpolation=cv2.INTER_AREA)
    valid, depth_m = (
        torch.from_numpy(cv2.resize(plane.numpy(), size, interpolation=cv2.INTER_NEAREST_EXACT))
        for plane in (view.valid.byte(), view.measured_depth_m)
    )
    return View(view.name, view.camera.resized(*size), torch.from_numpy(image), valid > 0, None, depth_m)


def _where_shown(crop: View, other: View) -> np.ndarray:
    """The middle of the pixels at which another view shows what a crop does."""
    assert crop.measured_depth_m is not None
    pixels, depth_m = other.camera.project(crop.camera.unproject(crop.measured_depth_m)[::2, ::2])
    shown = pixels[other.camera.contains(pixels, depth_m) & (crop.measured_depth_m[::2, ::2] > 0)]
    return shown.mean(0).numpy() if len(shown) else np.array([other.camera.cx, other.camera.cy])


def _crop(view: View, centre: np.ndarray) -> View:
    spare = np.array([view.camera.width, view.camera.height]) - PHOTO_SIZE
    left, top = (centre - np.array(PHOTO_SIZE) / 2).clip(0, spare).astype(int).tolist()
    return _window(view, left, top, *PHOTO_SIZE)


def _window(view: View, left: int, top: int, width: int, height: int) -> View:
    assert view.measured_depth_m is not None
    part = slice(top, top + height), slice(left, left + width)
    camera = replace(
        view.camera, width=width, height=height, cx=view.camera.cx - left, cy=view.camera.cy - top
    )
    return View(view.name, camera, view.image[part], view.valid[part], None, view.measured_depth_m[part])
