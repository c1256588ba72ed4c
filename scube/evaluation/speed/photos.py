"""The benchmark's inputs: posed photos of one procedural street, in any number and size."""

import functools
import json
from pathlib import Path

import numpy as np
from PIL import Image

from scube.core.camera import Camera, pose_from_angles
from scube.export.world import OPENCV_TO_OPENGL
from scube.training.streets import make_street

STREET_SEED = 900_422
YAWS_DEG = (0, 55, -55, 110, -110, 180)  # Up to six photos stand at one spot. More are a drive, three a step.
STEP_M, FOV_DEG, HEIGHT_M = 1.5, 65, 1.6
RENDERED_PX = (1024, 576)
GRAIN = 4  # In levels. Enlarged photos would otherwise be unrealistically quick to decode.

_street = functools.cache(make_street)


def write_drive(folder: Path, photos: int, width_px: int) -> Path:
    folder.mkdir()
    size, per_step = (width_px, width_px * 9 // 16), photos if photos <= len(YAWS_DEG) else 3
    grain = np.random.default_rng(0).integers(-GRAIN, GRAIN + 1, (size[1], size[0], 1), np.int16)
    frames = []
    for index in range(photos):
        camera, photo = _photograph(*divmod(index, per_step))
        if width_px > photo.width:
            photo = Image.fromarray((photo.resize(size) + grain).clip(0, 255).astype(np.uint8))
        photo.resize(size).save(folder / f"{index}.jpg", quality=90)
        pose = (camera.camera_to_scene * OPENCV_TO_OPENGL).tolist()
        frames.append({"file_path": f"{index}.jpg", "transform_matrix": pose})
    (folder / "transforms.json").write_text(json.dumps({"fl_x": camera.resized(*size).fx, "frames": frames}))
    return folder


@functools.cache
def _photograph(step: int, camera_index: int) -> tuple[Camera, Image.Image]:
    street, x_m = _street(STREET_SEED), -STEP_M * step  # Backwards, as the lane ahead has traffic in it.
    pose = pose_from_angles((x_m, 0, street.ground_height_m(x_m, 0) + HEIGHT_M), YAWS_DEG[camera_index])
    camera = Camera.from_fov(*RENDERED_PX, FOV_DEG, pose)
    return camera, Image.fromarray(street.photograph(camera).image.numpy())
