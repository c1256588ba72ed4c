"""Photos to build a scene from, with others to check it against: on procedural streets and in real clips."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from scube.capture import CaptureOptions
from scube.capture.transforms import Frame, capture_from_frames, load_view, read_frames
from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import Capture, View
from scube.training.geometry.sightings import photograph_site
from scube.training.geometry.truth import Site, turn_about_z

FIRST_SEED = 20_000  # Neither the perception nor the geometry has seen these streets.
SINGLE_PHOTO_SHARE = 0.4
WALKS, FLIGHTS = 4, 4
FLIGHT_SIZE, FLIGHT_FOV_DEG = (512, 320), 55
INPUT_CAMERAS = ("front", "front_left", "front_right", "left")
LATER_STEPS, EVERY_STEPS = 2, 4


@dataclass(frozen=True, eq=False)
class Target:
    """A photo that the scene is not built from."""

    view: View
    like_input: int  # The input photo whose exposure it has.
    labels: UInt8[Tensor, "height width"] | None = None  # On procedural streets.


@dataclass(frozen=True, eq=False)
class Outing:
    capture: Capture
    targets: tuple[Target, ...]
    site: Site | None = None


def outings(data: Path, streets: int) -> dict[str, Callable[[], Outing]]:
    """By name, a function that makes each."""
    makers: dict[str, Callable[[], Outing]] = {}
    for transforms in sorted(data.rglob("transforms.json")):
        steps = _steps(transforms)
        for start in range(0, len(steps) - LATER_STEPS, EVERY_STEPS):
            name = "-".join(("clip", *transforms.parent.relative_to(data).parts, str(start)))
            makers[name] = partial(_from_clip, transforms.parent, steps[start : start + LATER_STEPS + 1])
    return makers | {f"street-{seed}": partial(street_outing, FIRST_SEED + seed) for seed in range(streets)}


def _steps(transforms: Path) -> list[list[Frame]]:
    steps = defaultdict(list)
    for frame in read_frames(transforms):
        if frame.rig_camera in INPUT_CAMERAS and frame.timestep is not None:
            steps[frame.timestep].append(frame)
    return [steps[timestep] for timestep in sorted(steps)]


def _from_clip(root: Path, steps: Sequence[Sequence[Frame]]) -> Outing:
    inputs = [replace(frame, depth_file_path=None) for frame in steps[0]]
    capture = replace(capture_from_frames(root, inputs, CaptureOptions()), height_known=True)
    cameras = [view.rig_camera for view in capture.views]
    later = [frame for step in steps[1:] for frame in step if frame.rig_camera in cameras]
    views = [load_view(root, frame, capture.world_to_scene) for frame in later]
    return Outing(capture, tuple(Target(view, cameras.index(view.rig_camera)) for view in views))


def street_outing(seed: int) -> Outing:
    site, rng = Site.of(seed), np.random.default_rng([seed, 4])
    capture = photograph_site(site, rng)
    if rng.random() < SINGLE_PHOTO_SHARE:
        capture = replace(capture, views=capture.views[:1])
    cameras = [view.camera for view in capture.views]
    targets = []
    for move in [_walk] * WALKS + [_flight] * FLIGHTS:
        camera = move(cameras[rng.integers(len(cameras))], rng)
        pose = camera.camera_to_scene.clone()
        pose[:3, 3] += site.origin_m
        photo = site.street.photograph(replace(camera, camera_to_scene=pose))
        depth_m = photo.depth_m.nan_to_num(posinf=0)
        view = View("target", camera, photo.image, torch.ones_like(depth_m).bool(), measured_depth_m=depth_m)
        targets.append(Target(view, 0, photo.labels))
    return Outing(capture, tuple(targets), site)


def _walk(camera: Camera, rng: np.random.Generator) -> Camera:
    """A few metres along the street, which is the x axis, and to the side."""
    along_m = math.copysign(rng.uniform(0, 9), camera.forward[0])
    pose = camera.camera_to_scene.clone()
    pose[:3, :3] = turn_about_z(rng.normal(0, 0.08)) @ pose[:3, :3]
    pose[:3, 3] += torch.tensor([along_m, rng.normal(0, 1.2), rng.uniform(0, 0.5)])
    return replace(camera, camera_to_scene=pose)


def _flight(camera: Camera, rng: np.random.Generator) -> Camera:
    """Down from any side at what a camera faces."""
    aim_m: Float[Tensor, "3"] = camera.position + camera.forward * rng.uniform(8, 30)
    pose = pose_from_angles((0, 0, 0), rng.uniform(0, 360), -rng.uniform(28, 70))
    pose[:3, 3] = aim_m - pose[:3, 2] * rng.uniform(22, 55)
    return Camera.from_fov(*FLIGHT_SIZE, FLIGHT_FOV_DEG, pose)
