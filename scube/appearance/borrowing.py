"""Detail for imagined things, borrowed from seen ones.

The appearance network is a regressor, and gives a hidden wall or crown the mean of all the colours that it
might have. So walls take their windows from the nearest seen wall, and crowns their leaves from seen foliage.
Roofs, which no photo from the street shows, are set apart from the walls and lit as pitches.
"""

from dataclasses import replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.appearance.facades import cut_swatches, square_to
from scube.appearance.imagined import grain_at, nearest_rows
from scube.appearance.specks import sky_among_leaves
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.voxels import COARSE_VOXEL_M
from scube.nn.images import blur, dilate, fill
from scube.nn.plan import Plan

WALL_SHARE, LEAF_SHARE = 0.8, 0.7  # Of the colour. The rest stays the network's, which knows of shade.
# A roof lies within this of its column's top and, where that is steep, of the mean top around.
ROOF_HEIGHT_M, EAVES_COLUMNS, STEEP = 1.0, 6, 1.0
ROOF_TINT, ROOF_SHARE = (0.98, 0.88, 0.86), 0.75  # Between slate and tile, at the houses' own brightness.
PITCH_CONTRAST, ROOF_GRAIN = 0.16, 0.08
GRASS_GRAIN, PAVING_GRAIN, PATCH_COLUMNS, SHADE = 0.2, 0.06, 3, 0.3
LEAF_SCATTER_M = 1.5  # Round the nearest seen leaf, or a whole crown would take that one's colour.
LEAST_LEAVES, MOST_LEAVES = 100, 5000


def with_borrowed_detail(imagined: Gaussians, seen: Gaussians, plan: Plan) -> Gaussians:
    colors, near = imagined.colors.clone(), seen.labels.masked_fill(seen.midground, Label.SKY)
    houses, crowns = imagined.labels == Label.BUILDING, imagined.labels == Label.VEGETATION
    if houses.any():
        colors[houses] = _house_colors(imagined[houses], seen[near == Label.BUILDING], plan)
        # A bright floor would show through every chink in a roof.
        floors, built = is_ground(imagined.labels), plan.tops(imagined.means_m[houses])[1]
        indoors = plan.read(1 - dilate(1 - dilate(built, 3), 4), imagined.means_m[floors])[:, None]
        colors[floors] = colors[floors].lerp(colors[houses].mean(0), indoors)
    if crowns.any():
        colors[crowns] = _leaf_colors(imagined[crowns], seen[near == Label.VEGETATION])
    ground = is_ground(imagined.labels)
    colors[ground] *= _ground_light(imagined[ground], imagined.means_m[houses | crowns], plan)[:, None]
    return replace(imagined, colors=colors)


def _ground_light(
    ground: Gaussians, standing_m: Float[Tensor, "point 3"], plan: Plan
) -> Float[Tensor, " gaussian"]:
    """Mottled, most of all on grass, and dimmer under crowns and beside walls."""
    cover = blur(blur(dilate(plan.tops(standing_m)[1], 1), 3), 1)
    grain = grain_at(ground.means_m)
    patches = PATCH_COLUMNS * blur(plan.draw(ground.means_m, grain[:, None])[0][..., 0], PATCH_COLUMNS)
    contrast = torch.where(ground.labels == Label.TERRAIN, GRASS_GRAIN, PAVING_GRAIN)
    mottling = contrast * (grain + plan.read(patches, ground.means_m))
    return (1 + mottling) * (1 - SHADE * plan.read(cover, ground.means_m))


def _house_colors(houses: Gaussians, walls: Gaussians, plan: Plan) -> Float[Tensor, "gaussian 3"]:
    colors, along = houses.colors.clone(), houses.colors.new_tensor([1, 0])
    if swatches := cut_swatches(walls):
        corners_m, along = torch.stack([swatch.corner_m for swatch in swatches]), swatches[0].along
        nearest = torch.cdist(houses.means_m[:, :2], corners_m[:, :2]).argmin(1)
        for index, swatch in enumerate(swatches):
            rows = nearest == index
            colors[rows] = colors[rows].lerp(swatch.read(houses.means_m[rows]), WALL_SHARE)
    on_roof, light = _roofs(houses.means_m, along, plan)
    tiles = houses.colors.lerp(houses.colors.mean() * colors.new_tensor(ROOF_TINT), ROOF_SHARE)
    return (tiles * light[:, None]).where(on_roof[:, None], colors)


def _roofs(
    means_m: Float[Tensor, "gaussian 3"], along: Float[Tensor, "2"], plan: Plan
) -> tuple[Bool[Tensor, " gaussian"], Float[Tensor, " gaussian"]]:
    """Which points of houses lie on roofs, and their light: that of pitches along a wall, or across it."""
    tops_m = fill(*plan.tops(means_m))
    broad_m = blur(blur(tops_m, EAVES_COLUMNS), 2)
    slopes, broad_slopes = (
        torch.stack(torch.gradient(heights_m, spacing=COARSE_VOXEL_M)[::-1], dim=-1)
        for heights_m in (blur(tops_m, 1), broad_m)
    )
    eaves_m = tops_m.maximum(broad_m.where(slopes.norm(dim=-1) > STEEP, -torch.inf)) - ROOF_HEIGHT_M
    lengthwise, crosswise = (plan.read(broad_slopes @ axis, means_m) for axis in (along, square_to(along)))
    pitch = torch.where(lengthwise.abs() > 2 * crosswise.abs(), lengthwise.sign() / 3, crosswise.sign())
    light = 1 + PITCH_CONTRAST * pitch + ROOF_GRAIN * grain_at(means_m)
    return means_m[:, 2] > plan.read(eaves_m, means_m), light


def _leaf_colors(crowns: Gaussians, leaves: Gaussians) -> Float[Tensor, "gaussian 3"]:
    leaves = leaves[:: len(leaves) // MOST_LEAVES + 1]
    leaves = leaves[~sky_among_leaves(leaves.colors, leaves.labels)]
    if len(leaves) < LEAST_LEAVES:
        return crowns.colors
    scatter = torch.randn(len(crowns), 3, generator=torch.Generator().manual_seed(0)).to(crowns.means_m)
    around_m = leaves.means_m[nearest_rows(leaves.means_m, crowns.means_m)] + LEAF_SCATTER_M * scatter
    return crowns.colors.lerp(leaves.colors[nearest_rows(leaves.means_m, around_m)].clamp(0, 1), LEAF_SHARE)
