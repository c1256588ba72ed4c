"""Warm times of the library for one input, beside the baselines that they improve on."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.stopwatch import Stopwatch
from scube.core.tensors import moved
from scube.evaluation.speed.reference_renderer import rasterize_reference
from scube.generating import draw
from scube.models import Models
from scube.pipeline import reconstruct
from scube.render.rasterize import rasterize, renderer_name
from scube.render.refiner import Refiner
from scube.scene import Scene
from scube.text.built_in import BUILT_IN

REPEATS = 3
ENCODER_BATCH = (3, 3, 448, 798)
PAPER_STEPS = 100
RENDER_SPLATS, RENDER_SIZE = 1_000_000, (1280, 720)
PROMPT = "a snowy avenue at dusk"


def time_encoder_pass(models: Models) -> float:
    from transformers import Dinov2Model

    encoder = Dinov2Model.from_pretrained(models.names["encoder"], dtype=torch.float32).to(models.device)
    return timed(partial(encoder, torch.rand(ENCODER_BATCH, device=models.device)))


def time_headline(inputs: Sequence[Path], models: Models, scratch: Path) -> dict[str, float]:
    device = str(models.device)
    build = partial(reconstruct, inputs, device=device)
    seconds = {"Scene, preview": timed(partial(build, quality="preview")), "Scene, standard": timed(build)}
    scene, coarse, fine = build(), models.completer.coarse, models.completer.fine
    seconds |= {f"Of which {stage}": value for stage, value in scene.provenance.seconds.items()}
    with (
        patch.object(coarse, "config", replace(coarse.config, steps=PAPER_STEPS)),
        patch.object(fine, "config", replace(fine.config, steps=PAPER_STEPS)),
    ):
        seconds[f"Scene, at the paper's {PAPER_STEPS} steps"] = timed(build, repeats=1)
    seconds["Views for a prompt"] = timed(partial(draw, PROMPT, model=BUILT_IN, device=device))
    seconds["Files"] = timed(partial(scene.save, scratch / "result", video=False))
    seconds["Bird's-eye video"] = timed(partial(scene.save_video, scratch / "video.mp4", device), repeats=1)
    seconds["LiDAR sweep, 64 beams"] = timed(scene.lidar().sweep)
    return seconds | _time_rendering(scene, models.device)


def timed(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The median seconds of some runs. Where there are several, one more warms up first."""
    stopwatch = Stopwatch()
    if repeats > 1:
        work()
    for repeat in range(repeats):
        with stopwatch(str(repeat)):
            work()
    return statistics.median(stopwatch.seconds.values())


def _time_rendering(scene: Scene, device: torch.device) -> dict[str, float]:
    """The scene thinned or repeated to a million splats, through a lens that takes in three photos."""
    splats = scene.gaussians[torch.linspace(0, len(scene.gaussians) - 1, RENDER_SPLATS).long()]
    camera = Camera.from_fov(*RENDER_SIZE, 140, scene.capture.views[0].camera.camera_to_scene)
    frame, refiner = moved(scene.render(camera), device), Refiner.load().to(device)
    seconds = {
        "Render 1 M splats": timed(partial(rasterize, splats.to(device), camera)),
        "Refining that frame": timed(partial(frame.refined, refiner)),
        "The render by the PyTorch twin": timed(partial(rasterize_reference, splats, camera), repeats=1),
    }
    if renderer_name(device) == "gsplat":
        seconds["The render by bare gsplat"] = timed(_bare_gsplat(splats.to(device), camera.to(device)))
    return seconds


def _bare_gsplat(splats: Gaussians, camera: Camera) -> Callable[[], object]:
    from gsplat import rasterization

    columns = splats.means_m, splats.rotations_wxyz, splats.scales_m, splats.opacities, splats.colors
    lens = camera.camera_to_scene.inverse()[None], camera.intrinsics[None], camera.width, camera.height
    return partial(rasterization, *columns, *lens, packed=False)
