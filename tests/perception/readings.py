"""Perfect readings of a flat road with a wall across its end."""

import torch
import torch.nn.functional as F

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import Capture, View
from scube.core.labels import Label
from scube.perception.cells import Cells


def street_camera(height_m=1.6, yaw=0, pitch=0, roll=0, size=(96, 64)):
    return Camera.from_fov(*size, 70, pose_from_angles((0, 0, height_m), yaw, pitch, roll))


def read_street(camera, wall_m=30.0):
    rays = camera.rays()
    to_ground, to_wall = (
        camera.position[2] / (-rays[..., 2]).clamp(min=1e-6),
        wall_m / rays[..., :2].norm(dim=-1),
    )
    labels = torch.where(to_ground < to_wall, Label.ROAD, Label.BUILDING)
    depth_m = to_ground.minimum(to_wall)
    return Cells(
        camera, depth_m, 0.1 + 0 * depth_m, F.one_hot(labels, len(Label)).float(), torch.ones_like(depth_m)
    )


def capture_of(*cameras, posed=False, height_known=False):
    size = cameras[0].height, cameras[0].width
    image, valid = torch.zeros(*size, 3, dtype=torch.uint8), torch.ones(size, dtype=torch.bool)
    views = tuple(View(f"{index}.jpg", camera, image, valid) for index, camera in enumerate(cameras))
    return Capture(views, torch.eye(4, dtype=torch.float64), posed, height_known)
