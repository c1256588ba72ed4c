"""The order of the stages.

files - capture -> Capture - perception -> Evidence - geometry -> VoxelGrid - appearance -> Scene

`generating.py` comes in at the Capture, with the views that `text` drew for a prompt.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from scube.appearance.exposure import solve_exposures
from scube.appearance.layers import separate
from scube.capture import CaptureOptions, read_capture
from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.evidence import Evidence
from scube.core.scene import Provenance
from scube.core.stopwatch import Stopwatch
from scube.core.tensors import moved
from scube.core.tiles import keeps, lay_tiles
from scube.core.voxels import VoxelGrid
from scube.models import Models, load_models
from scube.perception.lifting import lift
from scube.perception.mvsplat.alone import splat_photos
from scube.scene import PathLike, Scene

STAGES = ("capture", "perception", "geometry", "appearance")
QUALITIES = ("preview", "standard", "best")
METHODS = ("scube", "mvsplat")
BEST_SIDE_PX = 2048


def reconstruct(
    inputs: PathLike | Sequence[PathLike],
    *,
    quality: str = "standard",
    method: str = "scube",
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
    check_choices(quality, seed, method)
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    options, stage = CaptureOptions(rig, fov, camera_height, confined=confined), Stopwatch(progress)
    with stage("capture"):
        capture = read_capture(
            paths, replace(options, max_side=BEST_SIDE_PX) if quality == "best" else options
        )
    if method == "mvsplat":
        return build_mvsplat_scene(capture, load_models(device, weights), stage)
    return build_scene(
        capture, load_models(device, weights, depth_model), quality, seed, stage, preview, steps
    )


def check_choices(quality: str = "standard", seed: int = 0, method: str = "scube") -> None:
    if quality not in QUALITIES:
        raise ScubeError(f"There is no quality '{quality}': choose from {', '.join(QUALITIES)}.")
    if method not in METHODS:
        raise ScubeError(f"There is no method '{method}': choose {' or '.join(METHODS)}.")
    if abs(seed) >= 2**63:
        raise ScubeError("The seed is too large; give one of at most 18 digits.")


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
        preview(raise_scene(capture, evidence, models, "preview", seed))
    return raise_scene(capture, evidence, models, quality, seed, stage, steps)


@torch.no_grad()
def build_mvsplat_scene(capture: Capture, models: Models, stage: Stopwatch | None = None) -> Scene:
    """A scene with MVSplat's depth and Gaussians, and nothing imagined."""
    stage = stage or Stopwatch()
    with stage("perception"):
        capture, evidence = models.perceiver.perceive(capture)
        exposures = solve_exposures(capture, evidence)
        colors = (photo.front for photo in map(separate, capture.views, evidence, exposures))
        capture, evidence, gaussians = splat_photos(models.perceiver.mvsplat, capture, evidence, colors)
    with stage("geometry"):
        tiles = lay_tiles([view.camera for view in capture.views])
        grids = {tile: lift(tile.capture(capture), tile.pick(evidence), tile.origin_m) for tile in tiles}
        voxels = VoxelGrid.concatenate(
            [grid[keeps(tile, tiles, grid.centers_m)] for tile, grid in grids.items()]
        )
    with stage("appearance"):
        sky = models.painter.sky(capture, evidence, exposures)
    provenance = Provenance("mvsplat", 0, str(models.device), models.names, stage.seconds)
    return moved(Scene(capture, evidence, voxels, gaussians, sky, exposures, provenance), "cpu")


def raise_scene(
    capture: Capture,
    evidence: Evidence,
    models: Models,
    quality: str,
    seed: int,
    stage: Stopwatch | None = None,
    steps: Callable[[int, int], None] | None = None,
) -> Scene:
    """The stages that follow the perception."""
    stage = stage or Stopwatch()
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
