"""How MVSplat is trained: two or three views a step, and another to render."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from scube.core.capture import View
from scube.core.tensors import moved
from scube.perception.mvsplat.neighbours import choose_neighbours
from scube.perception.mvsplat.network import MVSplat, MVSplatConfig, Prediction
from scube.training.mvsplat.augment import mirrored, misaimed, reexposed
from scube.training.mvsplat.clips import Clip, read_clips
from scube.training.mvsplat.losses import depth_losses, render_loss
from scube.training.mvsplat.tracks import read_track, write_tracks

PAPER_SIZE = MVSplatConfig(
    feature_channels=128,
    matching_channels=128,
    transformer_channels=128,
    transformer_blocks=6,
    volume_channels=(128, 192, 256, 320),
    refiner_channels=(32, 64, 96, 128),
)

REAL_SHARE = 0.42
THREE_VIEW_SHARE = 0.12
OWN_VIEW_SHARE = 0.3  # Of the renders. Novel views alone would teach the Gaussians to blur.
RENDER_SHARES = (0.05, 0.3)  # Of the steps, at the start and at the end. Renders are slow.
RENDER_WEIGHT = 5.0
HEIGHT_ERROR = 0.06


@dataclass
class MVSplatRecipe:
    network: MVSplat
    data: Path
    run: Path
    streets: int
    learning_rate: float = 1e-3
    street_files: list[Path] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)

    def prepare(self, device: torch.device) -> None:
        torch.set_flush_denormal(True)  # The softmax's tails are full of them, and they are slow.
        self.street_files = write_tracks(self.run / "tracks", self.streets)
        self.clips = read_clips(self.data)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        track, height_m = self._draw_track(rng)
        track = list(moved(tuple(track), next(model.parameters()).device))
        views = track[: 3 if rng.random() < THREE_VIEW_SHARE else 2]
        images = torch.stack([view.image for view in views]) / 255
        cameras = [misaimed(view.camera, rng) for view in views]
        neighbours = choose_neighbours(cameras)
        height_m *= rng.lognormal(0, HEIGHT_ERROR)
        predictions: list[Prediction] = model(reexposed(images, rng), cameras, neighbours, height_m)

        totals: dict[str, Tensor] = {}
        for prediction, view in zip(predictions, views, strict=True):
            assert view.measured_depth_m is not None
            for name, loss in depth_losses(prediction, view.measured_depth_m * view.valid).items():
                totals[name] = totals.get(name, 0) + loss / len(views)
        if rng.random() < np.interp(progress, (0, 1), RENDER_SHARES):
            target = views[0] if rng.random() < OWN_VIEW_SHARE else track[-1]
            background = images.new_tensor(rng.random(3))
            return totals | {"render": RENDER_WEIGHT * render_loss(predictions, images, target, background)}
        # Training over several processes wants a gradient for every weight at every step.
        totals["depth"] += 0 * (predictions[0].splats[0, 0, 0] + predictions[0].opacities[0, 0])
        return totals

    def _draw_track(self, rng: np.random.Generator) -> tuple[list[View], float]:
        if self.clips and rng.random() < REAL_SHARE:
            odds = np.array([len(clip.partners) for clip in self.clips]) ** 0.7
            views, height_m = self.clips[rng.choice(len(odds), p=odds / odds.sum())].draw_track(rng)
        else:
            views, height_m = read_track(self.street_files[rng.integers(len(self.street_files))], rng)
            views = [views[index] for index in rng.permutation(len(views))]
        return list(map(mirrored, views)) if rng.random() < 0.5 else views, height_m
