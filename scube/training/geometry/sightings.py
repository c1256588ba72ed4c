"""Procedural streets as the trained perception sees them, so that the prior learns from its real mistakes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from scube.core.camera import Camera
from scube.core.capture import Capture, View
from scube.core.evidence import Evidence
from scube.geometry.conditioning import Glimpse
from scube.perception.perceiver import Perceiver
from scube.training.geometry.truth import Site, turn_about_z

MAPS = ("depth_m", "spread", "labels", "owned")
TURN_RANGE = (0.8, 1.0)  # Between neighbouring cameras, in fields of view.


def photograph_site(site: Site, rng: np.random.Generator) -> Capture:
    """Three photos, front first, posed in the rig's frame."""
    turn = np.radians(site.front.fov_deg * rng.uniform(*TURN_RANGE))
    views = []
    for name, radians in ("front", 0), ("front_left", turn), ("front_right", -turn):
        pose = site.front.camera_to_scene.clone()
        pose[:3, :3] = turn_about_z(radians) @ pose[:3, :3]
        image = site.street.photograph(replace(site.front, camera_to_scene=pose)).image
        pose[:3, 3] -= site.origin_m
        views.append(
            View(
                name, replace(site.front, camera_to_scene=pose), image, torch.ones_like(image[..., 0]).bool()
            )
        )
    return Capture(tuple(views), torch.eye(4, dtype=torch.float64), posed=True, height_known=True)


def perceive_site(seed: int, perceiver: Perceiver) -> tuple[Capture, Evidence]:
    return perceiver.perceive(photograph_site(Site.of(seed), np.random.default_rng([seed, 3])))


def write_glimpses(capture: Capture, evidence: Evidence, path: Path) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for index, (view, maps) in enumerate(zip(capture.views, evidence, strict=True)):
        glimpse = Glimpse.of(view.camera, maps)
        parts = {name: getattr(glimpse, name) for name in MAPS}
        parts |= {"pose": glimpse.camera.camera_to_scene, "intrinsics": glimpse.camera.intrinsics}
        tensors |= {f"{name}{index}": part.cpu().clone() for name, part in parts.items()}
    save_file(tensors, path)


def read_glimpses(path: Path) -> list[Glimpse]:
    stored = load_file(path)
    glimpses: list[Glimpse] = []
    while f"pose{(index := len(glimpses))}" in stored:
        (fx, _, cx), (_, fy, cy), _ = stored[f"intrinsics{index}"].tolist()
        height, width = stored[f"depth_m{index}"].shape
        camera = Camera(width, height, fx, fy, cx, cy, stored[f"pose{index}"])
        glimpses.append(Glimpse(camera, *(stored[f"{name}{index}"] for name in MAPS)))
    return glimpses
