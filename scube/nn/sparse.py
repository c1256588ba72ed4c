"""Sparse voxel layers in plain torch, the same on CPU and CUDA.

Features are one row per voxel. A grid finds its voxels' neighbours once, and a convolution is then a
gather and one matrix product. Several scenes make a batch by lying side by side in one grid.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int64
from torch import Tensor, nn

Features = Float[Tensor, "voxel channel"]

_KEY_BITS = 20
_STENCIL = torch.cartesian_prod(*[torch.arange(-1, 2)] * 3)
_OCTANTS = torch.cartesian_prod(*[torch.arange(2)] * 3)


@dataclass(frozen=True, eq=False)
class SparseGrid:
    """Distinct voxels in any order, with coordinates from 0 to a million."""

    coordinates: Int64[Tensor, "voxel 3"]

    @classmethod
    def around(cls, coordinates: Int64[Tensor, "point 3"]) -> tuple["SparseGrid", Int64[Tensor, " point"]]:
        """The grid of coordinates that may repeat, and the row of each in it."""
        keys, rows = _keys(coordinates).unique(return_inverse=True)
        mask = (1 << _KEY_BITS) - 1
        return cls(torch.stack([keys >> 2 * _KEY_BITS, keys >> _KEY_BITS & mask, keys & mask], dim=1)), rows

    def __len__(self) -> int:
        return len(self.coordinates)

    @cached_property
    def neighbours(self) -> Int64[Tensor, "voxel 27"]:
        """The row of each voxel's 3x3x3 neighbours, or the number of voxels for one that is absent."""
        keys, order = _keys(self.coordinates + 1).sort()
        # Queries in sorted order walk through the keys once, which is several times faster.
        wanted = keys + _keys(_STENCIL.to(keys.device))[:, None]
        found = torch.searchsorted(keys, wanted).clamp(max=len(self) - 1)
        rows = order[found].where(keys[found] == wanted, len(self)).T
        return torch.empty_like(rows, memory_format=torch.contiguous_format).index_copy_(0, order, rows)

    @property
    def coarsening(self) -> "Subdivision":
        """This grid as the children of one with voxels twice as large."""
        parents, slots = self._parents_and_slots
        return Subdivision(parents, self, slots)

    @cached_property
    def _parents_and_slots(self) -> tuple["SparseGrid", Int64[Tensor, " voxel"]]:
        """Kept apart from their `Subdivision`, which refers back here and would keep the grid in memory."""
        parents, parent = SparseGrid.around(self.coordinates >> 1)
        x, y, z = (self.coordinates & 1).T
        return parents, 8 * parent + 4 * x + 2 * y + z

    def within(self, other: "SparseGrid", span: int) -> Bool[Tensor, " voxel"]:
        """Which voxels lie in one of another grid, whose voxels are `span` times as large."""
        return torch.isin(_keys(self.coordinates // span), _keys(other.coordinates))

    def subdivide(self, keep: Bool[Tensor, "voxel 8"]) -> "Subdivision":
        """Split each voxel in eight, and prune the children that are not kept."""
        slots = keep.flatten().nonzero()[:, 0]
        children = 2 * self.coordinates[slots >> 3] + _OCTANTS.to(keep.device)[slots & 7]
        return Subdivision(self, SparseGrid(children), slots)


@dataclass(frozen=True, eq=False)
class Subdivision:
    """Two grids, one twice as fine as the other."""

    parents: SparseGrid
    children: SparseGrid
    slots: Int64[Tensor, " child"]  # Eight times the parent's row, plus the child's octant.

    @property
    def kept(self) -> Bool[Tensor, "parent 8"]:
        return (
            self.slots.new_zeros(8 * len(self.parents), dtype=torch.bool)
            .index_fill_(0, self.slots, True)
            .view(-1, 8)
        )


class SparseConv(nn.Linear):
    """A 3x3x3 convolution that is computed only at the grid's voxels, and sees only them."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(27 * channels_in, channels_out)

    def forward(self, features: Features, grid: SparseGrid) -> Features:  # type: ignore[override]
        device = features.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else features.dtype
        return _Convolve.apply(features.to(dtype), self.weight.to(dtype), grid.neighbours) + self.bias.to(
            dtype
        )


class Downsample(nn.Linear):
    """A 2x2x2 convolution of stride 2."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(8 * channels_in, channels_out)

    def forward(self, features: Features, step: Subdivision) -> Features:  # type: ignore[override]
        octants = features.new_zeros(8 * len(step.parents), features.shape[1]).index_copy(
            0, step.slots, features
        )
        return super().forward(octants.view(-1, self.in_features))


class Upsample(nn.Linear):
    """A transposed 2x2x2 convolution of stride 2, at the children that exist."""

    def __init__(self, channels_in: int, channels_out: int) -> None:
        super().__init__(channels_in, 8 * channels_out)

    def forward(self, features: Features, step: Subdivision) -> Features:  # type: ignore[override]
        return super().forward(features).view(-1, self.out_features // 8).index_select(0, step.slots)


class SparseResidual(nn.Module):
    """A convolution and a per-voxel layer, which start as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolve = SparseConv(channels, 2 * channels)
        self.mix = nn.Linear(2 * channels, channels)
        nn.init.zeros_(self.mix.weight)

    def forward(self, features: Features, grid: SparseGrid, gain: Tensor | float = 1.0) -> Features:
        return features + self.mix(F.silu(self.convolve(features, grid) * gain))


class SparseUNet(nn.Module):
    """One resolution of a U-Net, around all the coarser ones."""

    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.after = SparseResidual(channels[0])
        self.inner = SparseUNet(channels[1:]) if channels[1:] else None
        if self.inner:
            self.down, self.up = Downsample(channels[0], channels[1]), Upsample(channels[1], channels[0])
            self.before = SparseResidual(channels[1])

    def forward(self, features: Features, grid: SparseGrid) -> Features:
        if self.inner:
            step = grid.coarsening
            coarser = self.before(self.down(features, step), step.parents)
            features = features + self.up(self.inner(coarser, step.parents), step)
        return self.after(features, grid)


class _Convolve(torch.autograd.Function):
    """Being neighbours is mutual, so the backward pass gathers too, and needs no slow scatter."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, neighbours: Tensor) -> Tensor:
        context.save_for_backward(features, weight, neighbours)
        return torch.cat(
            [_gather(features, chunk) @ weight.T for chunk in neighbours.split(_chunk_rows(features))]
        )

    @staticmethod
    def backward(context: Any, by_output: Tensor) -> tuple[Tensor, Tensor, None]:
        features, weight, neighbours = context.saved_tensors
        channels_out, channels_in = len(weight), features.shape[1]
        gathered = _gather(by_output, neighbours)
        mirrored = weight.view(channels_out, 27, channels_in).flip(1).transpose(0, 1).flatten(0, 1)
        by_weight = (gathered.T @ features).view(27, channels_out, channels_in).flip(0).transpose(0, 1)
        return gathered @ mirrored, by_weight.flatten(1), None


def _chunk_rows(features: Features) -> int:
    """How many voxels to gather for at once, which bounds the memory for a large grid."""
    return max(1, 2**24 // (27 * features.shape[1]))


def _gather(features: Features, neighbours: Int64[Tensor, "voxel 27"]) -> Tensor:
    return F.embedding(neighbours, F.pad(features, (0, 0, 0, 1))).flatten(1)


def _keys(coordinates: Int64[Tensor, "voxel 3"]) -> Int64[Tensor, " voxel"]:
    x, y, z = coordinates.T
    return (((x << _KEY_BITS) + y) << _KEY_BITS) + z
