"""One frame's files, made into an undistorted view at working size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

import cv2
import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from scube.capture.frames import Frame, display_name
from scube.capture.images import Photo, read_depth, read_mask, read_photo, same_shape
from scube.capture.options import CaptureOptions
from scube.core.camera import Camera
from scube.core.capture import View
from scube.core.errors import ScubeError

# The focal length over the root of the picture's area: 60° across at 4:3, and 67° at 16:9. Wider pictures
# come from wider lenses, up to the letterbox of a driving camera.
TYPICAL_FOCAL = 1.02
WIDEST_SHAPE = 3.5


class FocalSource(Enum):
    """Where a view's focal length came from, most trusted first."""

    CALIBRATION = "calibration"
    USER = "user"
    RIG = "rig"
    EXIF = "exif"
    DEFAULT = "default"


@dataclass(frozen=True, eq=False)
class Shot:
    """A view that has its intrinsics and is yet to be placed."""

    frame: Frame
    view: View
    focal_source: FocalSource


def read_shot(frame: Frame, files: Mapping[str, Path], options: CaptureOptions) -> Shot:
    """Decode the frame's photo, and its mask and depth where `files` holds their paths as written."""
    photo = read_photo(files[frame.file_path], frame.name, options.max_side)
    camera, focal_source = _camera(frame, photo, options.fov_deg)
    valid, depth_m = photo.opaque, None
    if (mask := frame.mask_path) and mask in files:
        valid = valid & read_mask(files[mask], display_name(mask), photo)
    if (depth := frame.depth_file_path) and depth in files:
        depth_m = torch.from_numpy(read_depth(files[depth], display_name(depth), photo)) * frame.depth_unit_m
    image = torch.from_numpy(photo.pixels)
    guessed = focal_source is FocalSource.DEFAULT
    view = View(frame.name, camera, image, torch.from_numpy(valid), frame.rig_camera, depth_m, guessed)
    if frame.lens.distorts:
        view = _undistorted(view, frame.lens.source_pixels(camera))
    return Shot(frame, view, focal_source)


def _camera(frame: Frame, photo: Photo, fov_deg: float | None) -> tuple[Camera, FocalSource]:
    lens, size = frame.lens, frame.lens.size or photo.full_size
    if not same_shape(size, photo.full_size):
        raise ScubeError(
            f"{frame.name} is {photo.full_size[0]}x{photo.full_size[1]} pixels but was calibrated at "
            f"{size[0]}x{size[1]}; use the photo as it was calibrated, neither cropped nor turned."
        )
    if lens.has_focal:
        return lens.pinhole(frame.name, size).resized(*photo.size), FocalSource.CALIBRATION
    if fov_deg is not None:
        focal, source = size[0] / 2 / math.tan(math.radians(fov_deg) / 2), FocalSource.USER
    elif photo.relative_focal is not None:
        focal, source = max(size) * photo.relative_focal, FocalSource.EXIF
    else:
        shape = min(max(size) / min(size), WIDEST_SHAPE)
        focal, source = max(size) * TYPICAL_FOCAL / math.sqrt(shape), FocalSource.DEFAULT
    return lens.model_copy(update={"fl_x": focal}).pinhole(frame.name, size).resized(*photo.size), source


def _undistorted(view: View, source_pixels: Float[np.ndarray, "height width 2"]) -> View:
    def remap(plane: Tensor, interpolation: int, border: int = cv2.BORDER_CONSTANT) -> Tensor:
        return torch.from_numpy(cv2.remap(plane.numpy(), source_pixels, None, interpolation, None, border))

    depth_m = view.measured_depth_m
    return replace(
        view,
        image=remap(view.image, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE),
        valid=remap(view.valid.byte(), cv2.INTER_NEAREST).bool(),
        measured_depth_m=None if depth_m is None else remap(depth_m, cv2.INTER_NEAREST),
    )
