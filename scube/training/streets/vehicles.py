"""Cars, vans, lorries and buses at their real sizes, centred on the origin and facing +x."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from scube.core.labels import Label
from scube.core.vehicles import Vehicle
from scube.training.streets.chance import pick, shade_of
from scube.training.streets.materials import Material, Pattern, any_variant
from scube.training.streets.mesh import Mesh, boxes, cards, ellipsoid, join, loft, quads, sheet, tube

PAINTS = [
    *[(0.9, 0.9, 0.9), (0.68, 0.69, 0.71), (0.1, 0.1, 0.11), (0.33, 0.34, 0.36)] * 3,
    *[(0.62, 0.1, 0.1), (0.12, 0.19, 0.4), (0.25, 0.42, 0.62), (0.36, 0.1, 0.12), (0.66, 0.6, 0.5)],
    *[(0.15, 0.28, 0.22), (0.88, 0.7, 0.12)],
]
GLASS = Material(Label.VEHICLE, (0.07, 0.09, 0.1), gloss=0.05)
RUBBER = Material(Label.VEHICLE, (0.1, 0.1, 0.1))
CLEARANCE_M = 0.2


@dataclass(frozen=True)
class Shape:
    length_m: float
    width_m: float
    height_m: float
    waist_m: float  # Where the windows begin.
    wheel_radius_m: float
    # The foot and top of the rear window, then the top and foot of the windscreen, in lengths from the tail.
    cabin: tuple[float, float, float, float]
    glazed_from: float = 0.0  # Behind this the cabin has no windows.
    cargo_height_m: float = 0.0

    def solid(self, position_m: tuple[float, ...], yaw: float) -> Vehicle:
        """The plain solid that is most like it. A lorry's cargo counts as a cabin without windows."""
        height_m, cabin, glazed_from = self.height_m, self.cabin, self.glazed_from
        if self.cargo_height_m:
            height_m, cabin, glazed_from = self.cargo_height_m, (0, 0, *cabin[2:]), cabin[1] + 0.08
        return Vehicle(
            position_m, yaw, self.length_m, self.width_m, height_m, self.waist_m, cabin, glazed_from
        )


CARS = [
    Shape(4.7, 1.82, 1.45, 0.96, 0.32, (0.12, 0.29, 0.57, 0.75)),  # Saloon.
    Shape(4.5, 1.78, 1.43, 0.95, 0.31, (0.09, 0.3, 0.57, 0.77)),  # Fastback.
    Shape(4.1, 1.76, 1.48, 0.95, 0.31, (0.02, 0.14, 0.56, 0.77)),  # Hatchback.
    Shape(4.7, 1.82, 1.5, 0.96, 0.32, (0.02, 0.11, 0.57, 0.74)),  # Estate.
    Shape(4.6, 1.88, 1.69, 1.1, 0.36, (0.02, 0.12, 0.58, 0.74)),  # SUV.
    Shape(4.9, 1.95, 1.8, 1.15, 0.38, (0.02, 0.08, 0.6, 0.73)),  # Large SUV.
    Shape(3.5, 1.55, 1.6, 0.95, 0.28, (0.02, 0.07, 0.66, 0.84)),  # City car.
    Shape(5.6, 2.0, 1.9, 1.25, 0.4, (0.34, 0.37, 0.64, 0.75)),  # Pickup.
    Shape(5.2, 1.98, 2.1, 1.2, 0.34, (0.01, 0.03, 0.73, 0.86), glazed_from=0.58),  # Van.
]
HEAVY = [
    Shape(7.2, 2.25, 2.45, 1.45, 0.44, (0.72, 0.73, 0.92, 0.97), cargo_height_m=3.3),  # Box lorry.
    Shape(11.5, 2.4, 3.0, 1.9, 0.52, (0.8, 0.805, 0.97, 0.99), cargo_height_m=3.9),  # Long lorry.
    Shape(11.8, 2.52, 3.05, 1.4, 0.5, (0.004, 0.012, 0.98, 0.996)),  # Bus.
]


def _mirrored(half: np.ndarray) -> np.ndarray:
    """Whole cross-sections from their left halves."""
    return np.concatenate([half, half[:, ::-1] * (1, -1, 1)], axis=1)


