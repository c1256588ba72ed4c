"""Buildings. Each fills x from 0 to its width and y from 0 to its depth, and faces -y."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets import facades
from scube.training.streets.chance import pick, pick_weighted, shade_of
from scube.training.streets.facades import SHOP_HEIGHT_M, Fenestration, bay_centers, choose_fenestration
from scube.training.streets.furniture import signboard
from scube.training.streets.materials import Material, Pattern, any_variant
from scube.training.streets.mesh import Mesh, boxes, cards, join, quads

FOUNDATION_M = 2.5  # Walls go on below the ground, so that none floats on a slope.
PALE = [(0.88, 0.86, 0.8), (0.84, 0.77, 0.62), (0.75, 0.74, 0.72), (0.9, 0.9, 0.88), (0.66, 0.62, 0.55)]
WALL_COLORS = {
    Pattern.BRICK: [(0.55, 0.32, 0.25), (0.47, 0.3, 0.25), (0.68, 0.56, 0.42), (0.62, 0.4, 0.3)],
    Pattern.PLASTER: [*PALE, (0.82, 0.66, 0.55), (0.85, 0.75, 0.5), (0.64, 0.7, 0.68)],
    Pattern.STONE: [(0.72, 0.68, 0.58), (0.58, 0.57, 0.55), (0.78, 0.74, 0.68)],
    Pattern.SIDING: [*PALE, (0.5, 0.58, 0.66), (0.55, 0.6, 0.52)],
    Pattern.PLANKS: [*PALE, (0.35, 0.45, 0.58), (0.5, 0.52, 0.53)],
}
ROOF_COLORS = [(0.3, 0.3, 0.32), (0.4, 0.38, 0.36), (0.58, 0.33, 0.24), (0.4, 0.3, 0.25)]
FLAT_ROOF = Material(Label.BUILDING, (0.48, 0.47, 0.46), Pattern.ASPHALT)


@dataclass(frozen=True)
class Block:
    """The box that a building's walls enclose."""

    width_m: float
    depth_m: float
    height_m: float

    def walls(self, material: Material) -> Mesh:
        return boxes(
            (0, 0, -FOUNDATION_M), (self.width_m, self.depth_m, self.height_m + FOUNDATION_M), material
        )

    def lid(self) -> Mesh:
        return boxes((0, 0, self.height_m), (self.width_m, self.depth_m, 0.04), FLAT_ROOF)

    def sides_and_back(self) -> list[tuple[float, tuple[float, float, float, float]]]:
        """The length of each wall but the front, and the move that takes a facade there."""
        return [
            (self.depth_m, (self.width_m, 0, 0, math.pi / 2)),
            (self.width_m, (self.width_m, self.depth_m, 0, math.pi)),
            (self.depth_m, (0, self.depth_m, 0, -math.pi / 2)),
        ]


def _wall(rng: Generator, **odds: float) -> Material:
    pattern = Pattern[pick_weighted(rng, odds).upper()]
    return Material(Label.BUILDING, shade_of(rng, *WALL_COLORS[pattern]), pattern, any_variant(rng))


def _other_windows(rng: Generator, block: Block, style: Fenestration, floors_m: np.ndarray) -> list[Mesh]:
    return [
        join(facades.windows(rng, style, bay_centers(length_m, style.bay_m * 1.25), floors_m)).moved(*move)
        for length_m, move in block.sides_and_back()
    ]


def _pitched_roof(rng: Generator, block: Block, wall: Material, trim: Material, hip: float) -> Mesh:
    """A roof with its ridge along x, and a chimney. `hip` runs from 0 for gables to 1 for sloping ends."""
    tiles = Material(Label.BUILDING, shade_of(rng, *ROOF_COLORS), Pattern.SHINGLES, any_variant(rng))
    width, depth, eave, overhang = block.width_m, block.depth_m, block.height_m, 0.35
    ridge = eave + min(depth / 2 * rng.uniform(0.35, 0.85), 4.2)
    inset = hip * min(depth, width - 1) / 2
    left, right = (inset - overhang, depth / 2, ridge), (width - inset + overhang, depth / 2, ridge)
    rim = [(x, y, eave) for x in (-overhang, width + overhang) for y in (-overhang, depth + overhang)]
    chimney = (rng.uniform(0.3, 0.7) * width, depth * 0.55, eave)
    return join(
        [
            quads([[rim[0], rim[2], right, left], [rim[3], rim[1], left, right]], tiles),
            quads([[rim[1], rim[0], left, left], [rim[2], rim[3], right, right]], tiles if hip else wall),
            boxes(
                (-overhang, -overhang, eave - 0.16), (width + 2 * overhang, depth + 2 * overhang, 0.16), trim
            ),
            boxes(chimney, (0.8, 0.55, ridge - eave + 0.7), wall),
        ]
    )


