"""Gaussians for the voxels that no photo shows, coloured from what was seen nearby."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.voxels import VoxelGrid
from scube.nn.images import blur, dilate, fill
from scube.nn.plan import Plan

OBJECT_SIGMAS = (0.55, 0.55, 0.55)  # In voxels.
GROUND_SIGMAS = (0.75, 0.75, 0.1)
GROUND_SINK_M = 0.12  # Imagined ground lies this far under the seen one, and so never covers it.
OPACITY = 0.95
REACH_SIGMAS = 2.0
SAMPLE_EVERY = 3  # Of the seen Gaussians, which are far finer than the plan.
ENOUGH_EXAMPLES = 100  # Fewer of a class are as likely to be mistakes of the perception.
USUAL_TINTS = {Label.VEGETATION: (0.6, 0.78, 0.42), Label.TERRAIN: (0.9, 1.0, 0.68)}  # Of the mean colour.
SHADING, SHADING_DEPTH_M = 0.3, 2.0


def add_imagined(
    voxels: VoxelGrid, seen: Gaussians, cameras: Sequence[Camera], evidence: Evidence
) -> tuple[VoxelGrid, Gaussians]:
    """The voxels with the imagined ones coloured, and the seen Gaussians with theirs added."""
    imagined, plan = voxels[~voxels.seen], Plan(voxels.origin_m)
    examples = seen[::SAMPLE_EVERY]
    examples = examples[~examples.midground]
    if not len(imagined) or not len(examples):
        return voxels[voxels.seen], seen

    means_m, on_ground = imagined.centers_m, is_ground(imagined.labels)
    means_m[on_ground, 2] = _ground_heights_m(means_m[on_ground], examples[is_ground(examples.labels)], plan)
    sigmas = torch.where(
        on_ground[:, None], means_m.new_tensor(GROUND_SIGMAS), means_m.new_tensor(OBJECT_SIGMAS)
    )
    gaussians = Gaussians(
        means_m=means_m,
        scales_m=sigmas * imagined.sizes_m[:, None],
        rotations_wxyz=means_m.new_tensor([1, 0, 0, 0]).repeat(len(imagined), 1),
        opacities=torch.full_like(means_m[:, 0], OPACITY),
        colors=_colors(imagined, examples, plan) * _daylight(means_m, plan),
        labels=imagined.labels,
        seen=imagined.seen,
        midground=torch.zeros_like(imagined.seen),
    )
    covers = [_covers_photo(gaussians, camera, maps) for camera, maps in zip(cameras, evidence, strict=True)]
    colored = replace(imagined, colors=(gaussians.colors.clamp(0, 1) * 255).round().byte())
    return (
        VoxelGrid.concatenate([voxels[voxels.seen], colored]),
        Gaussians.concatenate([seen, gaussians[on_ground | ~torch.stack(covers).any(0)]]),
    )


def _colors(imagined: VoxelGrid, examples: Gaussians, plan: Plan) -> Float[Tensor, "voxel 3"]:
    """From the nearest seen things of the same class or, if the photos show little of it, its usual hue."""
    centers_m, on_ground = imagined.centers_m, is_ground(imagined.labels)
    colors, mean_color = torch.empty_like(centers_m), examples.colors.clamp(max=1).mean(0)
    for label in imagined.labels.unique().tolist():
        alike, wanted = examples[examples.labels == label], imagined.labels == label
        nearest = plan.read(fill(*plan.draw(alike.means_m, alike.colors.clamp(max=1))), centers_m[wanted])
        usual = mean_color * mean_color.new_tensor(USUAL_TINTS.get(label, 1))
        colors[wanted] = usual.lerp(nearest, len(alike) / (len(alike) + ENOUGH_EXAMPLES))
    # Where the unseen ground turns from road to grass is a guess, and should not look sure.
    ground = blur(fill(*plan.draw(centers_m[on_ground], colors[on_ground])), 1)
    colors[on_ground] = plan.read(ground, centers_m[on_ground])
    return colors


def _daylight(means_m: Float[Tensor, "voxel 3"], plan: Plan) -> Float[Tensor, "voxel 1"]:
    """How much sky each voxel sees, by how far it lies under its surroundings. It gives flat colours form."""
    heights_m = means_m[:, 2:]
    tops_m = fill(*plan.draw(means_m, heights_m))
    under_m = plan.read(blur(tops_m, 2), means_m) - heights_m
    return 1 - SHADING * (under_m / SHADING_DEPTH_M).tanh()


def _ground_heights_m(
    points_m: Float[Tensor, "voxel 3"], seen: Gaussians, plan: Plan
) -> Float[Tensor, " voxel"]:
    """The imagined ground without its voxel steps, bent to meet the seen ground."""
    imagined_m = blur(fill(*plan.draw(points_m, points_m[:, 2:])), 3)
    seen_m, weights = plan.draw(seen.means_m, seen.means_m[:, 2:])
    heights_m = imagined_m + fill(seen_m - imagined_m, weights)
    return plan.read(blur(-dilate(-heights_m, 1), 1), points_m)[:, 0] - GROUND_SINK_M


def _covers_photo(gaussians: Gaussians, camera: Camera, evidence: ViewEvidence) -> Bool[Tensor, " gaussian"]:
    """Which Gaussians would show in a photo, in front of any pixel within their reach."""
    pixels, depth_m = camera.project(gaussians.means_m)
    reach_px = REACH_SIGMAS * gaussians.scales_m[:, 0] * camera.fx / depth_m
    beyond_px = torch.maximum(-pixels, pixels - pixels.new_tensor([camera.width, camera.height])).amax(1)
    undecided = (depth_m > 0) & (beyond_px < reach_px)
    covers = torch.zeros_like(undecided)
    farthest_m, block_px = evidence.depth_m.masked_fill(evidence.sky > 0.5, torch.inf), 1
    while undecided.any():
        farthest_m, block_px = F.max_pool2d(farthest_m[None], 2, ceil_mode=True)[0], 2 * block_px
        fitting = undecided & ((reach_px < 1.5 * block_px) | (farthest_m.numel() == 1))
        columns, rows = (pixels[fitting] / block_px).long().T
        around_m = F.max_pool2d(farthest_m[None], 3, 1, 1)[0]
        covers[fitting] = (
            depth_m[fitting]
            < around_m[rows.clamp(0, len(around_m) - 1), columns.clamp(0, around_m.shape[1] - 1)]
        )
        undecided &= ~fitting
    return covers
