"""How the text model's sketcher and enlarger are trained."""

from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64, UInt8
from rich.progress import track
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scube.nn.diffusion import TIMESTEPS, signal_and_noise
from scube.text.denoisers import (
    DETAIL_SIGNAL,
    GIST_SIDE,
    SKETCH_SIGNAL,
    Enlarger,
    Sketcher,
    Views,
    resized,
    standardised,
)
from scube.text.rig import SIDES_PX, YAWS_DEG, rig_rays
from scube.text.words import WordEncoder
from scube.training.text.album import LARGE_EVERY, Album, large_view, setting_of
from scube.training.text.prompts import write_prompt

RIGS_PER_STEP, GISTS_PER_STEP = 10, 192
PROMPTS_PER_STREET = 16
UNPROMPTED_SHARE = 0.1  # For classifier-free guidance.
WORD_NOISE = 0.35  # Stands in for the wordings that the prompts lack.
GIST_WEIGHT = 3.0
CROPS_PER_STEP, CROP_PX = 24, 64
# The smaller picture is spoilt by up to this much, as a generated one is.
MOST_SOFTENING, MOST_GRAIN = 0.7, 0.06
# Errors count as in v-prediction, but no more than at this noise level: the faintest detail matters least.
LEAST_NOISE = 0.4


@dataclass
class SketcherRecipe:
    network: Sketcher
    album: Album
    learning_rate: float = 2e-3
    prompts: list[list[Float[Tensor, "token channel"]]] = field(default_factory=list)  # By street.

    def prepare(self, device: torch.device) -> None:
        self.album.fill()
        encode = WordEncoder(device)
        for seed in track(range(self.album.streets), "Encoding prompts"):
            rng = np.random.default_rng([seed, 8])
            words = encode([write_prompt(rng, setting_of(seed)) for _ in range(PROMPTS_PER_STREET)])
            self.prompts.append([prompt[prompt.any(-1)] for prompt in words])
        self.unprompted = encode([""])[0]
        self.rays = rig_rays(SIDES_PX[0])[None].to(device)
        gists = [resized(_views(page["rigs"]), GIST_SIDE).mean(0) for page in self.album.pages]
        self.gists = torch.stack([(gist + _mirrored(gist)) / 2 for gist in gists]).to(device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        streets = rng.integers(self.album.streets, size=GISTS_PER_STEP)
        prompts = [
            self.prompts[street][rng.integers(PROMPTS_PER_STREET)]
            if rng.random() > UNPROMPTED_SHARE
            else self.unprompted
            for street in streets
        ]
        words = pad_sequence(prompts, batch_first=True)
        words = words + WORD_NOISE * torch.randn_like(words) * words.any(-1, keepdim=True)
        rigs = [self.album.pages[street]["rigs"] for street in streets[:RIGS_PER_STEP]]
        views = resized(_views(torch.stack([rig[rng.integers(len(rig))] for rig in rigs])), SIDES_PX[0])
        views = views.to(words.device)
        views[::2] = _mirrored(views[::2])

        noisy, timesteps, weights = _diffuse(views * SKETCH_SIGNAL, rng)
        clean, gists = model(noisy, timesteps, self.rays, words)
        return {
            "views": ((clean - views).square() * weights).mean(),
            "gists": GIST_WEIGHT * F.mse_loss(gists, self.gists[streets]),
        }


@dataclass
class EnlargerRecipe:
    network: Enlarger
    album: Album
    learning_rate: float = 2e-3

    def prepare(self, device: torch.device) -> None:
        self.album.fill()
        self.rays = [rig_rays(side) for side in SIDES_PX[1:]]

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device = next(model.parameters()).device
        doublings = rng.choice(len(self.rays), CROPS_PER_STEP, p=(0.4, 0.35, 0.25))
        crops = [self._crop(doubling, rng) for doubling in doublings]
        views, rays = (torch.cat(parts).to(device) for parts in zip(*crops, strict=True))

        small = resized(views, CROP_PX // 2)
        softening, grain = views.new_tensor(rng.random((2, len(views), 1, 1, 1, 1)) ** 2)
        small = small.lerp(resized(resized(small, CROP_PX // 4), CROP_PX // 2), MOST_SOFTENING * softening)
        blurred = resized(small + MOST_GRAIN * grain * torch.randn_like(small), CROP_PX)
        detail = (views - blurred) * DETAIL_SIGNAL
        noisy, timesteps, weights = _diffuse(detail, rng)
        clean = model(noisy, timesteps, rays, blurred, torch.from_numpy(doublings).to(device))
        return {"detail": ((clean - detail).square() * weights).mean()}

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
