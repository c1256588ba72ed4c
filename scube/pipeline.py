"""The order of the stages.

files - capture -> Capture - perception -> Evidence - geometry -> VoxelGrid - appearance -> Scene
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from scube.appearance.exposure import solve_exposures
from scube.appearance.imagined import add_imagined
from scube.appearance.layers import separate
from scube.appearance.preview import place_gaussians
from scube.appearance.sky import paint_sky
from scube.capture import CaptureOptions, read_capture
from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.scene import Provenance
from scube.core.stopwatch import Stopwatch
from scube.core.tensors import moved
from scube.models import Models, load_models
from scube.perception.lifting import lift
from scube.render.rasterize import rasterize
from scube.scene import PathLike, Scene

STAGES = ("capture", "perception", "geometry", "appearance")
QUALITIES = ("preview", "standard")


def reconstruct(
    inputs: PathLike | Sequence[PathLike],
    *,
    quality: str = "standard",
    seed: int = 0,
    rig: str | None = None,
    fov: float | None = None,
    camera_height: float | None = None,
    depth_model: str | None = None,
    weights: PathLike | None = None,
    device: str | None = None,
    confined: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Scene:
    """Turn photos, a folder, a zip or a transforms.json into a scene. docs/usage.md explains the options."""
    if quality not in QUALITIES:
        raise ScubeError(f"There is no quality '{quality}': choose {' or '.join(QUALITIES)}.")
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    stage = Stopwatch(progress)
    with stage("capture"):
        capture = read_capture(paths, CaptureOptions(rig, fov, camera_height, confined=confined))
    return build_scene(capture, load_models(device, weights, depth_model), quality, seed, stage)


@torch.no_grad()
def build_scene(
    capture: Capture, models: Models, quality: str, seed: int = 0, stage: Stopwatch | None = None
) -> Scene:
    stage = stage or Stopwatch()
    with stage("perception"):
        capture, evidence = models.perceiver.perceive(capture, models.hub_depth)
    with stage("geometry"):
        voxels = lift(capture, evidence)
        if quality == "standard":
            voxels = models.completer.complete(capture, evidence, voxels, seed)
    with stage("appearance"):
        exposures = solve_exposures(capture, evidence)
        photos = [separate(*photo) for photo in zip(capture.views, evidence, exposures, strict=True)]
        gaussians = place_gaussians(photos, evidence, voxels, rasterize)
        voxels, gaussians = add_imagined(voxels, gaussians, [photo.camera for photo in photos], evidence)
        sky = paint_sky(photos)
    provenance = Provenance(quality, seed, str(models.device), models.names, stage.seconds)
    return moved(Scene(capture, evidence, voxels, gaussians, sky, exposures, provenance), "cpu")
