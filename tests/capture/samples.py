"""Small inputs for the capture tests."""

import json
import math

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings
from PIL import Image

from scube.capture import CaptureOptions, read_capture
from scube.core.camera import pose_from_angles
from scube.core.errors import ScubeError

INTRINSICS = {"w": 96, "h": 64, "fl_x": 80, "fl_y": 82, "cx": 47, "cy": 33}

quick = settings(
    max_examples=30,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def photo(path, size=(96, 64), **options):
    """A picture of noise that differs with the last two parts of its path."""
    rng = np.random.default_rng(list("/".join(path.parts[-2:]).encode()))
    return save(path, rng.integers(256, size=(size[1], size[0], 3), dtype=np.uint8), **options)


def photos(folder, *stems):
    return [photo(folder / f"{stem}.jpg") for stem in stems]


def opengl(camera_to_world):
    return (camera_to_world.double() * torch.tensor([1, -1, -1, 1])).tolist()


def frame(file_path, position=(0, 0, 1.5), yaw_deg=0, **keys):
    pose = pose_from_angles((0, 0, 0), yaw_deg).double()
    pose[:3, 3] = torch.tensor(position, dtype=torch.float64)
    return {"file_path": file_path, "transform_matrix": opengl(pose), **keys}


def transforms(folder, frames, shared=INTRINSICS, name="transforms.json"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps({**shared, "frames": frames}))
    return folder / name


def clip(folder, frames=None, shared=INTRINSICS):
    """A transforms.json with its photos: by default a.png, b.png and c.png, a metre apart."""
    frames = frames or [frame(f"images/{stem}.png", (step, 0, 1.5)) for step, stem in enumerate("abc")]
    for entry in frames:
        photo(folder / entry["file_path"])
    transforms(folder, frames, shared)
    return folder


def read(*inputs, **options):
    return read_capture(inputs, CaptureOptions(**options))


def refusal(*inputs, **options):
    with pytest.raises(ScubeError) as caught:
        read(*inputs, **options)
    return str(caught.value)


def names(capture):
    return [view.name for view in capture.views]


def yaws_deg(capture):
    forwards = (view.camera.forward for view in capture.views)
    return [round(math.degrees(math.atan2(forward[1], forward[0]))) for forward in forwards]


def fovs_deg(capture):
    return [round(view.camera.fov_deg) for view in capture.views]


def says(capture, *words):
    return any(all(word in sentence for word in words) for sentence in capture.assumptions)
