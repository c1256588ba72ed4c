"""Photos of the test street from known cameras, and what perception makes of them."""

import functools
import json

import torch
from PIL import Image

from scube.core.camera import Camera, pose_from_angles
from scube.models import load_models
from tests.capture.samples import read
from tests.streets import daylight_street

FOV_DEG = 74
WALK = {"a": (4.0, 0), "b": (0.0, 3), "c": (6.5, -4), "d": (2.0, 0)}  # Metres along the road, and yaw.


def camera_at(along_m, yaw_deg):
    height_m = daylight_street().ground_height_m(along_m, 0) + 1.6
    return Camera.from_fov(600, 360, FOV_DEG, pose_from_angles((along_m, 0, height_m), yaw_deg))


@functools.cache
def picture_at(along_m, yaw_deg):
    return Image.fromarray(daylight_street().photograph(camera_at(along_m, yaw_deg)).image.numpy())


def shoot(folder, stands):
    for stem, stand in stands.items():
        picture_at(*stand).save(folder / f"{stem}.png")
    return folder


def shoot_with_poses(folder, stands, write_pose):
    """`write_pose` turns each true camera-to-world, with OpenCV's axes, into what the file holds."""
    frames = [
        {
            "file_path": f"{stem}.png",
            "transform_matrix": write_pose(camera_at(*stand).camera_to_scene.double()).tolist(),
        }
        for stem, stand in stands.items()
    ]
    lens = {"camera_angle_x": float(torch.tensor(FOV_DEG).deg2rad())}
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": frames}))
    return shoot(folder, stands)


def perceived(*inputs, **options):
    return load_models("cpu").perceiver.perceive(read(*inputs, **options))[0]


def positions_m(capture):
    return torch.stack([view.camera.position for view in capture.views])
