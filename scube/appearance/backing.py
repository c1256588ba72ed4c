"""The midground's backing: soft Gaussians that carry the background on behind what stands in front of it.

Without them, a step to the side shows bright sky through every gap that opens behind a car or a trunk.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.appearance.layers import Layers
from scube.core.camera import Camera
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.scene import MIDGROUND_RANGE_M
from scube.nn.images import blur, dilate, fill, resize, sample

Sight = tuple[Camera, Float[Tensor, "row column"]]

BLOCKS_ACROSS = 96
REACH_BLOCKS = 6  # How far behind a thing the background is carried.
SETBACK = 1.08  # Times the background's depth, so that the backing never covers it.
BACKGROUND_FROM = 0.8  # Of the farthest depth around: anything nearer is in front, and lends no colour.
SIGMA_BLOCKS = 0.7
RETREATS, RETREAT = 5, 1.25  # How often it may move back from another photo's view, and by what factor.
LOWEST_M = -2.6  # From the camera. Under the ground, the panorama's ground colour does this job.


def back_gaps(photo: Layers, evidence: ViewEvidence) -> Gaussians:
    camera = _block_camera(photo.camera)

    def blocks(pixels: Tensor) -> Tensor:
        return resize(pixels, camera.height, camera.width)

    solid, depth_m = blocks(photo.opacity), 1 / blocks(1 / evidence.depth_m)
    # A lorry is wider than the reach, and would be its own background.
    scenery = blocks((evidence.labels != Label.VEHICLE).float()) > 0.9
    around = fill(1 / depth_m, (scenery & (solid > 0.7)).float())
    depth_m = depth_m.maximum(1 / around.clamp(min=1 / MIDGROUND_RANGE_M))
    farthest_m = dilate(depth_m * (solid > 0.7), REACH_BLOCKS).clamp(min=1)
    background = scenery & (depth_m > BACKGROUND_FROM * farthest_m) & (solid > 0.9)
    colors = fill(blocks(photo.front), background.float())
    behind_m = (SETBACK * blur(farthest_m, 1).maximum(depth_m)).minimum(
        MIDGROUND_RANGE_M / camera.local_rays().norm(dim=-1)
    )
    means_m = camera.unproject(behind_m)
    standing = blocks((photo.valid & (evidence.labels > Label.TERRAIN)).float()) > 0.3
    # Behind a crown or a lamp that stands against the sky, a backing would be its ghost.
    against_sky = fill(solid, (background | (solid < 0.5)).float()) < 0.5
    near_sky = dilate(1 - solid, 1) >= 0.1
    kept = standing & ~against_sky & ~near_sky & (means_m[..., 2] - camera.position[2] > LOWEST_M)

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


def clear_sight(camera: Camera, evidence: ViewEvidence) -> Sight:
    """How far a photo sees past each block's surroundings, over which a Gaussian of the backing spills."""
    camera = _block_camera(camera)
    depth_m = evidence.depth_m.masked_fill(evidence.sky > 0.5, 2 * MIDGROUND_RANGE_M)
    return camera, dilate(F.adaptive_max_pool2d(depth_m[None], (camera.height, camera.width))[0], 1)


def out_of_the_way(backing: Gaussians, own: Camera, sights: Sequence[Sight]) -> Gaussians:
    """The backing, moved back along its own photo's rays wherever it would cover what others show.

    What no step back can hide, as against their sky, is dropped.
    """
    kept = []
    for _ in range(RETREATS):
        in_the_way = torch.zeros_like(backing.seen)
        for camera, clear_m in sights:
            pixels, depth_m = camera.project(backing.means_m)
            pixels[:, 1].clamp_(min=0)  # Sky at the top of a photo goes on above it.
            in_the_way |= camera.contains(pixels, depth_m) & (depth_m < sample(clear_m, pixels))
        kept.append(backing[~in_the_way])
        backing = backing[in_the_way]
        means_m = own.position + RETREAT * (backing.means_m - own.position)
        backing = replace(backing, means_m=means_m, scales_m=RETREAT * backing.scales_m)
        backing = backing[(means_m - own.position).norm(dim=1) < MIDGROUND_RANGE_M]
    return Gaussians.concatenate(kept)


def _block_camera(camera: Camera) -> Camera:
    return camera.resized(BLOCKS_ACROSS, max(2, round(BLOCKS_ACROSS * camera.height / camera.width)))
