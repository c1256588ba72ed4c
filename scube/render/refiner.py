"""SCube+: one small network that cleans a rendered frame in one step, told its depth and alpha too.

It draws no noise, and shrinks by averaging, so a picture that moves a little changes a little: no flicker.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.scene import MIDGROUND_RANGE_M
from scube.nn.network import Network

Pictures = Float[Tensor, "frame height width 3"]
Maps = Float[Tensor, "frame height width"]


@dataclass(frozen=True)
class RefinerConfig:
    channels: tuple[int, ...] = (24, 32, 48, 64, 64)  # From half the frame's size down.


def _block(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, 3, padding=1), nn.SiLU(), nn.Conv2d(channels, channels, 1)
    )


class Level(nn.Module):
    """One resolution of the U-Net, around all the coarser ones."""

    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.before = _block(channels[0])
        self.inner = Level(channels[1:]) if channels[1:] else None
        if self.inner:
            self.down, self.up = (
                nn.Conv2d(channels[0], channels[1], 1),
                nn.Conv2d(channels[1], channels[0], 1),
            )
            self.after = _block(channels[0])

    def forward(self, features: Tensor) -> Tensor:
        features = features + self.before(features)
        if self.inner:
            coarser = self.up(self.inner(self.down(F.avg_pool2d(features, 2, ceil_mode=True))))
            features = features + F.interpolate(coarser, features.shape[2:], mode="bilinear")
            features = features + self.after(features)
        return features


class Refiner(Network):
    name = "refiner"
    config_type = RefinerConfig

    def __init__(self, config: RefinerConfig) -> None:
        super().__init__(config)
        width = config.channels[0]
        self.from_frame = nn.Conv2d(6, width, 4, stride=2, padding=1)
        self.unet = Level(config.channels)
        self.to_change = nn.Conv2d(width, 4 * 3, 3, padding=1, bias=False)
        nn.init.zeros_(self.to_change.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Pictures, depth_m: Maps, alpha: Maps) -> Pictures:
        height, width = alpha.shape[1:]
        log_depth = depth_m.clamp(0.1, MIDGROUND_RANGE_M).log()[:, None]
        relief = (10 * (log_depth - F.avg_pool2d(log_depth, 3, 1, 1, count_include_pad=False))).tanh()
        planes = torch.cat([4 * images.movedim(-1, 1) - 2, log_depth - 3, relief, 2 - 2 * alpha[:, None]], 1)
        planes = F.pad(planes, (0, width % 2, 0, height % 2), "replicate")
        features = self.unet(self.from_frame(planes.contiguous(memory_format=torch.channels_last)))
        change = F.pixel_shuffle(self.to_change(features), 2)[..., :height, :width]
        return images + change.movedim(1, -1).float() / 10
