"""Attention within and across views, and the U-Net that has it at its lowest level."""

from collections.abc import Sequence
from itertools import pairwise

import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float, Int64
from torch import Tensor, nn

from scube.perception.decoder import Residual

Maps = Float[Tensor, "view channel row column"]
Partners = Int64[Tensor, "view partner"]  # The views that each one attends to.

HEAD_CHANNELS = 32


def zeroed(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    """The layer, made to start by adding nothing."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Attention(nn.Module):
    """Each window's tokens attend to those of the same window in some views."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.project = nn.Linear(channels, 3 * channels)
        self.merge = zeroed(nn.Linear(channels, channels))

    def forward(
        self, tokens: Float[Tensor, "view window token channel"], partners: Partners | None = None
    ) -> Float[Tensor, "view window token channel"]:
        queries, *sources = self.project(self.norm(tokens)).chunk(3, dim=-1)
        if partners is not None:
            pattern = "view partner window token channel -> view window (partner token) channel"
            sources = [rearrange(source[partners], pattern) for source in sources]
        pattern = "view window token (head channel) -> (view window) head token channel"
        answers = F.scaled_dot_product_attention(
            *(rearrange(part, pattern, channel=HEAD_CHANNELS) for part in (queries, *sources))
        )
        pattern = "(view window) head token channel -> view window token (head channel)"
        return tokens + self.merge(rearrange(answers, pattern, view=len(tokens)))


class CrossViewBlock(nn.Module):
    """Self-attention, attention to the partners and an MLP, in `splits` by `splits` windows."""

    def __init__(self, channels: int, splits: int = 1, shifted: bool = False) -> None:
        super().__init__()
        self.splits, self.shifted = splits, shifted
        self.within, self.across = Attention(channels), Attention(channels)
        self.mlp = nn.Sequential(
            nn.LayerNorm(channels),
            nn.Linear(channels, 2 * channels),
            nn.ReLU(),
            zeroed(nn.Linear(2 * channels, channels)),
        )

    def forward(self, maps: Maps, partners: Partners) -> Maps:
        rows, columns = (side // self.splits for side in maps.shape[2:])
        shift = (rows // 2, columns // 2) if self.shifted else (0, 0)
        sizes = {"down": self.splits, "row": rows, "column": columns}
        whole, windows = "view (down row) (across column) channel", "view (down across) (row column) channel"
        tokens = rearrange(maps.permute(0, 2, 3, 1).roll(shift, (1, 2)), f"{whole} -> {windows}", **sizes)
        tokens = self.across(self.within(tokens), partners)
        merged = rearrange(tokens + self.mlp(tokens), f"{windows} -> {whole}", **sizes)
        return merged.roll((-shift[0], -shift[1]), (1, 2)).permute(0, 3, 1, 2)


class CrossViewUNet(nn.Module):
    """Each level halves the resolution. Input and output have the first level's channels."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        steps = list(pairwise(channels))
        self.downs = nn.ModuleList(
            nn.Sequential(nn.Conv2d(fine, coarse, 3, stride=2, padding=1), Residual(coarse))
            for fine, coarse in steps
        )
        self.attention = CrossViewBlock(channels[-1])
        self.narrows = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in reversed(steps))
        self.ups = nn.ModuleList(Residual(fine) for fine, _ in reversed(steps))

    def forward(self, maps: Maps, partners: Partners) -> Maps:
        skips = []
        for down in self.downs:
            skips.append(maps)
            maps = down(maps)
        maps = self.attention(maps, partners)
        for narrow, up, skip in zip(self.narrows, self.ups, reversed(skips), strict=True):
            maps = up(skip + F.interpolate(narrow(maps), skip.shape[2:], mode="bilinear"))
        return maps
