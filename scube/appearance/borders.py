"""Where two tiles meet. Each coloured its imagined ground from its own photos, which would leave a line."""

from collections.abc import Sequence
from dataclasses import replace

from scube.core.gaussians import Gaussians
from scube.core.labels import is_ground
from scube.core.tiles import Tile
from scube.core.voxels import grid_contains
from scube.nn.images import blur
from scube.nn.plan import Plan

BLEND_COLUMNS = 12  # To either side of a border: about 5 m.


def with_borders_blended(parts: Sequence[Gaussians], tiles: Sequence[Tile]) -> list[Gaussians]:
    """Each tile's Gaussians, with its imagined ground fading towards its neighbours' colour."""
    imagined_ground = [~part.seen & ~part.midground & is_ground(part.labels) for part in parts]
    grounds = [part[rows] for part, rows in zip(parts, imagined_ground, strict=True)]
    blended = []
    for tile, part, rows, own in zip(tiles, parts, imagined_ground, grounds, strict=True):
        plan = Plan(tile.origin_m.to(own.means_m.device))
        around = [other[grid_contains(plan.origin_m, other.means_m)] for other in grounds if other is not own]
        if around:
            others = Gaussians.concatenate(around)
            (our_sum, our_area), (their_sum, their_area) = (
                [
                    plan.read(blur(picture, BLEND_COLUMNS), own.means_m)
                    for picture in (colors, drawn[..., None])
                ]
                for colors, drawn in (plan.draw(ground.means_m, ground.colors) for ground in (own, others))
            )
            # The step from our local mean to that of both, which is half the difference at the border.
            shift = (our_sum + their_sum) / (our_area + their_area) - our_sum / our_area
            part = replace(part, colors=part.colors.index_put((rows,), (own.colors + shift).clamp(min=0)))
        blended.append(part)
    return blended
