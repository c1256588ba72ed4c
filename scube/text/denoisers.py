"""The built-in model's two networks: one draws small views from words, and one doubles their size.

Both estimate the clean picture, and not the noise: streets are smooth, and noise is hard to echo.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from einops import einsum
from jaxtyping import Float, Int64
from torch import Tensor, nn

from scube.nn.diffusion import TimeGain, signal_and_noise
from scube.nn.network import Network
from scube.text.rig import LAYERS
from scube.text.unet import UNet
from scube.text.words import WORD_CHANNELS, Words

Views = Float[Tensor, "rig view row column layer"]
Rays = Float[Tensor, "#rig view row column 3"]

# Standardised colours spread about 1. The other layers spread less, so that they guide and do not lead.
MEANS = (0.45, 0.45, 0.45, 0.35, 0.25, 0.25, 0.2, 0.2)
SPREADS = (0.25, 0.25, 0.25, 0.35, 0.7, 0.7, 0.7, 0.7)
# Standardised views are diffused at this size. Small, it spends more of the schedule on their layout.
SKETCH_SIGNAL = 0.3
DETAIL_SIGNAL = 3.0  # What a doubling adds is faint.
TAGS = 21  # What training knows of a street: its kind, hour, weather, season and trees.
READING_HEADS, READING_CHANNELS = 16, 16


def standardised(layers: Float[Tensor, "*pixel layer"]) -> Float[Tensor, "*pixel layer"]:
    return (layers - layers.new_tensor(MEANS)) / layers.new_tensor(SPREADS)


def colors(views: Float[Tensor, "*pixel layer"]) -> Float[Tensor, "*pixel 3"]:
    """sRGB from 0 to 1."""
    return (views[..., :3] * SPREADS[0] + MEANS[0]).clamp(0, 1)


def resized(views: Views, side: int) -> Views:
    mode = "bicubic" if side > views.shape[2] else "area"
    planes = F.interpolate(views.flatten(0, 1).permute(0, 3, 1, 2), (side, side), mode=mode)
    return planes.permute(0, 2, 3, 1).unflatten(0, views.shape[:2])


@dataclass(frozen=True)
class SketcherConfig:
    channels: tuple[int, ...] = (64, 112, 192)
    local_blocks: int = 2
    cross_view_blocks: int = 4
    condition: int = 96
    steps: int = 24
    guidance: float = 3.0


@dataclass(frozen=True)
class EnlargerConfig:
    channels: tuple[int, ...] = (48, 96)
    local_blocks: int = 3
    condition: int = 32
    steps: tuple[int, ...] = (10, 8, 6)  # For each doubling.


class Reader(nn.Module):
    """Sums a prompt up. Each head learns which of its phrases to heed."""

    def __init__(self, condition: int) -> None:
        super().__init__()
        self.heed = nn.Linear(WORD_CHANNELS, READING_HEADS)
        self.meaning = nn.Linear(WORD_CHANNELS, READING_HEADS * READING_CHANNELS)
        self.summary = nn.Linear(READING_HEADS * READING_CHANNELS, condition)

    def forward(self, words: Words) -> Float[Tensor, "prompt condition"]:
        shares = self.heed(words).masked_fill(~words.any(-1, keepdim=True), -torch.inf).softmax(dim=1)
        meanings = self.meaning(words).unflatten(-1, (READING_HEADS, -1))
        heard = einsum(
            shares, meanings, "prompt phrase head, prompt phrase head channel -> prompt head channel"
        )
        return self.summary(heard.flatten(1))


class Sketcher(Network):
    """Denoises all the rig's views together, at the smallest size."""

    name = "text_sketcher"
    config_type = SketcherConfig

    def __init__(self, config: SketcherConfig) -> None:
        super().__init__(config)
        width = config.condition
        self.read = Reader(width)
        self.tag = nn.Linear(width, TAGS)
        self.time = TimeGain(width)
        self.mix = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width))
        self.unet = UNet(
            LAYERS, LAYERS, width, config.channels, config.local_blocks, config.cross_view_blocks
        )

    def forward(
        self, noisy: Views, timesteps: Int64[Tensor, " rig"], rays: Rays, words: Words, shallow: bool = False
    ) -> tuple[Views, Float[Tensor, "prompt tag"]]:
        """The standardised clean views, and a guess at each prompt's tags, on which the views do not depend.

        Guesses cost next to nothing, so training teaches the reader with many more prompts than rigs.
        """
        summary = self.read(words)
        condition = self.mix(torch.cat([summary[: len(noisy)], self.time(timesteps) - 1], dim=-1))
        signal, noise = signal_and_noise(timesteps)
        spread = torch.hypot(signal * SKETCH_SIGNAL, noise)[:, None, None, None, None]
        return self.unet(noisy / spread, rays, condition, shallow), self.tag(summary).float()


class Enlarger(Network):
    """Denoises the detail that bicubic doubling lacks. One network serves every size."""

    name = "text_enlarger"
    config_type = EnlargerConfig

    def __init__(self, config: EnlargerConfig) -> None:
        super().__init__(config)
        self.time = TimeGain(config.condition)
        self.size = nn.Embedding(len(config.steps), config.condition)
        self.mix = nn.Sequential(nn.SiLU(), nn.Linear(config.condition, config.condition))
        self.unet = UNet(2 * LAYERS, LAYERS, config.condition, config.channels, config.local_blocks, 0)

    def forward(
        self,
        noisy: Views,
        timesteps: Int64[Tensor, " rig"],
        rays: Rays,
        blurred: Views,
        doubling: Int64[Tensor, " rig"],
    ) -> Views:
        """The clean detail, at the size at which it is diffused."""
        condition = self.mix(self.time(timesteps) - 1 + self.size(doubling))
        return self.unet(torch.cat([noisy, blurred], dim=-1), rays, condition)
