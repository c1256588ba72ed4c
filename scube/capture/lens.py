"""A lens as transforms.json describes it, and the removal of its distortion."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np
import torch
from jaxtyping import Float
from pydantic import BaseModel, Field

from scube.capture.images import Size
from scube.core.camera import Camera
from scube.core.errors import ScubeError

_Side = Annotated[int, Field(gt=0, le=65_535)]  # The longest that a JPEG can be.


class Lens(BaseModel, frozen=True):
    """Intrinsics in pixels and OpenCV's distortion coefficients, under nerfstudio's names."""

    camera_model: Literal[
        "OPENCV", "OPENCV_FISHEYE", "FULL_OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL"
    ] = "OPENCV"
    is_fisheye: bool = False  # instant-ngp's way to say OPENCV_FISHEYE.
    w: _Side | None = None
    h: _Side | None = None
    fl_x: float | None = None
    fl_y: float | None = None
    cx: float | None = None
    cy: float | None = None
    camera_angle_x: float | None = None  # Radians.
    camera_angle_y: float | None = None
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    k5: float = 0
    k6: float = 0
    p1: float = 0
    p2: float = 0

    @property
    def size(self) -> Size | None:
        return (self.w, self.h) if self.w and self.h else None

    @property
    def has_focal(self) -> bool:
        return {self.fl_x, self.fl_y, self.camera_angle_x, self.camera_angle_y} != {None}

    @property
    def fisheye(self) -> bool:
        return self.is_fisheye or self.camera_model == "OPENCV_FISHEYE"

    @property
    def distorts(self) -> bool:
        return self.fisheye or bool(self._coefficients().any())

    def pinhole(self, name: str, size: Size) -> Camera:
        """The undistorted camera, at the identity pose. `size` is the one that the intrinsics refer to."""
        width, height = size
        numbers = [value for _, value in self if isinstance(value, float)]
        if not all(map(math.isfinite, numbers)):
            raise ScubeError(f"The intrinsics of {name} hold NaN or infinity; calibrate it again.")
        given = _focal(self.fl_x, self.camera_angle_x, width), _focal(self.fl_y, self.camera_angle_y, height)
        focals = [focal for focal in given if focal is not None]
        if not focals or min(focals) <= 0:
            raise ScubeError(
                f"The focal length of {name} is missing, zero or negative; "
                "give fl_x in pixels or camera_angle_x in radians."
            )
        cx = width / 2 if self.cx is None else self.cx
        cy = height / 2 if self.cy is None else self.cy
        return Camera(width, height, focals[0], focals[-1], cx, cy, torch.eye(4))

    def source_pixels(self, camera: Camera) -> Float[np.ndarray, "height width 2"]:
        """For each pixel of the pinhole `camera`, where it lies in the photo, as `cv2.remap` takes it."""
        intrinsics = camera.intrinsics.double().numpy()
        intrinsics[:2, 2] -= 0.5  # OpenCV has pixel centres on the integers.
        model = cv2.fisheye if self.fisheye else cv2
        size = camera.width, camera.height
        maps = model.initUndistortRectifyMap(
            intrinsics, self._coefficients(), np.eye(3), intrinsics, size, cv2.CV_32FC1
        )
        return np.stack(maps, axis=-1)

    def _coefficients(self) -> Float[np.ndarray, " coefficient"]:
        if self.fisheye:
            return np.array([self.k1, self.k2, self.k3, self.k4], dtype=float)
        return np.array([self.k1, self.k2, self.p1, self.p2, self.k3, self.k4, self.k5, self.k6], dtype=float)


def _focal(pixels: float | None, angle_rad: float | None, side: int) -> float | None:
    if pixels is not None or angle_rad is None:
        return pixels
    return side / 2 / math.tan(angle_rad / 2) if 0 < angle_rad < math.pi else 0
