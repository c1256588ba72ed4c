"""Photos of the unseen procedural street, with perfect readings."""

import functools

import torch
import torch.nn.functional as F

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import View
from scube.core.labels import Label
from scube.core.scene import MIDGROUND_RANGE_M
from scube.perception.cells import Cells
from scube.perception.mvsplat.network import MVSplat
from tests.streets import daylight_street

shipped = functools.cache(MVSplat.load)


def camera_at(x=0.0, y=0.0, yaw=0.0):
    return Camera.from_fov(432, 256, 65, pose_from_angles((x, y, 1.6), yaw))


@functools.cache
def shot(x=0.0, y=0.0, yaw=0.0):
    """A view, and the truth about its pixels."""
    camera = camera_at(x, y, yaw)
    photo = daylight_street().photograph(camera)
    return View(f"{x}_{y}_{yaw}.png", camera, photo.image, torch.ones(256, 432, dtype=torch.bool)), photo


@functools.cache
def reading(x=0.0, y=0.0, yaw=0.0):
    camera = camera_at(x, y, yaw).resized(108, 64)
    photo = daylight_street().photograph(camera)
    depth_m, classes = photo.depth_m.clamp(max=MIDGROUND_RANGE_M), F.one_hot(photo.labels.long(), len(Label))
    return Cells(camera, depth_m, torch.full_like(depth_m, 0.15), classes.float(), torch.ones_like(depth_m))


def median_error(depth_m, true_m, where=True):
    return float((depth_m / true_m).log().abs()[(true_m < 40) & where].median())
