"""How the two VAEs and the two diffusion models are trained."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scube.geometry import fine
from scube.geometry.coarse import CoarseDenoiser, to_dense
from scube.geometry.conditioning import SURFACE_CHANNELS
from scube.geometry.fine import FineDenoiser
from scube.geometry.vae import CoarseVae, FineVae, Voxels, VoxelVae
from scube.nn.device import mixed_precision
from scube.nn.diffusion import TIMESTEPS, signal_and_noise, velocity
from scube.nn.images import blur, dilate
from scube.perception.perceiver import Perceiver
from scube.training.geometry.dataset import StreetPieces, side_by_side

VAE_SQUARES, VAE_SQUARE_CELLS = 8, 10
REAL_SHARE = 0.12
FINE_CHUNKS_PER_STEP = 2
# Blocks a step, and their side in cells. Small ones are varied; a large one has an inside, like a grid.
BLOCK_BATCHES = ((3, 24), (3, 24), (1, 44))
NEAR_CELLS, FAR_WEIGHT = 7, 0.2
MOST_LATENT_NOISE = 0.3  # The decoder also learns from latents as inexact as a diffusion model's.


@dataclass
class VaeRecipe:
    network: VoxelVae
    pieces: StreetPieces
    data: Path
    learning_rate: float = 4e-3

    def prepare(self, device: torch.device) -> None:
        self.pieces.fill_truth()
        self.pieces.read_real_grids(self.data)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        if isinstance(self.network, CoarseVae):
            reals = rng.random(VAE_SQUARES) < REAL_SHARE
            pieces = [self.pieces.coarse_voxels(rng, VAE_SQUARE_CELLS, real) for real in reals]
        else:
            pieces = [self.pieces.fine_voxels(rng) for _ in range(FINE_CHUNKS_PER_STEP)]
        voxels = side_by_side(pieces, _device(model))
        return model(
            voxels, MOST_LATENT_NOISE * torch.rand(len(voxels.latent_grid), 1, device=_device(model)) ** 3
        )


@dataclass
class CoarseRecipe:
    network: CoarseDenoiser
    pieces: StreetPieces
    data: Path
    vae: CoarseVae
    weights: Path  # Where the perception whose evidence it learns from is looked for.
    learning_rate: float = 3e-3

    def prepare(self, device: torch.device) -> None:
        self.pieces.fill_truth()
        perceiver = Perceiver(device, self.weights)
        self.pieces.fill_glimpses(perceiver)
        self.pieces.fill_clips(self.data, perceiver)
        self.vae.to(device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device = _device(model)
        count, cells = BLOCK_BATCHES[rng.integers(len(BLOCK_BATCHES))]
        blocks = [self.pieces.block(rng, cells) for _ in range(count)]
        cleans = []
        for block in blocks:
            labels = block.labels.to(device)
            voxels = Voxels.from_dense(labels)
            cleans.append(to_dense(_encode(self.vae, voxels), voxels.latent_grid, labels))
        timesteps = _timesteps(rng, len(blocks), device)
        if self.network.config.steps == 1:
            timesteps.fill_(TIMESTEPS - 1)  # A regressor: from nothing but the evidence to the mean street.
        evidence = torch.stack([block.evidence for block in blocks]).to(device)
        errors = _squared_errors(
            lambda noisy: model(noisy, timesteps, evidence),
            torch.stack(cleans),
            timesteps[:, None, None, None, None],
        )
        weights = torch.stack([block.known * _relevance(block.evidence) for block in blocks]).to(device)
        return {"velocity": 10 * (errors * weights[..., None]).mean()}


@dataclass
class FineRecipe:
    network: FineDenoiser
    pieces: StreetPieces
    vae: FineVae
    learning_rate: float = 3e-3

    def prepare(self, device: torch.device) -> None:
        self.pieces.fill_truth()
        self.vae.to(device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device, losses = _device(model), []
        for timestep in _timesteps(rng, FINE_CHUNKS_PER_STEP, device):
            voxels = side_by_side([self.pieces.fine_voxels(rng)], device)
            clean = fine.LATENT_SCALE * _encode(self.vae, voxels)
            denoise = partial(model, timestep=timestep, coarse=voxels.coarsened())
            losses.append(_squared_errors(denoise, clean, timestep).mean())
        return {"velocity": torch.stack(losses).mean()}


def _relevance(evidence: Float[Tensor, "x y z channel"]) -> Float[Tensor, "x y 1"]:
    """A small network cannot learn everything, so it learns first what lies near the evidence."""
    seen = (evidence[..., :SURFACE_CHANNELS].amax((2, 3)) > 0.5).float()
    return (FAR_WEIGHT + (1 - FAR_WEIGHT) * blur(dilate(seen, NEAR_CELLS), 1))[..., None]


def _device(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


@torch.no_grad()
def _encode(vae: VoxelVae, voxels: Voxels) -> Tensor:
    with mixed_precision(voxels.labels.device):
        return vae.encode(voxels)[0]


def _timesteps(rng: np.random.Generator, count: int, device: torch.device) -> Tensor:
    """Evenly spread over a batch, and mostly noisy: that is where a street's layout is decided."""
    shares = (np.arange(count) + rng.random()) / count
    return torch.from_numpy((TIMESTEPS - 1) * (1 - 0.9 * shares**1.6)).long().to(device)


def _squared_errors(denoise: Callable[[Tensor], Tensor], clean: Tensor, timesteps: Tensor) -> Tensor:
    """The error of v, with the weight of nearly clean latents capped (min-SNR)."""
    signal, noise = signal_and_noise(timesteps)
    noisy = signal * clean + noise * torch.randn_like(clean)
    return (denoise(noisy) - velocity(noisy, clean, timesteps)).square() * (5 * noise.square()).clamp(max=1)
