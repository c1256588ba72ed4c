"""A U-Net over several views. Convolutions see one view, and attention at the lowest level sees them all."""

import itertools
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float
from torch import Tensor, nn

PATCH_PX = 2
HEAD_CHANNELS = 32
RAY_FREQUENCIES = (1, 3, 9)
RAY_CHANNELS = 6 * len(RAY_FREQUENCIES)

Features = Float[Tensor, "rig view row column channel"]
Condition = Float[Tensor, "rig condition"]


class Modulation(nn.Linear):
    """Normalises each pixel alone, so that crops and whole views behave alike, then scales and shifts it."""

    def __init__(self, condition: int, channels: int) -> None:
        super().__init__(condition, 2 * channels)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, features: Features, condition: Condition) -> Features:  # type: ignore[override]
        scale, shift = super().forward(condition)[:, None, None, None].chunk(2, dim=-1)
        return torch.addcmul(shift, F.layer_norm(features, features.shape[-1:]), 1 + scale)


class Convolution(nn.Conv2d):
    def forward(self, features: Features) -> Features:
        planes = super().forward(features.flatten(0, 1).permute(0, 3, 1, 2))
        return planes.permute(0, 2, 3, 1).unflatten(0, features.shape[:2])


class LocalBlock(nn.Module):
    def __init__(self, condition: int, channels: int) -> None:
        super().__init__()
        self.modulate = Modulation(condition, channels)
        self.first, self.second = (Convolution(channels, channels, 3, padding=1) for _ in range(2))
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Features, condition: Condition) -> Features:
        return features + self.second(F.silu(self.first(self.modulate(features, condition))))


class CrossViewBlock(nn.Module):
    def __init__(self, condition: int, channels: int) -> None:
        super().__init__()
        self.modulate_attention, self.modulate_mlp = (Modulation(condition, channels) for _ in range(2))
        self.split, self.merge = nn.Linear(channels, 3 * channels), nn.Linear(channels, channels)
        self.widen, self.narrow = nn.Linear(channels, 3 * channels), nn.Linear(3 * channels, channels)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, features: Features, condition: Condition) -> Features:
        queries, keys, values = rearrange(
            self.split(self.modulate_attention(features, condition)),
            "rig view row column (role head channel) -> role rig head (view row column) channel",
            role=3,
            channel=HEAD_CHANNELS,
        )
        attended = F.scaled_dot_product_attention(queries, keys, values)
        features = features + self.merge(attended.transpose(1, 2).reshape(features.shape))
        return features + self.narrow(F.silu(self.widen(self.modulate_mlp(features, condition))))


class UNet(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, condition: int, channels: Sequence[int], local: int, cross_view: int
    ) -> None:
        """The lowest level has `local` convolutional blocks and `cross_view` attending ones."""
        super().__init__()
        widths = list(itertools.pairwise(channels))
        self.stem = nn.Linear(inputs * PATCH_PX**2, channels[0])
        self.from_rays = nn.ModuleList(nn.Linear(RAY_CHANNELS, width) for width in channels)
        self.down = nn.ModuleList(LocalBlock(condition, width) for width, _ in widths)
        self.shrink = nn.ModuleList(nn.Linear(4 * width, lower) for width, lower in widths)
        self.lowest = nn.ModuleList(LocalBlock(condition, channels[-1]) for _ in range(local))
        for _ in range(cross_view):
            self.lowest.insert(local // 2, CrossViewBlock(condition, channels[-1]))
        self.grow = nn.ModuleList(nn.Linear(lower, 4 * width) for width, lower in widths)
        self.up = nn.ModuleList(LocalBlock(condition, width) for width, _ in widths)
        self.head = Convolution(channels[0], outputs * PATCH_PX**2, 3, padding=1)
        nn.init.zeros_(self.head.weight)

    def forward(
        self,
        pictures: Features,
        rays: Float[Tensor, "#rig view row column 3"],
        condition: Condition,
        shallow: bool = False,
    ) -> Features:
        """`shallow` leaves out most of the lowest level."""
        features, skips = self.stem(_fold(pictures, PATCH_PX)), []
        for level, from_rays in enumerate(self.from_rays):
            stride = PATCH_PX << level
            features = features + from_rays(_waves(rays[:, :, stride // 2 :: stride, stride // 2 :: stride]))
            if level < len(self.down):
                skips.append(self.down[level](features, condition))
                features = self.shrink[level](_fold(skips[-1], 2))
        for block in self.lowest[1 : len(self.lowest) // 2] if shallow else self.lowest:
            features = block(features, condition)
        for grow, block in zip(reversed(self.grow), reversed(self.up), strict=True):
            features = block(skips.pop() + _unfold(grow(features), 2), condition)
        return _unfold(self.head(features), PATCH_PX).float()


def _waves(rays: Float[Tensor, "*pixel 3"]) -> Float[Tensor, "*pixel wave"]:
    phases = torch.cat([rays * frequency for frequency in RAY_FREQUENCIES], dim=-1)
    return torch.cat([phases.sin(), phases.cos()], dim=-1)


def _fold(features: Features, side: int) -> Features:
    return rearrange(features, "rig view (row y) (column x) c -> rig view row column (y x c)", y=side, x=side)


def _unfold(features: Features, side: int) -> Features:
    return rearrange(features, "rig view row column (y x c) -> rig view (row y) (column x) c", y=side, x=side)
