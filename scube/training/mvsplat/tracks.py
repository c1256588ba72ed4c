"""Tracks through procedural streets: a few photos along one motion, with true depth, kept on disk."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import load_file, save_file
from scipy.spatial.transform import Rotation

from scube.core.camera import Camera
from scube.core.capture import View
from scube.core.scene import MIDGROUND_RANGE_M
from scube.training.caching import unfinished
from scube.training.streets import Street, make_street

PHOTO_SIZE = (320, 160)
TRACKS_PER_STREET, PHOTOS_PER_TRACK = 6, 4
FOVS_DEG = (40, 58, 85)  # The least, the likeliest and the most. The narrow ones stand for crops.
CENTRE_SHIFT = 0.13  # Standard deviation, in picture heights.
# By motion: its share of the tracks, the range of a step's length in metres, and the turn per step.
MOTIONS = {
    "stereo": (0.22, (0.1, 0.7), 0.5),
    "drive": (0.5, (0.8, 5.0), 2.0),
    "walk": (0.14, (0.3, 2.0), 7.0),
    "rig": (0.09, (0.3, 3.0), 22.0),
    "turn": (0.05, (0.001, 0.02), 12.0),
}
LEAST_DEPTH_M = 1.5  # A photo whose middling depth is less was taken inside something.


def write_tracks(folder: Path, streets: int) -> list[Path]:
    """One file for each street. Those that the folder has are kept."""
    paths = [folder / f"street{seed}.safetensors" for seed in range(streets)]
    for seed, path in enumerate(track(paths, "Photographing streets")):
        if not path.exists():
            street, rng = make_street(seed), np.random.default_rng(seed)
            photos = [photo for _ in range(TRACKS_PER_STREET) for photo in _take_track(street, rng)]
            columns = {key: torch.stack([photo[key] for photo in photos]) for key in photos[0]}
            with unfinished(path) as part:
                save_file(columns, part)
    return paths


def read_track(path: Path, rng: np.random.Generator) -> tuple[list[View], float]:
    """A random track of a street, and its height above the ground."""
    columns, start = load_file(path), PHOTOS_PER_TRACK * int(rng.integers(TRACKS_PER_STREET))
    views = []
    for index in range(start, start + PHOTOS_PER_TRACK):
        fx, fy, cx, cy = columns["lens"][index].tolist()
        camera = Camera(*PHOTO_SIZE, fx, fy, cx, cy, columns["pose"][index])
        depth_m = columns["depth_m"][index].float()
        valid = torch.ones_like(depth_m, dtype=torch.bool)
        views.append(View(path.stem, camera, columns["image"][index], valid, measured_depth_m=depth_m))
    return views, float(columns["height_m"][start])


def _take_track(street: Street, rng: np.random.Generator) -> list[dict[str, torch.Tensor]]:
    while True:
        photos = []
        for camera in _track_cameras(street, rng):
            photograph = street.photograph(camera)
            if photograph.depth_m.median() < LEAST_DEPTH_M:
                break
            x, y, z = camera.position.tolist()
            photos.append(
                {
                    "image": photograph.image,
                    "depth_m": photograph.depth_m.clamp(max=MIDGROUND_RANGE_M).half(),
                    "lens": torch.tensor([camera.fx, camera.fy, camera.cx, camera.cy]),
                    "pose": camera.camera_to_scene,
                    "height_m": torch.tensor(z - street.ground_height_m(x, y)),
                }
            )
        else:
            return photos


def _track_cameras(street: Street, rng: np.random.Generator) -> list[Camera]:
    first = street.random_camera(rng, *PHOTO_SIZE, rng.triangular(*FOVS_DEG))
    first = replace(first, cy=first.cy + rng.normal(0, CENTRE_SHIFT) * first.height)
    motion = str(rng.choice(list(MOTIONS), p=[share for share, _, _ in MOTIONS.values()]))
    _, (shortest_m, longest_m), turn_deg = MOTIONS[motion]
    step_m = rng.choice([-1, 1]) * math.exp(rng.uniform(math.log(shortest_m), math.log(longest_m)))
    x, y, z = first.position.tolist()
    heading = street.layout.land.heading(x) + rng.normal(0, 0.6 if motion == "walk" else 0.02)
    if motion == "stereo":
        heading = math.atan2(first.rotation[1, 0], first.rotation[0, 0])
    height_m, yaw_deg = z - street.ground_height_m(x, y), rng.normal(0, turn_deg)

    cameras = []
    for step in np.arange(PHOTOS_PER_TRACK) - 1:
        there = x + step * step_m * math.cos(heading), y + step * step_m * math.sin(heading)
        angles_deg = rng.normal(0, min(turn_deg, 6) / 4, 3) + np.array([0, 0, step * yaw_deg])
        pose = torch.eye(4)
        pose[:3, :3] = torch.tensor(Rotation.from_rotvec(angles_deg, degrees=True).as_matrix()).float()
        pose[:3, :3] = pose[:3, :3] @ first.rotation
        pose[:3, 3] = torch.tensor([*there, street.ground_height_m(*there) + height_m])
        cameras.append(replace(first, camera_to_scene=pose))
    return cameras
