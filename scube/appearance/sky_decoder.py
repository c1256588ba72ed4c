"""SCube's sky: a panorama of features, filled by view direction, and a small CNN that decodes it.

The CNN corrects a plain spreading of the seen colours, so that the sky deepens towards the zenith, pales
towards the horizon and glows round the sun as skies do. Its convolutions wrap round, so it has no seam.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.sky import panorama_directions
from scube.nn.images import fill
from scube.nn.network import Network

HEIGHT = 64  # Of the whole sphere. Photos add their own detail afterwards.
RING_REACH = 0.7  # In rings. So short that those above the photos go on in the colour of the highest seen.

Panorama = Float[Tensor, "row column 3"]
Coverage = Float[Tensor, "row column"]


@dataclass(frozen=True)
class SkyConfig:
    features: int = 32
    levels: int = 4


def spread(colors: Panorama, seen: Coverage) -> Panorama:
    """Seen colours carried on all round. A sky varies more with height, so each ring has its own mean."""
    rows = torch.arange(len(seen), device=seen.device)
    weights = (-(rows[:, None] - rows).abs() / RING_REACH).exp()[..., None]
    totals, counts = (colors * seen[..., None]).sum(1), seen.sum(1, keepdim=True)
    rings = ((weights * totals).sum(1) / (weights * counts).sum(1))[:, None]
    return (rings + fill_round(colors - rings, seen)).clamp(min=0)


def fill_round(colors: Panorama, weights: Coverage) -> Panorama:
    """`fill`, for a picture whose sides meet."""
    half = weights.shape[1] // 2
    return fill(colors.repeat(1, 2, 1).roll(half, 1), weights.repeat(1, 2).roll(half, 1))[:, half:-half]


class Band(nn.Module):
    """A convolution round the panorama, which also hears the mean of each ring."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolve, self.from_ring = nn.Conv2d(channels, channels, 3), nn.Conv2d(channels, channels, 1)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        padded = F.pad(F.pad(features, (1, 1, 0, 0), "circular"), (0, 0, 1, 1), "replicate")
        return features + self.mix(F.silu(self.convolve(padded) + self.from_ring(features.mean(3, True))))


class SkyDecoder(Network):
    name = "sky"
    config_type = SkyConfig

    def __init__(self, config: SkyConfig) -> None:
        super().__init__(config)
        width = config.features
        self.from_seen = nn.Sequential(nn.Linear(6, width), nn.SiLU(), nn.Linear(width, width))
        self.from_place = nn.Linear(5, width)
        self.down = nn.ModuleList(Band(width) for _ in range(config.levels))
        self.up = nn.ModuleList(Band(width) for _ in range(config.levels))
        self.to_colors = nn.Sequential(nn.Linear(width, 16), nn.SiLU(), nn.Linear(16, 3, bias=False))
        nn.init.zeros_(self.to_colors[2].weight)  # type: ignore[arg-type]

    def forward(self, colors: Panorama, seen: Coverage) -> Panorama:
        """The upper half of the sphere, from as much of it as was seen."""
        start = spread(colors, seen)
        level = (colors.mean(-1) * seen).sum() / seen.sum() + 0.05
        up = panorama_directions(HEIGHT)[: HEIGHT // 2, :, 2:].to(colors.device)
        features = self.from_seen(torch.cat([4 * (colors / level - 1), 2 * colors - 1], -1)) * seen[..., None]
        features = features + self.from_place(
            torch.cat([4 * (start / level - 1), 2 * up, 1 / (up + 0.3)], -1)
        )

        features, skips = features[None].movedim(-1, 1), []
        for band in self.down:
            skips.append(band(features))
            features = F.avg_pool2d(skips[-1], 2)
        for band in self.up:
            wider = F.interpolate(F.pad(features, (1, 1, 0, 0), "circular"), scale_factor=2, mode="bilinear")
            features = band(skips.pop() + wider[..., 2:-2])
        sky = start * self.to_colors(features[0].movedim(0, -1)).float().tanh().exp()
        return sky.lerp(sky.mean(1, keepdim=True), up**8)  # All headings meet overhead.
