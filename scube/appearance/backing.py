"""The midground's backing: soft Gaussians that carry the background on behind what stands in front of it.

Without them, a step to the side shows bright sky through every gap that opens behind a car or a trunk.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from scube.appearance.layers import Layers
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.scene import MIDGROUND_RANGE_M
from scube.nn.images import blur, dilate, fill, resize

BLOCKS_ACROSS = 96
REACH_BLOCKS = 6  # How far behind a thing the background is carried.
SETBACK = 1.08  # Times the background's depth, so that the backing never covers it.
BACKGROUND_FROM = 0.8  # Of the farthest depth around: anything nearer is in front, and lends no colour.
SIGMA_BLOCKS = 0.7
LOWEST_M = -2.6  # From the camera. Under the ground, the panorama's ground colour does this job.


def back_gaps(photo: Layers, evidence: ViewEvidence) -> Gaussians:
    rows = max(2, round(BLOCKS_ACROSS * photo.camera.height / photo.camera.width))
    camera = photo.camera.resized(BLOCKS_ACROSS, rows)

    def blocks(pixels: Tensor) -> Tensor:
        return resize(pixels, rows, BLOCKS_ACROSS)

    solid, depth_m = blocks(photo.opacity), 1 / blocks(1 / evidence.depth_m)
    farthest_m = dilate(depth_m * (solid > 0.7), REACH_BLOCKS).clamp(min=1)
    colors = fill(blocks(photo.front), ((depth_m > BACKGROUND_FROM * farthest_m) & (solid > 0.9)).float())
    behind_m = (SETBACK * blur(farthest_m, 1).maximum(depth_m)).minimum(
        MIDGROUND_RANGE_M / camera.local_rays().norm(dim=-1)
    )
    means_m = camera.unproject(behind_m)
    standing = blocks((evidence.owned & (evidence.labels > Label.TERRAIN)).float()) > 0.3
    kept = standing & (dilate(1 - solid, 1) < 0.1) & (means_m[..., 2] - camera.position[2] > LOWEST_M)

    labels = F.interpolate(evidence.labels[None, None], kept.shape, mode="nearest-exact")[0, 0][kept]
    return Gaussians(
        means_m=means_m[kept],
        scales_m=(SIGMA_BLOCKS * behind_m[kept] / camera.fx)[:, None].repeat(1, 3),
        rotations_wxyz=means_m.new_tensor([1, 0, 0, 0]).repeat(len(labels), 1),
        opacities=torch.full_like(behind_m[kept], 0.9),
        colors=colors[kept],
        labels=labels,
        seen=torch.zeros_like(labels, dtype=torch.bool),
        midground=torch.ones_like(labels, dtype=torch.bool),
    )
