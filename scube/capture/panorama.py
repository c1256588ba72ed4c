"""Recognising an equirectangular 360° panorama, and cutting it into a ring of pinhole photos."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
from jaxtyping import UInt8
from PIL import Image

from scube.capture.frames import Frame
from scube.capture.images import photo_size, read_photo, same_shape
from scube.capture.lens import Lens
from scube.core.camera import Camera, pose_from_angles

_YAWS_DEG = (0, 60, 120, 180, -120, -60)
_FOV_DEG = 72  # Like the photos that perception learnt from, with some overlap.
_TALLNESS = 1.25  # Reaches 42 degrees up and down: to most eaves, and nearly to the photographer's feet.
_WIDTH_IN_SIDES = 4  # A panorama this many times the working size fills the views' pixels.
_SEAM_OVER_NEIGHBOURS, _SEAM_OVER_STRANGERS = 3.0, 0.3


def cut_panorama(file: Path, name: str, max_side: int, folder: Path) -> dict[Frame, Path]:
    """The ring, saved in `folder`. Empty if the picture is no panorama."""
    width, height = photo_size(file, name)
    if not same_shape((width, height), (2 * height, height)):
        return {}
    photo = read_photo(file, name, _WIDTH_IN_SIDES * max_side)
    if not _wraps_round(photo.pixels):
        return {}
    sphere = np.dstack([photo.pixels, photo.opaque * np.uint8(255)])
    side = round(photo.size[0] / math.pi * math.tan(math.radians(_FOV_DEG / 2)))
    files = {}
    for yaw_deg in _YAWS_DEG:
        camera = Camera.from_fov(
            side, round(side * _TALLNESS), _FOV_DEG, pose_from_angles((0, 0, 0), yaw_deg)
        )
        x, y, z = camera.rays().unbind(-1)
        turns = torch.stack([-torch.atan2(y, x) / math.tau, -torch.atan2(z, x.hypot(y)) / math.pi], -1)
        source = (turns + 0.5) * torch.tensor(photo.size) - 0.5
        pixels = cv2.remap(sphere, source.numpy(), None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
        path = f"{Path(name).with_suffix('').as_posix()}_{yaw_deg % 360:03}.png"
        frame = Frame(path, lens=Lens(fl_x=camera.fx), yaw_deg=yaw_deg)
        files[frame] = folder / f"{yaw_deg}.png"
        Image.fromarray(pixels).save(files[frame], compress_level=1)
    return files


def _wraps_round(pixels: UInt8[np.ndarray, "height width 3"]) -> bool:
    """Whether the first and last columns differ like neighbours, and not like columns far apart."""

    def difference(columns_apart: int) -> float:
        return float(cv2.absdiff(pixels, np.roll(pixels, columns_apart, axis=1)).mean())

    seam = cv2.absdiff(pixels[:, 0], pixels[:, -1]).mean()
    far = difference(pixels.shape[1] // 4)
    return bool(seam < min(_SEAM_OVER_NEIGHBOURS * difference(1) + 1, _SEAM_OVER_STRANGERS * far))
