"""Where the appearance network starts for imagined voxels: plain Gaussians, coloured like nearby things."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int64
from scipy.spatial import KDTree
from torch import Tensor

from scube.core.camera import Camera
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.voxels import COARSE_SPAN, VoxelGrid
from scube.nn.images import blur, dilate, fill, sample
from scube.nn.plan import Plan
from scube.nn.sparse import SparseGrid

OBJECT_SIGMA = 0.55  # In voxels.
GROUND_SIGMAS = (0.75, 0.75, 0.1)
GROUND_SINK_M = 0.12  # Imagined ground lies this far under the seen one, and so never covers it.
MOST_SINKINGS = 12
HOLE_COLUMNS = 4  # Half the width of the widest hole that is patched.
ROOF_SINK_M, ROOF_SINKINGS = 0.5, 3
OPACITY = 0.95
REACH_SIGMAS = 2.8
SEE_THROUGH = 0.2  # A pixel with more sky than this hides nothing.
SAMPLE_EVERY = 3  # Of the seen Gaussians, which are far finer than the plan.
ENOUGH_EXAMPLES = 100  # Fewer of a class are as likely to be mistakes of the perception.
USUAL_TINTS = {Label.VEGETATION: (0.6, 0.78, 0.42), Label.TERRAIN: (0.9, 1.0, 0.68)}  # Of the mean colour.
LIGHT_COLUMNS = 16  # How far the seen ground lends its colour.
SHADING, SUNWARDS_M = 0.13, (-0.5, 0.8, 0)
TUFTS_PER_VOXEL = (2.0, 0.3)  # Coarse and fine.
MOST_NEIGHBOURS = 23  # Of 27. A voxel with more is deep inside a crown, where nothing shows.
NEAR_ENOUGH = 2.0  # A search that may miss the nearest by this share is seven times as fast.


def place_imagined(voxels: VoxelGrid, seen: Gaussians) -> Gaussians:
    imagined, plan = voxels[~voxels.seen], Plan(voxels.origin_m)
    if not len(imagined):
        return seen[:0]
    examples = seen[::SAMPLE_EVERY]
    examples = examples[~examples.midground]
    means_m, on_ground = imagined.centers_m, is_ground(imagined.labels)
    means_m[on_ground, 2] = _ground_heights_m(means_m[on_ground], examples[is_ground(examples.labels)], plan)
    sigmas = torch.where(on_ground[:, None], means_m.new_tensor(GROUND_SIGMAS), OBJECT_SIGMA)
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
    foliage = imagined.labels == Label.VEGETATION
    tufts, patches = _tufts(gaussians[foliage], imagined[foliage]), _patches(gaussians[on_ground], plan)
    return Gaussians.concatenate([gaussians[~foliage], tufts, patches])


def with_colors(voxels: VoxelGrid, imagined: Gaussians) -> VoxelGrid:
    """The voxels, of which each imagined one takes the colour of a Gaussian near it."""
    if not len(imagined):
        return voxels[voxels.seen]
    nearest = nearest_rows(imagined.means_m, voxels[~voxels.seen].centers_m)
    colors = voxels.colors.clone()
    colors[~voxels.seen] = (imagined.colors[nearest].clamp(0, 1) * 255).round().byte()
    return replace(voxels, colors=colors)


def nearest_rows(
    known_m: Float[Tensor, "known axis"], points_m: Float[Tensor, "point axis"]
) -> Int64[Tensor, " point"]:
    """For each point, the row of a known one that is about the nearest."""
    tree = KDTree(known_m.cpu(), balanced_tree=False, compact_nodes=False)
    return torch.from_numpy(tree.query(points_m.cpu(), eps=NEAR_ENOUGH)[1]).to(known_m.device)


def grain_at(points_m: Float[Tensor, "point 3"]) -> Float[Tensor, " point"]:
    """Noise from -1 to 1 that belongs to the place."""
    return (977 * (points_m @ points_m.new_tensor([12.9, 78.2, 37.7])).sin()).sin()


def in_front(
    points_m: Float[Tensor, "point 3"], camera: Camera, surface_m: Float[Tensor, "height width"]
) -> Bool[Tensor, " point"]:
    """Which points would cover a surface that a camera sees at these depths."""
    pixels, depth_m = camera.project(points_m)
    return camera.contains(pixels, depth_m) & (depth_m < sample(surface_m, pixels))


def out_of_sight(gaussians: Gaussians, cameras: Sequence[Camera], evidence: Evidence) -> Gaussians:
    """Without those that would show in a photo. Roofs are lowered first, or they would be full of holes."""
    sinkings_m = F.pad(-ROOF_SINK_M * (gaussians.labels == Label.BUILDING)[:, None], (2, 0))
    return retreated(gaussians, sinkings_m, ROOF_SINKINGS, cameras, evidence)


def retreated(
    gaussians: Gaussians,
    steps_m: Float[Tensor, "gaussian 3"],
    most_steps: int,
    cameras: Sequence[Camera],
    evidence: Evidence,
) -> Gaussians:
    """Each takes its step until it shows in no photo. Those that still do are dropped."""
    kept = []
    for _ in range(most_steps + 1):
        covering = _covers_photos(gaussians, cameras, evidence)
        kept.append(gaussians[~covering])
        moving = covering & steps_m.any(1)
        gaussians, steps_m = gaussians[moving], steps_m[moving]
        gaussians = replace(gaussians, means_m=gaussians.means_m + steps_m)
    return Gaussians.concatenate(kept)


def _covers_photos(
    gaussians: Gaussians, cameras: Sequence[Camera], evidence: Evidence
) -> Bool[Tensor, " gaussian"]:
    """Which Gaussians would show in a photo. The imagined ground lies under the seen one, and never does."""
    covers = torch.zeros_like(gaussians.seen)
    for camera, maps in zip(cameras, evidence, strict=True):
        covers |= _covers_photo(gaussians, camera, maps)
    return covers & ~(is_ground(gaussians.labels) & ~gaussians.midground)


def with_ground_hidden(gaussians: Gaussians, cameras: Sequence[Camera], evidence: Evidence) -> Gaussians:
    """Sink the ground wherever it would cut off the feet of things that the photos place a little low."""
    means_m, rows = gaussians.means_m.clone(), is_ground(gaussians.labels).nonzero()[:, 0]
    farthest_m = [dilate(maps.depth_m, 3) for maps in evidence]
    for _ in range(MOST_SINKINGS):
        shows = torch.zeros_like(rows, dtype=torch.bool)
        for camera, surface_m in zip(cameras, farthest_m, strict=True):
            shows |= in_front(means_m[rows], camera, surface_m)
        rows = rows[shows]
        means_m[rows, 2] -= GROUND_SINK_M
    return replace(gaussians, means_m=means_m)


def _patches(ground: Gaussians, plan: Plan) -> Gaussians:
    """Copies of the ground in its small holes: where the prior had a car, or a photo a sliver of far road."""
    covered = plan.tops(ground.means_m)[1]
    closed = 1 - dilate(1 - dilate(covered, HOLE_COLUMNS), HOLE_COLUMNS)
    holes_m = plan.centres_m(closed > covered)
    patches = ground[nearest_rows(ground.means_m[:, :2], holes_m)]
    return replace(patches, means_m=torch.cat([holes_m, patches.means_m[:, 2:]], dim=1))


def _tufts(foliage: Gaussians, voxels: VoxelGrid) -> Gaussians:
    """Gaussians scattered through voxels of foliage: several in a coarse one, and one in a few fine ones."""
    generator, device = torch.Generator().manual_seed(0), foliage.means_m.device
    per_voxel = torch.where(voxels.spans == COARSE_SPAN, *TUFTS_PER_VOXEL)
    crowns, crown_rows = SparseGrid.around(voxels.indices.long() // COARSE_SPAN)
    buried = (crowns.neighbours < len(crowns)).sum(1)[crown_rows] > MOST_NEIGHBOURS
    counts = per_voxel + torch.rand(len(voxels), generator=generator).to(device)
    rows = torch.repeat_interleave(counts.long() * ~buried)
    scatter = torch.rand(len(rows), 3, generator=generator).to(device) - 0.5
    tufts = foliage[rows]
    return replace(
        tufts,
        means_m=tufts.means_m + voxels.sizes_m[rows, None] * scatter,
        scales_m=tufts.scales_m / per_voxel[rows, None].sqrt(),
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
    # Near the seen ground, of whatever class, that knows better of sun and shade.
    seen = examples[is_ground(examples.labels)]
    seen_colors, drawn = plan.draw(seen.means_m, seen.colors.clamp(max=1))
    ground = ground.lerp(
        fill(seen_colors, drawn), blur(dilate(drawn, LIGHT_COLUMNS), LIGHT_COLUMNS)[..., None]
    )
    colors[on_ground] = plan.read(ground, centers_m[on_ground])
    return colors


def _daylight(means_m: Float[Tensor, "voxel 3"], plan: Plan) -> Float[Tensor, "voxel 1"]:
    """Darker under its surroundings, and on slopes that face one way. It gives flat colours form.

    The network cannot tell where the sun is, so left to itself it lights every side alike.
    """
    heights_m = means_m[:, 2:]
    columns_m = blur(fill(*plan.draw(means_m, heights_m)), 1)
    under_m = plan.read(blur(columns_m, 4), means_m) - heights_m
    lee_m = plan.read(columns_m, means_m + means_m.new_tensor(SUNWARDS_M)) - plan.read(columns_m, means_m)
    return 1 - SHADING * ((under_m / 3).clamp(min=0).tanh() + lee_m.tanh())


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
    reach_px = REACH_SIGMAS * gaussians.scales_m.amax(1) * camera.fx / depth_m
    beyond_px = torch.maximum(-pixels, pixels - pixels.new_tensor([camera.width, camera.height])).amax(1)
    undecided = (depth_m > 0) & (beyond_px < reach_px)
    covers = torch.zeros_like(undecided)
    farthest_m, block_px = evidence.depth_m.masked_fill(evidence.sky > SEE_THROUGH, torch.inf), 1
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
