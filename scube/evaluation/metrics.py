"""Scores of one picture or depth map against the truth."""

import math

from jaxtyping import Bool, Float
from torch import Tensor

from scube.nn.similarity import SSIM_MARGIN, Picture, structural_similarity

Mask = Bool[Tensor, "height width"]

DEPTH_RANGE_M = (1.0, 80.0)


def psnr(picture: Picture, truth: Picture, valid: Mask) -> float:
    return -10 * math.log10(max(float((picture - truth)[valid].square().mean()), 1e-10))


def ssim(picture: Picture, truth: Picture, valid: Mask) -> float:
    """Structural similarity, averaged over the windows that fit in the picture around a valid pixel."""
    inner = slice(SSIM_MARGIN, -SSIM_MARGIN)
    return float(structural_similarity(picture, truth)[valid[inner, inner]].mean())


def abs_rel(
    depth_m: Float[Tensor, "height width"], measured_m: Float[Tensor, "height width"], valid: Mask
) -> float:
    """The mean relative error of capped depth, with no rescaling. NaN where nothing was measured."""
    nearest_m, farthest_m = DEPTH_RANGE_M
    scored = valid & (measured_m >= nearest_m) & (measured_m <= farthest_m)
    return float((depth_m.clamp(max=farthest_m) / measured_m - 1)[scored].abs().mean())
