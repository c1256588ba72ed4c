"""The `preview` appearance: Gaussians straight on the evidence, coloured by their own pixels."""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F

from scube.appearance.backing import back_gaps
from scube.appearance.layers import Layers
from scube.appearance.surfels import split_into_blocks, surface_slopes, surfel_shapes
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.rendering import Rasterizer
from scube.core.scene import MIDGROUND_RANGE_M
from scube.core.voxels import VoxelGrid, grid_contains
from scube.nn.images import sample

LEAST_OPACITY, MOST_OPACITY = 0.02, 0.9
OVERLAP = 3.0  # A pixel lies under about so many Gaussians, so each needs only part of its opacity.
STAGGER = 4e-6
SHARPENING_ROUNDS = 2
SHARPENING = 1.3  # A correction is blurred like the colours it corrects, so it is overdone a little.


def place_gaussians(
    photos: Sequence[Layers], evidence: Evidence, voxels: VoxelGrid, rasterize: Rasterizer
) -> Gaussians:
    """Gaussians on every surface that the photos show. Those outside the grid are the midground."""
    parts = []
    for photo, maps in zip(photos, evidence, strict=True):
        parts += [
            _sharpened(_from_photo(photo, maps, voxels), photo, maps, rasterize),
            back_gaps(photo, maps),
        ]
    return Gaussians.concatenate(parts)


def _from_photo(photo: Layers, evidence: ViewEvidence, voxels: VoxelGrid) -> Gaussians:
    camera = photo.camera
    depth_m = evidence.depth_m.minimum(MIDGROUND_RANGE_M / camera.local_rays().norm(dim=-1))
    opacity = photo.opacity * evidence.owned
    blocks = split_into_blocks(photo.front, depth_m, opacity)
    rows, columns = (blocks.corners + blocks.sizes[:, None] // 2).T

    centres = blocks.centres
    rays = (
        torch.cat([centres, torch.ones_like(centres[:, :1])], -1)
        @ (camera.rotation @ camera.intrinsics.inverse()).T
    )
    # Neighbours at exactly one depth would be drawn in an order that rounding decides, and differently in
    # each viewer. A step far too small to see settles it.
    stagger = 1 + STAGGER * (rows % 8 * 8 + columns % 8)
    offsets_m = rays * (sample(depth_m, centres) * stagger)[:, None]
    slopes = surface_slopes(depth_m, evidence.labels, camera)[rows, columns]
    scales_m, rotations = surfel_shapes(camera, offsets_m, slopes, blocks.sizes)
    labels = evidence.labels[rows, columns]
    means_m = camera.position + offsets_m
    return Gaussians(
        means_m=means_m,
        scales_m=scales_m,
        rotations_wxyz=rotations,
        opacities=(1 - (1 - opacity[rows, columns]) ** (1 / OVERLAP)).clamp(max=MOST_OPACITY),
        colors=sample(photo.front, centres),
        labels=labels.masked_fill(
            labels == Label.SKY, Label.VEGETATION
        ),  # What is mostly sky is mostly twigs.
        seen=torch.ones_like(labels, dtype=torch.bool),
        midground=~grid_contains(voxels.origin_m, means_m),
    )


def _sharpened(
    gaussians: Gaussians, photo: Layers, evidence: ViewEvidence, rasterize: Rasterizer
) -> Gaussians:
    """Correct the colours by what a render lacks against the photo.

    Gaussians overlap, so a render is softer than the photo, and on a slope each shows mostly beside its
    centre, past the edge of its nearer neighbour. Drawing their own pixel coordinates as colours tells where.
    """
    camera = photo.camera
    centres, _ = camera.project(gaussians.means_m)
    coordinates = rasterize(replace(gaussians, colors=F.pad(centres, (0, 1))), camera)
    alpha = coordinates.alpha[..., None]
    own_coordinates = camera.local_rays() @ camera.intrinsics[:2].T
    shift = (alpha * own_coordinates - coordinates.color[..., :2]) / alpha.clamp(min=0.5)
    shows_at = centres + sample(shift, centres)

    weights = (photo.opacity * evidence.owned)[..., None]
    for _ in range(SHARPENING_ROUNDS):
        drawn = rasterize(gaussians, camera)
        alpha = drawn.alpha[..., None]
        # Against the sky, it is opacity that is corrected. Colour would do it by painting outlines white.
        lacks = [
            (alpha * photo.front - drawn.color) * weights,
            (photo.opacity[..., None] - alpha) * evidence.owned[..., None],
        ]
        lack = SHARPENING * sample(torch.cat(lacks, dim=-1), shows_at)
        gaussians = replace(
            gaussians,
            colors=(gaussians.colors + lack[:, :3]).clamp(min=0),
            opacities=(gaussians.opacities + lack[:, 3]).clamp(LEAST_OPACITY, MOST_OPACITY),
        )
    return gaussians
