"""The inner loop of the plane sweep: the cosine between a cell's features and those it lands on elsewhere.

Warping features with torch stores a vector for every cell and plane. On a CPU, a Numba kernel that
stores only the cosine is several times faster. The torch version serves GPUs, and tests compare the two.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int32
from torch import Tensor

Features = Float[Tensor, "zoom row column channel"]

PLAIN_FEATURE = 0.05  # Added to squared lengths, so that plain surfaces match nothing instead of anything.
PLANES_AT_ONCE = 16
NEGLIGIBLE = 0.1  # Of the mean gradient. Most planes are far from any peak, and are passed over.

_kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class Landings:
    """Where each cell of one view lands in another, for each plane."""

    x: Float[Tensor, "row column plane"]  # In cells, from the first one's centre to short of the last's.
    y: Float[Tensor, "row column plane"]
    zoom: Int32[Tensor, "row column plane"]  # How many levels larger it looks there; negative for smaller.
    seen: Bool[Tensor, "row column plane"]


def correlate(ours: Features, theirs: Features, landings: Landings) -> Float[Tensor, "row column plane"]:
    """Cosines, and 0 where nothing is seen. Whichever view shows a point larger gives its shrunk level."""
    if ours.is_cuda:
        return correlate_in_torch(ours, theirs, landings)
    return _Correlate.apply(_unit(ours).contiguous(), theirs.contiguous(), landings)


def correlate_in_torch(
    ours: Features, theirs: Features, landings: Landings
) -> Float[Tensor, "row column plane"]:
    ours, cosines = _unit(ours), []
    rows, columns = (torch.arange(side, device=ours.device) for side in ours.shape[1:3])
    chunks = (part.split(PLANES_AT_ONCE, dim=-1) for part in (landings.x, landings.y, landings.zoom))
    for x, y, zoom in zip(*chunks, strict=True):
        level, top, left = zoom.clamp(min=0), y.int(), x.int()
        upper, lower = (
            theirs[level, row, left].lerp(theirs[level, row, left + 1], x.frac()[..., None])
            for row in (top, top + 1)
        )
        own = ours[level - zoom, rows[:, None, None], columns[:, None]]
        cosines.append((own * _unit(upper.lerp(lower, y.frac()[..., None]))).sum(-1))
    return torch.cat(cosines, dim=-1) * landings.seen


def _unit(features: Tensor) -> Tensor:
    return features * (features.square().sum(-1, keepdim=True) + PLAIN_FEATURE).rsqrt()


class _Correlate(torch.autograd.Function):
    """Features are normalised after they are interpolated, which lets a peak lie between two cells."""

    @staticmethod
    def forward(context: Any, ours: Tensor, theirs: Tensor, landings: Landings) -> Tensor:
        cosines, shortenings = torch.zeros_like(landings.x), torch.empty_like(landings.x)
        tensors = (ours, theirs, landings.x, landings.y, landings.zoom, landings.seen, cosines, shortenings)
        _forward(_width(ours), *(tensor.detach().numpy() for tensor in tensors))
        context.save_for_backward(*tensors)
        return cosines

    @staticmethod
    def backward(context: Any, by_cosines: Tensor) -> tuple[Tensor, Tensor, None]:
        by_ours, by_theirs = map(torch.zeros_like, context.saved_tensors[:2])
        by_cosines = F.hardshrink(by_cosines, NEGLIGIBLE * float(by_cosines.abs().mean())).contiguous()
        tensors = (*context.saved_tensors, by_cosines, by_ours, by_theirs)
        _backward(_width(by_ours), *(tensor.detach().numpy() for tensor in tensors))
        return by_ours, by_theirs, None


def _width(features: Tensor) -> tuple[int, ...]:
    """The number of channels as a tuple's length, which Numba knows when it compiles, and so unrolls."""
    return (0,) * features.shape[-1]


@_kernel
def _corners(x: float, y: float) -> tuple:
    """The cell above and left of a place, and the bilinear weights of the four around it."""
    top, left = np.uint32(y), np.uint32(x)
    down, across = y - np.float32(top), x - np.float32(left)
    both = down * across
    return top, left, (np.float32(1) - down - across + both, across - both, down - both, both)


@_kernel
def _forward(
    width: tuple,
    ours: np.ndarray,
    theirs: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    zoom: np.ndarray,
    seen: np.ndarray,
    cosines: np.ndarray,
    shortenings: np.ndarray,
) -> None:
    for row, column, plane in np.ndindex(x.shape):
        at = row, column, plane
        if seen[at]:
            top, left, (a, b, c, d) = _corners(x[at], y[at])
            levels = int(zoom[at])
            own, other = ours[max(-levels, 0), row, column], theirs[max(levels, 0)]
            product, square = np.float32(0), np.float32(PLAIN_FEATURE)
            for i in range(len(width)):
                value = a * other[top, left, i] + b * other[top, left + 1, i]
                value += c * other[top + 1, left, i] + d * other[top + 1, left + 1, i]
                product += value * own[i]
                square += value * value
            shortenings[at] = np.float32(1) / np.sqrt(square)
            cosines[at] = product * shortenings[at]


@_kernel
def _backward(
    width: tuple,
    ours: np.ndarray,
    theirs: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    zoom: np.ndarray,
    seen: np.ndarray,
    cosines: np.ndarray,
    shortenings: np.ndarray,
    by_cosines: np.ndarray,
    by_ours: np.ndarray,
    by_theirs: np.ndarray,
) -> None:
    by_value = np.empty(len(width), np.float32)
    for row, column, plane in np.ndindex(x.shape):
        at = row, column, plane
        if seen[at] and by_cosines[at] != 0:
            top, left, weights = _corners(x[at], y[at])
            a, b, c, d = weights
            levels = int(zoom[at])
            cell, level = (max(-levels, 0), row, column), max(levels, 0)
            own, by_own, other = ours[cell], by_ours[cell], theirs[level]
            by_product, along = by_cosines[at] * shortenings[at], cosines[at] * shortenings[at]
            for i in range(len(width)):
                value = a * other[top, left, i] + b * other[top, left + 1, i]
                value += c * other[top + 1, left, i] + d * other[top + 1, left + 1, i]
                by_own[i] += by_product * value
                by_value[i] = by_product * (own[i] - along * value)
            for corner in range(4):
                by_other = by_theirs[level, top + corner // 2, left + corner % 2]
                for i in range(len(width)):
                    by_other[i] += weights[corner] * by_value[i]