def _body(shape: Shape, paint: Material) -> list[Mesh]:
    """Everything below the windows: rounded cross-sections from tail to nose."""
    bonnet = min(shape.cabin[3], 0.95)
    stations = np.array([0, 0.001, 0.006, 0.02, 0.07, 0.3, bonnet - 0.01, (bonnet + 2) / 3, 0.985, 0.998, 1])
    widths = np.array([0, 0.7, 0.85, 0.94, 0.99, 1, 1, 0.98, 0.9, 0.72, 0]) * shape.width_m / 2
    tops = np.array([0.88, 0.88, 0.93, 1, 1.03, 1.02, 1, 0.91, 0.8, 0.7, 0.68]) * shape.waist_m
    outline = np.array([(0, 0), (0.93, 0), (1, 0.2), (1, 0.65), (0.96, 0.9), (0.88, 0.99), (0.4, 1.03)])
    x = (stations[:, None] - 0.5) * shape.length_m
    z = CLEARANCE_M + outline[:, 1] * (tops[:, None] - CLEARANCE_M)
    sections = _mirrored(np.stack(np.broadcast_arrays(x, outline[:, 0] * widths[:, None], z), axis=-1))
    return [loft(sections, paint), *_door_lines(shape)]


def _door_lines(shape: Shape) -> list[Mesh]:
    """Sills, the gaps round the doors, and handles."""
    gaps_m = (np.linspace(0.3, min(shape.cabin[3], 0.9) - 0.03, 3) - 0.5) * shape.length_m
    parts = []
    for y in np.array([-1, 1]) * (shape.width_m / 2 + 0.003):
        parts += [
            cards([(x, y, 0.3) for x in gaps_m], (0.012, 0, 0), (0, 0, 0.65 * shape.waist_m - 0.2), RUBBER),
            cards([(x + 0.1, y, 0.8 * shape.waist_m) for x in gaps_m[:2]], (0.2, 0, 0), (0, 0, 0.03), RUBBER),
            cards((gaps_m[0], y, CLEARANCE_M), (gaps_m[2] - gaps_m[0], 0, 0), (0, 0, 0.1), RUBBER),
        ]
    return parts


def _cabin(shape: Shape, paint: Material) -> list[Mesh]:
    x = (np.array(shape.cabin) - 0.5) * shape.length_m
    sill_y = shape.width_m * 0.46
    eave_y, eave_z, sill_z = sill_y - 0.15, shape.height_m - 0.06, shape.waist_m - 0.04
    side = np.array(
        [
            (x[0], sill_y - 0.06, sill_z),
            (x[1], eave_y, eave_z),
            (x[2], eave_y, eave_z),
            (x[3], sill_y, sill_z),
        ]
    )
    arch = side * (1, 0.5, 1) + [(-0.03, 0, 0.03), (0, 0, 0.06), (0, 0, 0.06), (0.05, 0, 0.03)]
    top = _mirrored(np.stack([side, arch], axis=1))
    parts = [
        loft(top[:2], paint if shape.glazed_from else GLASS),
        loft(top[1:3], paint),
        loft(top[2:], GLASS),
    ]
    pillars_x = np.linspace(x[1], x[2], max(round(x[2] - x[1]), 2), endpoint=False)[
        1:
    ]  # About a metre apart.
    glazed_from_x = (shape.glazed_from - 0.5) * shape.length_m
    for flip in ((1, 1, 1), (1, -1, 1)):
        parts.append(quads(side * flip, GLASS))
        parts += [tube(side[edge : edge + 2] * flip, 0.045, paint, sides=4) for edge in range(3)]
        for pillar_x in pillars_x[pillars_x > glazed_from_x]:
            ends = np.array([(pillar_x, sill_y, sill_z), (pillar_x, eave_y, eave_z)])
            parts.append(tube(ends * flip, 0.045, RUBBER, sides=4))
        if shape.glazed_from:
            panel = np.add(side, (0, 0.04, 0))
            panel[2:, 0] = glazed_from_x
            parts.append(quads(panel * flip, paint))
        mirror_y = flip[1] * (shape.width_m / 2 + 0.07)
        parts.append(ellipsoid((x[3] - 0.3, mirror_y, sill_z + 0.11), (0.06, 0.11, 0.07), paint))
    return parts


