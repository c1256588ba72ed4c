"""How the text model's sketcher and enlarger are trained."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64, UInt8
from torch import Tensor, nn

from scube.nn.diffusion import TIMESTEPS, signal_and_noise
from scube.text.denoisers import (
    DETAIL_SIGNAL,
    SKETCH_SIGNAL,
    TAGS,
    Enlarger,
    Sketcher,
    Views,
    resized,
    standardised,
)
from scube.text.rig import SIDES_PX, YAWS_DEG, rig_rays
from scube.text.words import WordEncoder
from scube.training.text.album import LARGE_EVERY, Album, large_view, setting_of, tags_of
from scube.training.text.critic import Critic, Tags
from scube.training.text.prompts import write_prompt

RIGS_PER_STEP, PROMPTS_PER_STEP = 10, 128
PROMPTS_PER_STREET = 24
UNPROMPTED_SHARE = 0.1  # For classifier-free guidance.
MOST_WORD_NOISE = 1.8  # Stands in for the wordings that the prompts lack.
TAG_WEIGHT = 0.5
CROPS_PER_STEP, CROP_PX = 20, 64
# The smaller picture is spoilt by up to this much, as a generated one is.
MOST_SOFTENING, MOST_GRAIN = 0.8, 0.06
# Errors count as in v-prediction, but no more than at this noise level: the faintest detail matters least.
LEAST_NOISE = 0.4
CRITICISED_RIGS = 5  # The least noisy of a batch. What is added to a noisier one drowns at the next step.
CRITIC_PULL = 0.8  # How far the critic may draw an estimate from the mean, as a share of its error.


@dataclass
class SketcherRecipe:
    network: Sketcher
    album: Album
    learning_rate: float = 1.5e-3

    def prepare(self, device: torch.device) -> None:
        self.album.fill()
        rng, streets = np.random.default_rng(8), range(self.album.streets)
        prompts = [
            write_prompt(rng, one) for one in map(setting_of, streets) for _ in range(PROMPTS_PER_STREET)
        ]
        self.words = WordEncoder(device)([*prompts, ""])
        self.tags = torch.tensor([*map(tags_of, streets)], device=device)
        self.rays, self.critic = rig_rays(SIDES_PX[0])[None].to(device), Critic(TAGS, device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        prompts = rng.integers(self.album.streets * PROMPTS_PER_STREET, size=PROMPTS_PER_STEP)
        streets, unprompted = prompts // PROMPTS_PER_STREET, rng.random(len(prompts)) < UNPROMPTED_SHARE
        words = self.words[np.where(unprompted, -1, prompts)]
        spreads = words.new_tensor(MOST_WORD_NOISE * rng.random((len(words), 1, 1)))
        words = words + spreads * torch.randn_like(words) * words.any(-1, keepdim=True)
        rigs = [self.album.pages[street]["rigs"] for street in streets[:RIGS_PER_STEP]]
        views = resized(_views(torch.stack([rig[rng.integers(len(rig))] for rig in rigs])), SIDES_PX[0])
        views, tags = views.to(words.device), self.tags[streets]
        views[::2] = _mirrored(views[::2])

        noisy, timesteps, weights = _diffuse(views * SKETCH_SIGNAL, rng)
        clean, guesses = model(noisy, timesteps, self.rays, words)
        rows = timesteps.argsort()[:CRITICISED_RIGS]
        return {
            "views": ((clean - views).square() * weights).mean(),
            "tags": TAG_WEIGHT * F.binary_cross_entropy_with_logits(guesses, tags),
            "critic": _criticism(self.critic, clean[rows], views[rows], weights[rows], tags[rows])
            * (CRITICISED_RIGS / RIGS_PER_STEP),
        }


@dataclass
class EnlargerRecipe:
    network: Enlarger
    album: Album
    learning_rate: float = 1.5e-3

    def prepare(self, device: torch.device) -> None:
        self.album.fill()
        self.rays = [rig_rays(side) for side in SIDES_PX[1:]]
        self.critic = Critic(len(self.rays), device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device = next(model.parameters()).device
        chosen = rng.choice(len(self.rays), CROPS_PER_STEP, p=(0.45, 0.35, 0.2))
        crops, doublings = [self._crop(one, rng) for one in chosen], torch.from_numpy(chosen).to(device)
        views, rays = (torch.cat(parts).to(device) for parts in zip(*crops, strict=True))

        small = resized(views, CROP_PX // 2)
        softening, grain = views.new_tensor(rng.random((2, len(views), 1, 1, 1, 1)) ** 2)
        small = small.lerp(resized(resized(small, CROP_PX // 4), CROP_PX // 2), MOST_SOFTENING * softening)
        blurred = resized(small + MOST_GRAIN * grain * torch.randn_like(small), CROP_PX)
        noisy, timesteps, weights = _diffuse((views - blurred) * DETAIL_SIGNAL, rng)
        clean = blurred + model(noisy, timesteps, rays, blurred, doublings) / DETAIL_SIGNAL
        weights, tags = weights * DETAIL_SIGNAL**2, F.one_hot(doublings, len(self.rays)).float()
        return {
            "detail": ((clean - views).square() * weights).mean(),
            "critic": _criticism(self.critic, clean, views, weights, tags),
        }

    def _crop(self, doubling: int, rng: np.random.Generator) -> tuple[Views, Tensor]:
        """A piece of a view at the size that a doubling reaches, and its rays."""
        seed, side = int(rng.integers(self.album.streets)), SIDES_PX[1 + doubling]
        if doubling == 0:
            rigs, view = self.album.pages[seed]["rigs"], int(rng.integers(len(YAWS_DEG)))
            picture = rigs[rng.integers(len(rigs)), view]
        else:
            seed -= seed % LARGE_EVERY
            picture, view = self.album.pages[seed]["large"], large_view(seed)
        # Crops at the border are favoured, as they alone teach what to do there.
        top, left = rng.integers(-CROP_PX // 8, side - CROP_PX * 7 // 8, 2).clip(0, side - CROP_PX)
        zoom = picture.shape[-1] // side
        piece = picture[:, zoom * top : zoom * (top + CROP_PX), zoom * left : zoom * (left + CROP_PX)]
        views = resized(_views(piece[None, None]), CROP_PX)
        if rng.random() < 0.5:
            views, view, left = _mirrored(views), -1 - view, side - CROP_PX - left
        return views, self.rays[doubling][view, top : top + CROP_PX, left : left + CROP_PX][None, None]


def _criticism(critic: Critic, clean: Views, views: Views, weights: Tensor, tags: Tags) -> Float[Tensor, ""]:
    """A loss whose gradient follows the critic's advice, in proportion to that of the squared error.

    Its value is the critic's own loss: 2 if it cannot tell the estimates from the truth.
    """
    drawn, true = clean[..., :3], views[..., :3]
    advice, doubt = critic.advise(
        drawn.flatten(0, 1), true.flatten(0, 1), tags.repeat_interleave(drawn.shape[1], 0)
    )
    errors = (drawn.detach() - true).square().mean((1, 2, 3, 4), keepdim=True).sqrt()
    pull = -2 * CRITIC_PULL * (weights * errors * advice.view_as(drawn) * drawn).sum() / clean.numel()
    return doubt + pull - pull.detach()


def _views(layers: UInt8[Tensor, "rig view layer row column"]) -> Views:
    return standardised(layers.permute(0, 1, 3, 4, 2).contiguous() / 255)


def _mirrored(views: Float[Tensor, "*rig view row column layer"]) -> Tensor:
    return views.flip(-4, -2)


def _diffuse(clean: Views, rng: np.random.Generator) -> tuple[Views, Int64[Tensor, " rig"], Tensor]:
    """Noisy views, timesteps that are spread evenly over the batch, and the weights of their errors."""
    shares = (rng.permutation(len(clean)) + rng.random(len(clean))) / len(clean)
    timesteps = torch.from_numpy(shares * TIMESTEPS).long().to(clean.device)
    signal, noise = signal_and_noise(timesteps[:, None, None, None, None])
    return signal * clean + noise * torch.randn_like(clean), timesteps, noise.clamp(min=LEAST_NOISE) ** -2