def _flat_roof(rng: Generator, block: Block, trim: Material) -> Mesh:
    """A cornice, a roof and its plant rooms."""
    width, depth, top = block.width_m, block.depth_m, block.height_m
    ledge_m = rng.uniform(0.05, 0.4)
    plant = rng.uniform((0.1 * width, 0.15 * depth, top), (0.6 * width, 0.6 * depth, top), (2, 3))
    return join(
        [
            boxes((-0.05, -ledge_m, top - 0.35), (width + 0.1, depth + 2 * ledge_m, 0.36), trim),
            block.lid(),
            boxes(
                plant,
                rng.uniform((1, 1, 0.7), (max(0.25 * width, 1), max(0.25 * depth, 1), 2.4), (2, 3)),
                trim,
            ),
        ]
    )


def _home_front(rng: Generator, block: Block, style: Fenestration, floors_m: np.ndarray) -> list[Mesh]:
    bays = bay_centers(block.width_m, style.bay_m)
    door_bay = rng.integers(len(bays))
    return [
        *facades.entrance(rng, bays[door_bay], style.trim),
        *facades.windows(rng, style, np.delete(bays, door_bay), floors_m[:1]),
        *facades.windows(rng, style, bays, floors_m[1:]),
    ]


def house(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    """A detached house of one or two storeys, perhaps with a porch."""
    style, wall = choose_fenestration(rng), _wall(rng, siding=3, plaster=4, brick=3)
    floors_m = np.arange(pick(rng, [1, 2, 2])) * style.storey_m
    block = Block(width_m, depth_m, floors_m[-1] + style.storey_m + 0.15)
    if rng.random() < 0.35:
        turned = Block(depth_m, width_m, block.height_m)
        roof = _pitched_roof(rng, turned, wall, style.trim, hip=0).moved(x=width_m, yaw=math.pi / 2)
    else:
        roof = _pitched_roof(rng, block, wall, style.trim, hip=pick(rng, [0, 1]))
    parts = [block.walls(wall), roof, *_home_front(rng, block, style, floors_m)]
    if rng.random() < 0.35:
        posts = [(x, -1.7, -0.5) for x in np.linspace(0.1, width_m - 0.25, 4)]
        parts += [
            boxes(posts, (0.15, 0.15, 3.1), style.trim),
            boxes((0, -1.9, 2.6), (width_m, 1.9, 0.2), style.trim),
        ]
    return parts + _other_windows(rng, block, style, floors_m)


def garage(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    block, wall = Block(width_m, depth_m, 2.7), _wall(rng, siding=1, plaster=2, brick=1)
    cover = boxes((-0.15, -0.15, 2.7), (width_m + 0.3, depth_m + 0.3, 0.15), FLAT_ROOF)
    return [block.walls(wall), cover, facades.rolling_door(rng, 0.35, width_m - 0.7, 2.15)]


def townhouse(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    style, wall = choose_fenestration(rng), _wall(rng, brick=5, plaster=4, stone=1, siding=1)
    floors_m = np.arange(pick(rng, [2, 2, 3, 3, 4])) * style.storey_m
    block = Block(width_m, depth_m, floors_m[-1] + style.storey_m + 0.4)
    is_pitched = rng.random() < 0.7
    roof = (
        _pitched_roof(rng, block, wall, style.trim, 0) if is_pitched else _flat_roof(rng, block, style.trim)
    )
    drainpipe = boxes((0.05, -0.1, -0.5), (0.09, 0.1, block.height_m + 0.4), FLAT_ROOF)
    front = _home_front(rng, block, style, floors_m)
    return [block.walls(wall), roof, drainpipe, *front, *_other_windows(rng, block, style, floors_m)]


def _storeys_over_shops(
    rng: Generator, width_m: float, depth_m: float, storeys: int, is_office: bool
) -> list[Mesh]:
    style, wall = choose_fenestration(rng, is_office), _wall(rng, brick=3, plaster=4, stone=3)
    floors_m = SHOP_HEIGHT_M + np.arange(storeys) * style.storey_m
    block = Block(width_m, depth_m, SHOP_HEIGHT_M + storeys * style.storey_m + 0.8)
    bays = bay_centers(width_m, style.bay_m)
    is_pitched = not is_office and rng.random() < 0.35
    parts = [
        block.walls(wall),
        _pitched_roof(rng, block, wall, style.trim, 0) if is_pitched else _flat_roof(rng, block, style.trim),
        *facades.shopfronts(rng, width_m),
        *facades.windows(rng, style, bays, floors_m),
        *_other_windows(rng, block, style, np.append(floors_m, 0.3)),
    ]
    if rng.random() < 0.5:
        parts.append(boxes([(0, -0.12, z - 0.05) for z in floors_m], (width_m, 0.12, 0.22), style.trim))
    if is_office and rng.random() < 0.5:
        piers = [(x, -0.3, SHOP_HEIGHT_M) for x in np.linspace(0, width_m - 0.35, len(bays) + 1)]
        parts.append(boxes(piers, (0.35, 0.3, storeys * style.storey_m), wall))
    if not is_office and rng.random() < 0.4:
        parts += facades.balconies(rng, style, bays[::2], floors_m)
    return parts


def shops(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    """Shops with up to five storeys of flats above."""
    return _storeys_over_shops(rng, width_m, depth_m, pick(rng, [0, 1, 1, 2, 2, 3, 4, 5]), is_office=False)


def offices(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    return _storeys_over_shops(rng, width_m, depth_m, int(rng.integers(2, 11)), is_office=True)


def tower(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    """A glass tower on a podium of shops."""
    tint = shade_of(rng, (0.45, 0.58, 0.68), (0.5, 0.6, 0.6), (0.35, 0.37, 0.4), (0.7, 0.7, 0.7))
    glazing = Material(Label.BUILDING, tint, Pattern.CURTAIN_WALL, any_variant(rng), 0.3, (0.05, 0.05, 0.04))
    shaft = Block(width_m - 2, depth_m - 2, Pattern.CURTAIN_WALL.span_m * rng.integers(7, 26))
    top = join([shaft.walls(glazing), shaft.lid()]).moved(1, 1)
    return [top, *_storeys_over_shops(rng, width_m, depth_m, int(rng.integers(3)), is_office=True)]


def warehouse(rng: Generator, width_m: float, depth_m: float) -> list[Mesh]:
    style, wall = choose_fenestration(rng, is_office=True), _wall(rng, planks=5, plaster=3, brick=2)
    block = Block(width_m, depth_m, rng.uniform(5.5, 9.5))
    bays = bay_centers(width_m, 6)
    split = rng.integers(len(bays) + 1)
    name = cards(
        (1, -0.1, block.height_m - 1.5),
        (min(7, width_m - 2), 0, 0),
        (0, 0, 1.1),
        signboard(rng, Label.BUILDING),
    )
    return [
        block.walls(wall),
        _flat_roof(rng, block, style.trim),
        name,
        *(facades.rolling_door(rng, x - 1.9, 3.8, 3.9) for x in bays[:split]),
        *facades.windows(rng, style, bays[split:], np.zeros(1)),
        *facades.entrance(rng, 0.9, style.trim),
    ]


def distant_block(rng: Generator, width_m: float, depth_m: float, height_m: float) -> list[Mesh]:
    """A box for the skyline, with its windows painted on."""
    color = shade_of(rng, *PALE, (0.5, 0.58, 0.66), (0.6, 0.42, 0.35))
    glazing = Material(
        Label.BUILDING, color, Pattern.CURTAIN_WALL, any_variant(rng), 0.12, (0.05, 0.04, 0.03)
    )
    block = Block(width_m, depth_m, height_m)
    return [block.walls(glazing), _flat_roof(rng, block, FLAT_ROOF)]
