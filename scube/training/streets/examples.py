"""Photographs the inputs in `examples/`: `python -m scube.training.streets.examples [FOLDER]`."""

import argparse
import json
import math
from pathlib import Path

import torch
from PIL import ExifTags, Image

from scube.core.camera import Camera, pose_from_angles
from scube.training.streets.street import Street, make_street

RIG_SIZE_PX = (960, 640)
PHONE_SIZE_PX = (960, 720)
PHONE_FOCAL_MM = 26  # A phone's main camera, as on 35 mm film.
FILM_DIAGONAL_MM = math.hypot(36, 24)
OVERSAMPLING = 2
JPEG_QUALITY = 84
OPENCV_TO_OPENGL_AXES = torch.tensor([1, -1, -1, 1])


def _save_photo(street: Street, camera: Camera, path: Path, exif: bytes = b"") -> None:
    large = camera.resized(OVERSAMPLING * camera.width, OVERSAMPLING * camera.height)
    image = Image.fromarray(street.photograph(large).image.numpy())
    path.parent.mkdir(parents=True, exist_ok=True)
    image = image.resize((camera.width, camera.height), Image.Resampling.LANCZOS)
    image.save(path, quality=JPEG_QUALITY, optimize=True, exif=exif)


def _save_rig(
    street: Street, folder: Path, fov_deg: float, step_deg: float, height_m: float
) -> dict[str, Camera]:
    """Photograph from three cameras that fan out at the origin, and return them by name."""
    yaws_deg = {"front_left": step_deg, "front": 0, "front_right": -step_deg}
    cameras = {
        name: Camera.from_fov(*RIG_SIZE_PX, fov_deg, pose_from_angles((0, 0, height_m), yaw_deg))
        for name, yaw_deg in yaws_deg.items()
    }
    for name, camera in cameras.items():
        _save_photo(street, camera, folder / f"{name}.jpg")
    return cameras


def write_posed_rig(street: Street, folder: Path) -> None:
    """Three overlapping photos, as from a nuScenes car, with a nerfstudio `transforms.json`."""
    frames = [
        {
            "file_path": f"{name}.jpg",
            "camera": name,
            "w": camera.width,
            "h": camera.height,
            "fl_x": camera.fx,
            "fl_y": camera.fy,
            "cx": camera.cx,
            "cy": camera.cy,
            "transform_matrix": (camera.camera_to_scene.double() * OPENCV_TO_OPENGL_AXES)
            .round(decimals=6)
            .tolist(),
        }
        for name, camera in _save_rig(street, folder, fov_deg=65, step_deg=55, height_m=1.6).items()
    ]
    (folder / "transforms.json").write_text(json.dumps({"frames": frames}, indent=2) + "\n")


def write_bare_photos(street: Street, folder: Path) -> None:
    """Three photos set edge to edge, with nothing that tells their cameras."""
    _save_rig(street, folder, fov_deg=60, step_deg=60, height_m=1.6)


def write_phone_photo(street: Street, folder: Path) -> None:
    """One hand-held photo whose EXIF gives its focal length."""
    width, height = PHONE_SIZE_PX
    focal_px = PHONE_FOCAL_MM / FILM_DIAGONAL_MM * math.hypot(width, height)
    pose = pose_from_angles((0, 0, 1.55), yaw_deg=4, pitch_deg=3, roll_deg=0.5)
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = PHONE_FOCAL_MM
    camera = Camera(width, height, focal_px, focal_px, width / 2, height / 2, pose)
    _save_photo(street, camera, folder / "photo.jpg", exif.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description="Photograph the example inputs.")
    parser.add_argument("folder", type=Path, nargs="?", default=Path("examples"))
    folder = parser.parse_args().folder
    # Seeds far beyond those of training, so that the examples are new to the networks.
    write_posed_rig(make_street(900_422), folder / "suburb_with_poses")
    write_bare_photos(make_street(900_456), folder / "town_crossing")
    write_phone_photo(make_street(900_833), folder / "autumn_phone_photo")


if __name__ == "__main__":
    main()
