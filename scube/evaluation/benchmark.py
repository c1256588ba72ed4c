"""`scube bench`: warm times of the library, as ratios to a baseline timed in the same run.

The baseline is an *encoder pass*: `dinov2-small` in float32 on a 3x3x448x798 batch.
"""

import statistics
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

from scube.core.camera import Camera
from scube.core.stopwatch import Stopwatch
from scube.core.tensors import moved
from scube.evaluation.reference_renderer import rasterize_reference
from scube.models import load_models
from scube.pipeline import reconstruct
from scube.render.rasterize import rasterize
from scube.render.refiner import Refiner

REPEATS = 3
ENCODER_BATCH = (3, 3, 448, 798)
RENDER_SPLATS, RENDER_SIZE = 1_000_000, (1280, 720)


@torch.no_grad()
def benchmark(inputs: Sequence[Path], device: str | None) -> str:
    """A Markdown table for one input."""
    from transformers import Dinov2Model

    models = load_models(device)
    encoder = Dinov2Model.from_pretrained(models.names["encoder"], dtype=torch.float32).to(models.device)
    seconds = {"Encoder pass": _time(partial(encoder, torch.rand(ENCODER_BATCH, device=models.device)))}
    for quality in ("preview", "standard"):
        seconds[f"Scene, {quality}"] = _time(partial(reconstruct, inputs, quality=quality, device=device))

    scene = reconstruct(inputs, device=device)
    with tempfile.TemporaryDirectory() as folder:
        seconds["Files"] = _time(partial(scene.save, folder, video=False))
        seconds["Video"] = _time(partial(scene.save_video, Path(folder, "video.mp4"), device), repeats=1)

    seconds["LiDAR sweep, 64 beams"] = _time(scene.lidar().sweep)

    # Thinned or repeated to a million, and seen through a lens wide enough to take in three photos.
    splats = scene.gaussians[torch.linspace(0, len(scene.gaussians) - 1, RENDER_SPLATS).long()]
    camera = Camera.from_fov(*RENDER_SIZE, 140, scene.capture.views[0].camera.camera_to_scene)
    seconds["Render 1 M splats"] = _time(partial(rasterize, splats.to(models.device), camera))
    frame, refiner = scene.render(camera), Refiner.load().to(models.device)
    seconds["Refining that frame"] = _time(partial(moved(frame, models.device).refined, refiner))
    seconds["The render by the PyTorch twin"] = _time(partial(rasterize_reference, splats, camera), repeats=1)

    rows = (
        f"| {name} | {value:.3f} | {value / seconds['Encoder pass']:.3f} |" for name, value in seconds.items()
    )
    return "\n".join([f"| On {models.device} | Seconds | Encoder passes |", "|---|---|---|", *rows])


def _time(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median of some runs. Where there are several, one more warms up first."""
    stopwatch = Stopwatch()
    if repeats > 1:
        work()
    for repeat in range(repeats):
        with stopwatch(str(repeat)):
            work()
    return statistics.median(stopwatch.seconds.values())
