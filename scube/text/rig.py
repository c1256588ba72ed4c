"""The three cameras that the built-in model draws for, and the layers of what it draws."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label

CAMERA_HEIGHT_M = 1.7
YAWS_DEG = (52, 0, -52)
FOV_DEG = 64
HORIZON = 0.6  # From the top. Roofs and sky tell more than the asphalt at one's feet.
SIDES_PX = (64, 128, 256, 512)  # The views are drawn at the first size, and doubled until the last.

# Beside red, green and blue, the model draws nearness and the share of each of these classes. They are thrown
# away afterwards, but a small network learns what a street is far sooner from them than from colour.
DRAWN_LABELS = (Label.SKY, Label.ROAD, Label.BUILDING, Label.VEGETATION)
LAYERS = 4 + len(DRAWN_LABELS)


def rig_cameras(
    side_px: int, position: tuple[float, float, float] = (0, 0, CAMERA_HEIGHT_M), heading_deg: float = 0
) -> list[Camera]:
    """Square, level views from one point, from left to right."""
    poses = [pose_from_angles(position, heading_deg + yaw_deg) for yaw_deg in YAWS_DEG]
    focal = Camera.from_fov(side_px, side_px, FOV_DEG, poses[0]).fx
    return [Camera(side_px, side_px, focal, focal, side_px / 2, HORIZON * side_px, pose) for pose in poses]


def rig_rays(side_px: int) -> Float[Tensor, "view row column 3"]:
    """Each pixel's unit direction."""
    return F.normalize(torch.stack([camera.rays() for camera in rig_cameras(side_px)]), dim=-1)
