"""How the decoder is trained."""

from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from scube.perception.decoder import Decoder
from scube.perception.encoder import Encoder
from scube.training.perception.cache import CropCache, read_batch
from scube.training.perception.crops import Crop
from scube.training.perception.losses import class_loss, depth_losses, expected_log_depth, self_training_loss
from scube.training.perception.spotter import Spotter

# Crops a step, by pool. The pools of one batch share a size.
BATCHES = (
    {"depth": 2, "labels": 2, "streets": 2},
    {"wide": 1},
    {"whole": 1},
    {"whole": 1},
    {"whole_streets": 1},
)
FEATURE_DROPOUT = 0.3
GROUND_GIVEN = 0.6  # The share of crops that are told their ground plane, as on the second pass.
GROUND_NOISE = (0.012, 0.03, 0.012)  # Relative: some 0.7° of roll and pitch, and 3% of height.
SELF_TRAINING_FROM = 0.2  # Before this much of the run, the decoder's own depth is not worth learning from.
SELF_TRAINING_WEIGHT = 1.0


@dataclass
class DecoderRecipe:
    network: Decoder
    cache: CropCache
    learning_rate: float = 2e-3

    def prepare(self, device: torch.device) -> None:
        self.cache.fill(Encoder(self.network.config.encoder, device))
        self.spotter = Spotter(self.cache.pools["labels"], device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device = next(model.parameters()).device
        totals: dict[str, Tensor] = {}
        for batch in BATCHES:
            paths = self.cache.draw(batch, rng)
            if not paths:
                continue
            crops, patches = read_batch(paths, device)
            crops = _with_hints(self.spotter.relabel(crops, patches), rng)
            patches = F.dropout2d(patches, FEATURE_DROPOUT)
            prediction = model(patches, crops.image.permute(0, 3, 1, 2) / 255, crops.rays, crops.ground)
            log_depth = expected_log_depth(prediction)
            losses = depth_losses(prediction, log_depth, crops) | {"classes": class_loss(prediction, crops)}
            if progress > SELF_TRAINING_FROM:
                losses["self"] = SELF_TRAINING_WEIGHT * self_training_loss(prediction, log_depth, crops)
            share = len(paths) / sum(sum(batch.values()) for batch in BATCHES)
            for name, loss in losses.items():
                totals[name] = totals.get(name, 0) + loss * share
        return totals


def _with_hints(crops: Crop, rng: np.random.Generator) -> Crop:
    """Ground planes as inexact as they are in use, and often withheld."""
    grounds = crops.ground
    noise = grounds.new_tensor(rng.standard_t(5, grounds.shape) * GROUND_NOISE) * grounds.norm(
        dim=1, keepdim=True
    )
    return replace(
        crops, ground=(grounds + noise) * grounds.new_tensor(rng.random((len(grounds), 1)) < GROUND_GIVEN)
    )
