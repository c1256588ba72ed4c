"""The `preview` appearance: Gaussians straight on the evidence, coloured by their own pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Float
from torch import Tensor

from scube.appearance.backing import back_gaps, clear_sight, out_of_the_way
from scube.appearance.layers import Layers
from scube.appearance.sharpening import MOST_OPACITY, sharpen
from scube.appearance.surfels import split_into_blocks, surface_slopes, surfel_shapes
from scube.core.camera import Camera
from scube.core.capture import RIG_SPAN_M
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.rendering import Rasterizer
from scube.core.scene import MIDGROUND_RANGE_M
from scube.core.tiles import Tile, keeps
from scube.core.voxels import grid_contains
from scube.nn.images import blur, dilate, sample

OVERLAP = 3.0  # A pixel lies under about so many Gaussians, so each needs only part of its opacity.
STAGGER = 4e-6
# Surfels are narrower where they would blur an outline against the sky or, less so, fine detail.
OUTLINE_WIDTH, DETAIL_WIDTH = 0.5, 0.8
DETAIL_CONTRAST = 0.1
# A camera so far along the drive, at this share of a photo's distance from a place, knows that place better.
OVERTAKEN_FROM_M, OVERTAKEN_SHARE = 12.0, 0.15


@dataclass(frozen=True, eq=False)
class Draft:
    """The Gaussians of a tile, by the photo that they come from."""

    photos: tuple[Layers, ...]
    surfels: tuple[Gaussians, ...]
    backings: tuple[Gaussians, ...]
    imagined: Gaussians

    @property
    def cameras(self) -> list[Camera]:
        return [photo.camera for photo in self.photos]

    @property
    def gaussians(self) -> Gaussians:
        return Gaussians.concatenate([*self.surfels, *self.backings, self.imagined])

    def kept(self, tile: Tile, tiles: Sequence[Tile]) -> "Draft":
        """Without what other tiles have. What lies in any of their grids is no longer midground."""
        own, surfels, backings = len(tile.positions_m), [], []
        positions_m = torch.cat([other.positions_m for other in tiles])
        for camera, part, backing in zip(self.cameras[:own], self.surfels, self.backings, strict=False):
            part = _without_overtaken(part, camera, positions_m)
            far_m, midground = part.means_m[part.midground], part.midground.clone()
            inside = [grid_contains(other.origin_m.to(far_m.device), far_m) for other in tiles]
            midground[part.midground] = ~torch.stack(inside).any(0)
            surfels.append(replace(part, midground=midground))
            backings.append(_without_overtaken(backing, camera, positions_m))
        imagined = self.imagined[keeps(tile, tiles, self.imagined.means_m)]
        return Draft(self.photos[:own], tuple(surfels), tuple(backings), imagined)


def draft_scene(
    photos: Sequence[Layers], evidence: Evidence, origin_m: Float[Tensor, "3"], rasterize: Rasterizer
) -> Draft:
    """All that the photos show. Gaussians outside the grid are the midground."""
    surfels, backings = [], []
    sights = [clear_sight(photo.camera, maps) for photo, maps in zip(photos, evidence, strict=True)]
    for photo, maps in zip(photos, evidence, strict=True):
        surfels.append(sharpen(_surfels(photo, maps, origin_m), photo, rasterize))
        # Far along a drive, the guess of what lies behind a car may stand in the way of a later photo.
        others = [sight for other, sight in zip(photos, sights, strict=True) if _moved_on(photo, other)]
        backings.append(out_of_the_way(back_gaps(photo, maps), photo.camera, others))
    return Draft(tuple(photos), tuple(surfels), tuple(backings), surfels[0][:0])


def _without_overtaken(
    gaussians: Gaussians, camera: Camera, positions_m: Float[Tensor, "camera 3"]
) -> Gaussians:
    """Drop a photo's distant guesses about things that would stand right in front of a later camera."""
    positions_m = positions_m.to(gaussians.means_m.device) - camera.position
    later_m = positions_m[positions_m.norm(dim=1) > OVERTAKEN_FROM_M]
    if not len(later_m):
        return gaussians
    offsets_m = gaussians.means_m - camera.position
    clear = torch.cdist(offsets_m, later_m).amin(1) > OVERTAKEN_SHARE * offsets_m.norm(dim=1)
    return gaussians[clear | is_ground(gaussians.labels)]


def _moved_on(photo: Layers, other: Layers) -> bool:
    return bool((photo.camera.position - other.camera.position).norm() > RIG_SPAN_M)


def _surfels(photo: Layers, evidence: ViewEvidence, origin_m: Float[Tensor, "3"]) -> Gaussians:
    camera = photo.camera
    depth_m = evidence.depth_m.minimum(MIDGROUND_RANGE_M / camera.local_rays().norm(dim=-1))
    opacity = photo.opacity * photo.owned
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
    widths_px = blocks.sizes * _widths(photo)[rows, columns]
    scales_m, rotations = surfel_shapes(camera, offsets_m, slopes, widths_px)
    labels = evidence.labels[rows, columns]
    labels = labels.masked_fill(labels == Label.SKY, Label.VEGETATION)  # What is mostly sky is mostly twigs.
    means_m = camera.position + offsets_m
    return Gaussians(
        means_m=means_m,
        scales_m=scales_m,
        rotations_wxyz=rotations,
        opacities=(1 - (1 - opacity[rows, columns]) ** (1 / OVERLAP)).clamp(max=MOST_OPACITY),
        colors=sample(photo.front, centres),
        labels=labels,
        seen=torch.ones_like(labels, dtype=torch.bool),
        midground=~grid_contains(origin_m, means_m),
    )


def _widths(photo: Layers) -> Float[Tensor, "height width"]:
    outline = (2 * dilate(1 - photo.opacity, 1)).clamp(max=1)
    detail = ((photo.image - blur(photo.image, 1)).abs().amax(-1) / DETAIL_CONTRAST).clamp(max=1)
    return 1 - torch.maximum((1 - OUTLINE_WIDTH) * outline, (1 - DETAIL_WIDTH) * detail)
