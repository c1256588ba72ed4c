"""Scores of one picture or depth map against the truth."""

import math

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor

Picture = Float[Tensor, "height width 3"]
Mask = Bool[Tensor, "height width"]

SSIM_WINDOW, SSIM_SIGMA = 11, 1.5
DEPTH_RANGE_M = (1.0, 80.0)


def psnr(picture: Picture, truth: Picture, valid: Mask) -> float:
    return -10 * math.log10(max(float((picture - truth)[valid].square().mean()), 1e-10))


def ssim(picture: Picture, truth: Picture, valid: Mask) -> float:
    """Structural similarity, averaged over the windows that fit in the picture around a valid pixel."""
    margin = SSIM_WINDOW // 2
    window = (-((torch.arange(SSIM_WINDOW) - margin) ** 2) / (2 * SSIM_SIGMA**2)).softmax(0)
    x, y = picture.permute(2, 0, 1), truth.permute(2, 0, 1)
    moments = torch.cat([x, y, x * x, y * y, x * y])[None]
    for shape in ((SSIM_WINDOW, 1), (1, SSIM_WINDOW)):
        moments = F.conv2d(moments, window.view(shape).expand(15, 1, *shape), groups=15)
    x, y, xx, yy, xy = moments[0].split(3)
    brightness = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    structure = (2 * (xy - x * y) + 0.03**2) / (xx - x * x + yy - y * y + 0.03**2)
    return float((brightness * structure)[:, valid[margin:-margin, margin:-margin]].mean())


def abs_rel(
    depth_m: Float[Tensor, "height width"], measured_m: Float[Tensor, "height width"], valid: Mask
) -> float:
    """The mean relative error of capped depth, with no rescaling. NaN where nothing was measured."""
    nearest_m, farthest_m = DEPTH_RANGE_M
    scored = valid & (measured_m >= nearest_m) & (measured_m <= farthest_m)
    return float((depth_m.clamp(max=farthest_m) / measured_m - 1)[scored].abs().mean())
