"""Reading a COLMAP model, text or binary, into frames."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from pydantic import ValidationError

from scube.capture.frames import IDENTITY, Frame
from scube.capture.lens import Lens
from scube.capture.options import MAX_FRAMES
from scube.core.errors import ScubeError

if TYPE_CHECKING:
    import pycolmap

MODEL_FILE = re.compile(r"(cameras|images|points3D|rigs|frames)\.(bin|txt)")
CAMERAS_FILES = ("cameras.bin", "cameras.txt")

_FISHEYES = ("SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE")  # OPENCV_FISHEYE with fewer coefficients.
_LENS_KEYS = {"f": "fl_x", "fx": "fl_x", "fy": "fl_y", "k": "k1"}  # Where COLMAP's names differ from ours.


def read_model(cameras: Path) -> list[Frame]:
    """The registered photos of the model that this cameras file belongs to, in the order of their ids."""
    import pycolmap  # Takes a while, which only a model should cost.

    for name in ("cameras", "images", "points3D"):
        if not cameras.with_stem(name).is_file():
            raise ScubeError(f"The COLMAP model has no {name}{cameras.suffix}; give its whole folder.")
    model = pycolmap.Reconstruction()
    try:
        (model.read_binary if cameras.suffix == ".bin" else model.read_text)(cameras.parent)
    except (ValueError, IndexError, RuntimeError, MemoryError) as error:
        raise ScubeError(
            f"The COLMAP model of {cameras.name} is cut off or damaged; export it again."
        ) from error
    if not 0 < model.num_reg_images() <= MAX_FRAMES:
        raise ScubeError(
            f"The COLMAP model must hold 1 to {MAX_FRAMES:,} photos, not {model.num_reg_images()}."
        )
    images = (model.images[number] for number in sorted(model.reg_image_ids()))
    return [_frame(image, model.cameras[image.camera_id]) for image in images]


def photo_folder(cameras: Path) -> Path:
    """Where the model's photos lie: usually in `images`, beside `sparse` or `sparse/0`."""
    nearby = cameras.absolute().parents[:3]
    return next((folder / "images" for folder in nearby if (folder / "images").is_dir()), cameras.parent)


def _frame(image: "pycolmap.Image", camera: "pycolmap.Camera") -> Frame:
    pose = IDENTITY.clone()
    pose[:3] = torch.from_numpy(image.cam_from_world().inverse().matrix())
    keys = (_LENS_KEYS.get(key, key) for key in camera.params_info.split(", "))
    model = "OPENCV_FISHEYE" if camera.model.name in _FISHEYES else camera.model.name
    fields = {"camera_model": model, "w": camera.width, "h": camera.height}
    try:
        lens = Lens.model_validate(fields | dict(zip(keys, camera.params.tolist(), strict=True)))
    except ValidationError as error:
        raise ScubeError(
            f"The {model} camera of {image.name} is not supported; run `colmap image_undistorter` first."
        ) from error
    return Frame(image.name.replace("\\", "/"), pose, lens)
