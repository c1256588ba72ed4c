"""Scores of one picture, depth map or point cloud against the truth."""

import math

from jaxtyping import Bool, Float
from scipy.spatial import KDTree
from torch import Tensor

from scube.nn.similarity import SSIM_MARGIN, Picture, structural_similarity

Mask = Bool[Tensor, "height width"]

DEPTH_RANGE_M = (1.0, 80.0)
CHAMFER_POINTS = 20_000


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


def chamfer(ours: Float[Tensor, "our 3"], theirs: Float[Tensor, "their 3"]) -> float:
    """The mean distance to the other set's nearest point, over a sample of each set and both directions."""
    if not len(ours) or not len(theirs):
        return math.nan
    pairs = (ours, theirs), (theirs, ours)
    return sum(float(KDTree(b).query(a[:: len(a) // CHAMFER_POINTS + 1])[0].mean()) for a, b in pairs) / 2
