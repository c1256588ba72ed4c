"""Choosing the scene frame for cameras whose poses the user gave."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from jaxtyping import Float64
from torch import Tensor

from scube.capture.frames import IDENTITY, placed, rigid_pose
from scube.capture.options import CaptureOptions
from scube.capture.views import Shot
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, Capture

_WORLD_Z = IDENTITY[2, :3]
_MAX_TILT_DEG = 35  # Cameras may look well up or down; a world with another axis up is 90 degrees off.
_PLAUSIBLE_HEIGHT_M = (0.5, 4)  # From a small robot to a lorry's roof.
# Unit vectors whose mean is shorter than this point all round. Waymo's five headings give 0.48.
_LEAST_AGREEMENT = 0.25
_NEARLY_PARALLEL = 0.999  # A cosine: within 2.6 degrees.


def place_by_poses(shots: Sequence[Shot], options: CaptureOptions) -> Capture:
    """The capture in a level frame whose origin is under the first camera and whose x they face."""
    poses = torch.stack([rigid_pose(shot.frame) for shot in shots])
    cameras_up = _consensus(-poses[:, :3, 1])
    z_is_up = float(cameras_up @ _WORLD_Z) >= math.cos(math.radians(_MAX_TILT_DEG))
    up = _WORLD_Z if z_is_up else cameras_up
    heading = _consensus(_headings(poses, up))

    position = poses[0, :3, 3]
    height_m = options.camera_height_m
    if height_m is None and z_is_up and _PLAUSIBLE_HEIGHT_M[0] <= position[2] <= _PLAUSIBLE_HEIGHT_M[1]:
        height_m = float(position[2])
    origin = position - up * (height_m or TYPICAL_CAMERA_HEIGHT_M)

    world_to_scene = IDENTITY.clone()
    world_to_scene[:3, :3] = torch.stack([heading, torch.linalg.cross(up, heading), up])
    world_to_scene[:3, 3] = -world_to_scene[:3, :3] @ origin

    notes = []
    if not z_is_up:
        notes.append("The poses do not have z up, so the cameras' average up was taken as the vertical.")
    if float(cameras_up @ -_WORLD_Z) >= math.cos(math.radians(_MAX_TILT_DEG)):
        notes.append("The cameras are upside down in the world; if z is up, their y and z axes are flipped.")
    if options.rig:
        notes.append("The rig preset was not used, because the photos have poses.")
    return Capture(
        views=tuple(
            replace(shot.view, camera=placed(shot.view.camera, shot.frame, world_to_scene)) for shot in shots
        ),
        world_to_scene=world_to_scene,
        posed=True,
        height_known=options.camera_height_m is not None,
        assumptions=tuple(notes),
    )


def _headings(poses: Float64[Tensor, "view 4 4"], up: Float64[Tensor, "3"]) -> Float64[Tensor, "view 3"]:
    """Each camera's level forward direction. For one that looks straight down, the top of its picture."""
    forward, top = poses[:, :3, 2], -poses[:, :3, 1]
    headings = torch.where((forward @ up).abs()[:, None] < _NEARLY_PARALLEL, forward, top)
    return torch.nn.functional.normalize(headings - (headings @ up)[:, None] * up, dim=1)


def _consensus(directions: Float64[Tensor, "view 3"]) -> Float64[Tensor, "3"]:
    """The mean of unit vectors as a unit vector, or the first of them if they point all round."""
    mean = directions.mean(0)
    return mean / mean.norm() if mean.norm() >= _LEAST_AGREEMENT else directions[0]
