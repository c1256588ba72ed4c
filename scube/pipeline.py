"""The order of the stages.

files - capture -> Capture - perception -> Evidence - geometry -> VoxelGrid - appearance -> Scene
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from scube.capture import CaptureOptions, read_capture
from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.evidence import Evidence
from scube.core.scene import Provenance
from scube.core.stopwatch import Stopwatch
from scube.core.tensors import moved
from scube.core.tiles import lay_tiles
from scube.models import Models, load_models
from scube.perception.lifting import lift
from scube.scene import PathLike, Scene

STAGES = ("capture", "perception", "geometry", "appearance")
QUALITIES = ("preview", "standard", "best")
BEST_SIDE_PX = 2048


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
    preview: Callable[[Scene], None] | None = None,
    steps: Callable[[int, int], None] | None = None,
) -> Scene:
    """Turn photos, a folder, a zip or a transforms.json into a scene. docs/usage.md explains the options."""
    if quality not in QUALITIES:
        raise ScubeError(f"There is no quality '{quality}': choose from {', '.join(QUALITIES)}.")
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    options, stage = CaptureOptions(rig, fov, camera_height, confined=confined), Stopwatch(progress)
    with stage("capture"):
        capture = read_capture(
            paths, replace(options, max_side=BEST_SIDE_PX) if quality == "best" else options
        )
    return build_scene(
        capture, load_models(device, weights, depth_model), quality, seed, stage, preview, steps
    )


@torch.no_grad()
def build_scene(
    capture: Capture,
    models: Models,
    quality: str,
    seed: int = 0,
    stage: Stopwatch | None = None,
    preview: Callable[[Scene], None] | None = None,
    steps: Callable[[int, int], None] | None = None,
) -> Scene:
    stage = stage or Stopwatch()
    with stage("perception"):
        capture, evidence = models.perceiver.perceive(capture, models.hub_depth)
    if preview and quality != "preview":
        preview(_raise_scene(capture, evidence, models, "preview", seed, Stopwatch()))
    return _raise_scene(capture, evidence, models, quality, seed, stage, steps)


def _raise_scene(
    capture: Capture,
    evidence: Evidence,
    models: Models,
    quality: str,
    seed: int,
    stage: Stopwatch,
    steps: Callable[[int, int], None] | None = None,
) -> Scene:
    with stage("geometry"):
        grids = {}
        for tile in lay_tiles([view.camera for view in capture.views]):
            photos = tile.capture(capture), tile.pick(evidence)
            grids[tile] = lift(*photos, tile.origin_m)
            if quality != "preview":
                grids[tile] = models.completer.complete(*photos, grids[tile], seed, quality == "best")
    with stage("appearance"):
        appearance = models.painter.paint(capture, evidence, grids, quality, steps)
    provenance = Provenance(quality, seed, str(models.device), models.names, stage.seconds)
    return moved(Scene(capture, evidence, *appearance, provenance), "cpu")
