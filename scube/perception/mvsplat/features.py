"""Matching features at quarter resolution: a CNN, and a windowed transformer that looks across views.

Both only add to a patch's own normalised pattern, so the untrained network is already a fair matcher.
Driving forward makes things grow, so each photo is also described shrunk, to be compared size for size.
"""

import math

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.perception.decoder import Residual
from scube.perception.mvsplat.layers import CrossViewBlock, Maps, Partners, zeroed

CELL_PIXELS = 4
ZOOM_LEVELS, ZOOM_STEP = 3, 1.5
WINDOW_SPLITS = 2

PATCH_PIXELS = 16
GREY_WAVES, COLOR_WAVES = 5, 2  # Along each side of a patch.
PATTERN_CHANNELS = GREY_WAVES**2 - 1 + 2 * COLOR_WAVES**2
COLOR_AXES = ((0.3, 0.0, -0.3), (-0.15, 0.3, -0.15))  # Short, because white balance differs between photos.
BLACK_LEVEL = 0.1  # Patterns are of log brightness, which exposure only shifts. This keeps noise out of it.
NOISE_LEVEL = 0.1  # The length of a plain patch's pattern.


class FeatureExtractor(nn.Module):
    def __init__(self, channels: int, transformer_channels: int, blocks: int, matching_channels: int) -> None:
        super().__init__()
        self.register_buffer("waves", _waves(), persistent=False)
        self.stem = nn.Sequential(
            nn.Conv2d(3, channels // 2, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels // 2, channels, 4, stride=2, padding=1),
        )
        self.from_patterns = nn.Conv2d(PATTERN_CHANNELS, channels, 1)
        self.cnn = nn.Sequential(Residual(channels), Residual(channels))
        self.to_tokens = nn.Conv2d(channels, transformer_channels, 4, stride=2, padding=1)
        self.transformer = nn.ModuleList(
            CrossViewBlock(transformer_channels, WINDOW_SPLITS, shifted=index % 2 == 1)
            for index in range(blocks)
        )
        self.from_tokens = zeroed(nn.Conv2d(transformer_channels, channels, 1))
        self.to_matching = zeroed(nn.Conv2d(channels, matching_channels, 1))

    def forward(
        self, images: Float[Tensor, "view 3 height width"], partners: Partners
    ) -> tuple[Maps, Float[Tensor, "view zoom row column channel"]]:
        """Features that describe each cell, and those that it is matched by at each zoom."""
        levels = [self._describe(_shrunk(images, ZOOM_STEP**level)) for level in range(ZOOM_LEVELS)]
        features = levels[0][1]
        tokens = self.to_tokens(features)
        for block in self.transformer:
            tokens = block(tokens, partners)
        context = F.interpolate(self.from_tokens(tokens), features.shape[2:], mode="bilinear")

        matching = []
        for patterns, own in levels:
            learnt = self.to_matching(own + F.interpolate(context, own.shape[2:], mode="bilinear"))
            level = learnt + F.pad(patterns, (0, 0, 0, 0, 0, learnt.shape[1] - PATTERN_CHANNELS))
            matching.append(F.interpolate(level, features.shape[2:], mode="bilinear").permute(0, 2, 3, 1))
        return features + context, torch.stack(matching, dim=1).float()

    def _describe(self, images: Float[Tensor, "view 3 height width"]) -> tuple[Maps, Maps]:
        """Each patch's pattern, and the CNN's features."""
        brightness = (images + BLACK_LEVEL).log()
        brightness = brightness - brightness.mean((2, 3), keepdim=True)
        with torch.autocast(images.device.type, enabled=False):
            padded = F.pad(brightness, [(PATCH_PIXELS - CELL_PIXELS) // 2] * 4, mode="replicate")
            patterns = F.conv2d(padded, self.get_buffer("waves"), stride=CELL_PIXELS)
            patterns = patterns * (patterns.square().sum(1, keepdim=True) + NOISE_LEVEL**2).rsqrt()
        return patterns, self.cnn(self.stem(2 * brightness) + self.from_patterns(3 * patterns))


def _shrunk(images: Tensor, factor: float) -> Tensor:
    size = [max(1, round(side / factor / CELL_PIXELS)) * CELL_PIXELS for side in images.shape[2:]]
    return F.interpolate(images, size, mode="bilinear", antialias=True)


def _waves() -> Float[Tensor, "pattern 3 row column"]:
    """Cosine waves under a soft window. The grey ones are blind to a patch's mean."""
    phase = (torch.arange(PATCH_PIXELS) + 0.5) * math.pi / PATCH_PIXELS
    lines = (torch.arange(GREY_WAVES)[:, None] * phase).cos() * phase.sin()
    waves = lines[:, None, :, None] * lines[None, :, None, :] / PATCH_PIXELS
    window, grey = waves[0, 0], waves.flatten(0, 1)[1:]
    grey = grey - window * grey.sum((1, 2), keepdim=True) / window.sum()
    color = waves[:COLOR_WAVES, :COLOR_WAVES].flatten(0, 1)
    axes = torch.tensor([(1 / 3,) * 3, *COLOR_AXES])[..., None, None]
    return torch.cat([grey[:, None] * axes[0], *(color[:, None] * axis for axis in axes[1:])])
