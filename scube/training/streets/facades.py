"""What hangs on a wall. A wall runs along x from the origin and faces -y."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets.chance import pick, shade_of
from scube.training.streets.furniture import SIGN_COLORS, railings, signboard
from scube.training.streets.materials import GLOW, TILE, VARIANTS, Material, Pattern, any_variant
from scube.training.streets.mesh import Mesh, boxes, cards, sheet

TRIMS = [(0.9, 0.9, 0.88), (0.9, 0.9, 0.88), (0.8, 0.77, 0.7), (0.5, 0.48, 0.45)]
DOOR_COLORS = [(0.4, 0.25, 0.16), (0.15, 0.22, 0.35), (0.5, 0.13, 0.12), (0.8, 0.8, 0.8), (0.16, 0.26, 0.2)]
ROOM_LIGHT = (1.0, 0.72, 0.38)
LIT_ROOMS = 0.3
PROUD_M = 0.03  # How far a pane or door stands off its wall.
SHOP_HEIGHT_M = 4.0


@dataclass(frozen=True)
class Fenestration:
    """The windows that one building repeats."""

    storey_m: float
    bay_m: float
    width_m: float
    height_m: float
    pane: Material
    trim: Material
    shutters: Material | None


def choose_fenestration(rng: Generator, is_office: bool = False) -> Fenestration:
    trim = Material(Label.BUILDING, shade_of(rng, *TRIMS), Pattern.PLASTER)
    pane = Material(
        Label.BUILDING, trim.color, Pattern.WINDOW, any_variant(rng), gloss=rng.uniform(0.06, 0.2)
    )
    if is_office:
        bay_m = rng.uniform(2, 3.6)
        return Fenestration(3.6, bay_m, bay_m * rng.uniform(0.65, 1), rng.uniform(1.6, 2.3), pane, trim, None)
    shutters = Material(Label.BUILDING, shade_of(rng, *DOOR_COLORS), Pattern.SIDING)
    storey_m, bay_m, width_m, height_m = rng.uniform((2.75, 2.4, 0.95, 1.2), (3.3, 3.4, 1.6, 1.75))
    return Fenestration(
        storey_m, bay_m, width_m, height_m, pane, trim, shutters if rng.random() < 0.2 else None
    )


def bay_centers(length_m: float, bay_m: float) -> np.ndarray:
    count = max(int(length_m / bay_m), 1)
    return (np.arange(count) + 0.5) * length_m / count


def windows(rng: Generator, style: Fenestration, centers_m: np.ndarray, floors_m: np.ndarray) -> list[Mesh]:
    """A window in each of these bays on each of these floors, with its sill and lintel."""
    x, z = (axis.ravel() for axis in np.meshgrid(centers_m - style.width_m / 2, floors_m + 0.9))
    corners = np.stack([x, np.full_like(x, -PROUD_M), z], axis=1)
    panes = cards(corners, (style.width_m, 0, 0), (0, 0, style.height_m), style.pane)
    lit = (rng.random(len(x)) < LIT_ROOMS) * rng.uniform(0.3, 1.2, len(x))
    panes.materials[:, GLOW : GLOW + 3] = lit.repeat(2)[:, None] * ROOM_LIGHT
    other_curtains = rng.random(len(x)).repeat(2) < 0.25
    panes.materials[other_curtains, TILE] = Pattern.WINDOW.first_tile + (style.pane.variant + 1) % VARIANTS
    low = corners[z < 14]  # Higher up, such small things are not worth their triangles.
    ledges = low[:, None] + np.array([(-0.06, -0.08, -0.08), (-0.06, -0.08, style.height_m)])
    parts = [panes, boxes(ledges, (style.width_m + 0.12, 0.11, 0.09), style.trim)]
    if style.shutters:
        leaves = low[:, None] + np.array([(-0.45, 0, 0), (style.width_m, 0, 0)])
        parts.append(cards(leaves, (0.45, 0, 0), (0, 0, style.height_m), style.shutters))
    return parts


def entrance(rng: Generator, center_m: float, trim: Material) -> list[Mesh]:
    leaf = Material(Label.BUILDING, shade_of(rng, *DOOR_COLORS), Pattern.DOOR, any_variant(rng), gloss=0.1)
    return [
        cards((center_m - 0.53, -PROUD_M, 0.15), (1.06, 0, 0), (0, 0, 2.12), leaf),
        boxes((center_m - 0.8, -0.45, -0.5), (1.6, 0.45, 0.65), trim),
        boxes((center_m - 0.8, -0.5, 2.35), (1.6, 0.5, 0.12), trim),
    ]


def rolling_door(rng: Generator, left_m: float, width_m: float, height_m: float) -> Mesh:
    slats = Material(Label.BUILDING, shade_of(rng, *TRIMS, DOOR_COLORS[0]), Pattern.SIDING)
    return boxes((left_m, -0.06, -0.3), (width_m, 0.06, height_m + 0.3), slats)


def balconies(rng: Generator, style: Fenestration, centers_m: np.ndarray, floors_m: np.ndarray) -> list[Mesh]:
    width_m, depth_m = style.width_m + 1, rng.uniform(0.6, 1.3)
    slab = boxes((0, -depth_m, -0.05), (width_m, depth_m, 0.16), style.trim)
    if rng.random() < 0.5:
        front = railings(rng, width_m, 1.1, Label.BUILDING).moved(y=-depth_m)
    else:
        front = boxes((0, -depth_m, 0.1), (width_m, 0.1, 0.95), style.trim)
    return [part.moved(x - width_m / 2, 0, z) for x in centers_m for z in floors_m for part in (slab, front)]


def shopfronts(rng: Generator, length_m: float) -> list[Mesh]:
    """Display windows under name boards, some with awnings or hanging signs."""
    centers_m = bay_centers(length_m, rng.uniform(4.5, 7))
    width_m = length_m / len(centers_m) - 0.7
    parts = []
    for left in centers_m - width_m / 2:
        glow = pick(rng, [(0, 0, 0), (0.6, 0.45, 0.25), (0.55, 0.55, 0.5)])
        display = Material(
            Label.BUILDING, shade_of(rng, *TRIMS), Pattern.SHOP_WINDOW, any_variant(rng), 0.1, glow
        )
        board = signboard(rng, Label.BUILDING)
        parts += [
            cards(
                (left, -PROUD_M, 0.25),
                (width_m, 0, 0),
                (0, 0, 2.6),
                display,
                repeats=round(width_m / 2.6) or 1,
            ),
            cards((left, -0.12, 3.05), (width_m, 0, 0), (0, 0, 0.75), board),
        ]
        if rng.random() < 0.35:
            canvas = Material(Label.BUILDING, shade_of(rng, *SIGN_COLORS, *DOOR_COLORS), Pattern.PLANKS)
            outline = np.array([(left, 0, 3.05), (left, -1.2, 2.6), (left, -1.2, 2.4)])
            parts.append(sheet(np.stack([outline, np.add(outline, (width_m, 0, 0))]), canvas))
        if rng.random() < 0.35:
            parts.append(cards((left, -0.15, 3.9), (0, 0, rng.uniform(0.8, 2.8)), (0, -0.75, 0), board))
    return parts