def _wheels(rng: Generator, shape: Shape) -> list[Mesh]:
    radius = shape.wheel_radius_m
    hub = Material(
        Label.VEHICLE, shade_of(rng, (0.72, 0.72, 0.74), (0.5, 0.5, 0.5)), Pattern.WHEEL, any_variant(rng)
    )
    angles = np.linspace(0, np.pi, 8)
    arch = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1) * (radius + 0.07)
    parts = []
    for x in np.array([-0.29, 0.31]) * shape.length_m:
        for side in (-1, 1):
            y = side * (shape.width_m / 2 + 0.015)
            parts += [
                tube([(x, y - side * 0.23, radius), (x, y, radius)], radius, RUBBER, sides=12),
                cards((x - radius, y, 0), (2 * radius, 0, 0), (0, 0, 2 * radius), hub),
                sheet(
                    np.stack(
                        [np.add(arch, (x, y * 0.99, radius)), arch * (1, 0, 0) + (x, y * 0.99, CLEARANCE_M)]
                    ),
                    RUBBER,
                ),
            ]
    return parts


def _fittings(rng: Generator, shape: Shape, is_driving: bool) -> list[Mesh]:
    """Lamps, grille, bumpers and number plates."""
    nose, half, waist = shape.length_m / 2, shape.width_m / 2, shape.waist_m
    headlamp = Material(Label.VEHICLE, (0.75, 0.77, 0.8), gloss=0.3)
    tail_lamp = Material(Label.VEHICLE, (0.55, 0.05, 0.05), gloss=0.05)
    if is_driving:
        headlamp, tail_lamp = replace(headlamp, glow=(9, 8.5, 7)), replace(tail_lamp, glow=(4, 0.3, 0.2))
    plate = Material(Label.VEHICLE, pick(rng, [(0.9, 0.9, 0.9)] * 3 + [(0.9, 0.75, 0.2)]), Pattern.LETTERING)
    lamp_m = rng.uniform(0.06, 0.11)
    parts = [
        boxes((nose - 0.1, -0.42 * half, 0.52 * waist), (0.105, 0.84 * half, 0.16 * waist), RUBBER),
        boxes(
            [(nose - 0.1, -0.7 * half, 0.2), (-nose - 0.01, -0.7 * half, 0.2)],
            (0.11, 1.4 * half, 0.15),
            RUBBER,
        ),
        cards(
            [(nose + 0.015, -0.24, 0.37), (-nose - 0.015, -0.24, 0.6 * waist)],
            (0, 0.48, 0),
            (0, 0, 0.12),
            plate,
        ),
    ]
    for y in (-0.68 * half, 0.68 * half):
        parts.append(ellipsoid((nose - 0.14, y, 0.69 * waist), (0.17, 0.22, 0.08), headlamp))
        parts.append(ellipsoid((0.09 - nose, y, 0.81 * waist), (0.13, 0.27, lamp_m), tail_lamp))
    return parts


@cache
def vehicle(shape: Shape, model: int, is_driving: bool) -> Mesh:
    """One numbered vehicle of a shape. The lamps of one that is driving shine after dark."""
    rng = np.random.default_rng([model, int(shape.length_m * shape.height_m * 100)])
    paint = Material(Label.VEHICLE, shade_of(rng, *PAINTS), gloss=0.035)
    parts = [
        *_body(shape, paint),
        *_cabin(shape, paint),
        *_wheels(rng, shape),
        *_fittings(rng, shape, is_driving),
    ]
    if shape.cargo_height_m:
        size = (shape.cabin[0] * shape.length_m, shape.width_m + 0.1, shape.cargo_height_m - 1)
        cargo = Material(Label.VEHICLE, shade_of(rng, (0.88, 0.88, 0.86)), Pattern.PLASTER)
        parts.append(boxes((-shape.length_m / 2 - 0.02, -size[1] / 2, 1), size, cargo))
    return join(parts)
