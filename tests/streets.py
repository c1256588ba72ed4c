"""A procedural street that no network was trained on, and clips driven through it."""

import functools
import itertools
import json

import numpy as np
import torch
from PIL import Image

from scube.core.camera import Camera, pose_from_angles
from scube.training.streets import make_street
from scube.training.streets.setting import District, Hour, Weather, choose_setting

YAWS_DEG = {"front": 0, "front_left": 55, "front_right": -55}
STEP_M = 1.5


@functools.cache
def daylight_street():
    for seed in itertools.count(3_000_000):
        setting = choose_setting(np.random.default_rng(seed))
        if (setting.district, setting.hour, setting.weather) == (District.SUBURB, Hour.DAY, Weather.CLEAR):
            return make_street(seed)


def write_clip(folder, steps, cameras=tuple(YAWS_DEG), depth=True):
    """A folder with a transforms.json. With depth, also a LiDAR sweep for each step."""
    (folder / "lidar").mkdir(parents=True)
    frames = []
    for step in range(steps):
        sweep = []
        for name in cameras:
            camera = Camera.from_fov(400, 240, 65, pose_from_angles((STEP_M * step, 0, 1.6), YAWS_DEG[name]))
            photo, stem = daylight_street().photograph(camera), f"{name}_{step}"
            Image.fromarray(photo.image.numpy()).save(folder / f"{stem}.png")
            pose = (camera.camera_to_scene * torch.tensor([1, -1, -1, 1])).tolist()
            frames.append(
                {"file_path": f"{stem}.png", "transform_matrix": pose, "camera": name, "timestep": step}
            )
            if depth:
                near = photo.depth_m < 60
                units = (256 * photo.depth_m.where(near, 0)).numpy().astype(np.uint16)
                Image.fromarray(units).save(folder / f"{stem}_depth.png")
                frames[-1]["depth_file_path"] = f"{stem}_depth.png"
                sweep.append(camera.unproject(photo.depth_m)[near][::7])
        if depth:
            np.save(folder / f"lidar/{step:03}.npy", torch.cat(sweep).numpy())
    lens = {"w": camera.width, "h": camera.height, "fl_x": camera.fx, "integer_depth_scale": 1 / 256}
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": frames}))
    return folder
