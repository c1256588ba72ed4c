"""One wide picture, taken for a pinhole image and cut into views that agree by construction."""

import math
from dataclasses import replace

import cv2
import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, View

CANVAS_FOV_DEG = 100
YAWS_DEG, VIEW_FOV_DEG = (22, 0, -22), 56  # The outer views end where the canvas does.
ZOOM = 1.4  # The canvas has more pixels per degree at its sides, which the views should keep.
EYE_M = (0, 0, TYPICAL_CAMERA_HEIGHT_M)


def as_view(canvas: UInt8[Tensor, "height width 3"]) -> View:
    height, width = canvas.shape[:2]
    camera = Camera.from_fov(width, height, CANVAS_FOV_DEG, pose_from_angles(EYE_M))
    return View("canvas", camera, canvas, torch.ones(height, width, dtype=torch.bool))


def cut_views(canvas: View, horizon_px: float) -> tuple[list[Camera], list[UInt8[Tensor, "height width 3"]]]:
    """Level cameras and their pictures, from left to right.

    Image models keep walls upright wherever they put the horizon, as a shifted lens does.
    """
    source, cameras, images = replace(canvas.camera, cy=horizon_px), [], []
    focal, half_fov = ZOOM * source.fx, math.radians(VIEW_FOV_DEG / 2)
    width = int(2 * focal * math.tan(half_fov))
    for yaw_deg in YAWS_DEG:
        # A turned view is as tall as the canvas is at its outer side.
        tallness = ZOOM * math.cos(math.radians(abs(yaw_deg)) + half_fov) / math.cos(half_fov)
        pose = pose_from_angles(EYE_M, yaw_deg)
        camera = Camera(
            width, int(tallness * source.height), focal, focal, width / 2, tallness * source.cy, pose
        )
        pixels = source.project(camera.position + camera.rays())[0] - 0.5
        image = cv2.remap(
            canvas.image.numpy(), pixels.numpy(), None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
        )
        cameras.append(camera)
        images.append(torch.from_numpy(image))
    return cameras, images
