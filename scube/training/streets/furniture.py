"""Street furniture. Each piece stands at the origin, with the kerb along x and the road towards -y."""

import numpy as np
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets.chance import Color, pick, shade_of
from scube.training.streets.materials import Material, Pattern, any_variant
from scube.training.streets.mesh import Mesh, boxes, cards, ellipsoid, join, tube
from scube.training.streets.plants import hedge
from scube.training.streets.vectors import Vector

METALS = [(0.55, 0.56, 0.57), (0.45, 0.46, 0.46), (0.14, 0.15, 0.15), (0.16, 0.24, 0.2)]
WOODS = [(0.42, 0.33, 0.25), (0.55, 0.46, 0.36), (0.33, 0.29, 0.26)]
SIGN_COLORS = [(0.1, 0.4, 0.27), (0.12, 0.28, 0.6), (0.7, 0.13, 0.12), (0.88, 0.88, 0.85), (0.88, 0.7, 0.15)]
WARNING_ORANGE = (0.85, 0.35, 0.12)
MASONRY = [(0.55, 0.33, 0.26), (0.62, 0.6, 0.55), (0.78, 0.75, 0.68)]
CABLE = Material(Label.OTHER, (0.12, 0.12, 0.12), casts_shadow=False)  # Too thin for a shadow map's texels.


def _metal(rng: Generator, label: Label = Label.POLE) -> Material:
    return Material(label, shade_of(rng, *METALS))


def _post(height_m: float, radius_m: float, material: Material) -> Mesh:
    return tube([(0, 0, -0.2), (0, 0, height_m)], [radius_m, 0.7 * radius_m], material)


def signboard(rng: Generator, label: Label) -> Material:
    color = shade_of(rng, *SIGN_COLORS)
    return Material(label, color, Pattern.LETTERING, any_variant(rng), glow=pick(rng, [(0, 0, 0), color]))


def street_lamp(rng: Generator, light: Color) -> tuple[Mesh, Vector]:
    """A lantern on a post or a lamp on a curved arm, and where its light comes from."""
    metal, bulb = _metal(rng), Material(Label.POLE, (0.85, 0.85, 0.8), glow=light)
    if rng.random() < 0.25:
        height_m = rng.uniform(3.8, 5)
        lantern = ellipsoid((0, 0, height_m + 0.2), (0.2, 0.2, 0.28), bulb)
        return join([_post(height_m, 0.08, metal), lantern]), (0, 0, height_m)
    height_m, reach_m = rng.uniform(6.5, 10), rng.uniform(0.8, 2.6)
    arm = [(0, 0, height_m - 0.7), (0, -0.3 * reach_m, height_m - 0.15), (0, -reach_m, height_m)]
    parts = [
        _post(height_m - 0.6, 0.11, metal),
        tube(arm, 0.05, metal, sides=4),
        ellipsoid((0, -reach_m, height_m), (0.18, 0.42, 0.09), metal),
        ellipsoid((0, -reach_m, height_m - 0.06), (0.14, 0.28, 0.09), bulb),
    ]
    return join(parts), (0, -reach_m, height_m)


def road_sign(rng: Generator) -> Mesh:
    height_m, size_m = rng.uniform(2.6, 3.3), rng.uniform(0.6, 0.85)
    face = Material(Label.POLE, (0.92, 0.92, 0.92), Pattern.ROAD_SIGN, any_variant(rng))
    parts = [
        _post(height_m - 0.1, 0.04, _metal(rng)),
        cards((-0.05, size_m / 2, height_m - size_m), (0, -size_m, 0), (0, 0, size_m), face),
    ]
    if rng.random() < 0.4:
        plate = signboard(rng, Label.POLE)
        parts.append(cards((-0.05, 0.4, height_m - size_m - 0.3), (0, -0.8, 0), (0, 0, 0.25), plate))
    return join(parts)


def billboard(rng: Generator) -> Mesh:
    width_m, height_m, foot_m = rng.uniform((1.8, 1.1, 2), (4.5, 2.2, 5))
    post = _post(foot_m + height_m, 0.09, _metal(rng))
    board = cards((-0.1, width_m, foot_m), (0, -width_m, 0), (0, 0, height_m), signboard(rng, Label.POLE))
    return join([post.moved(y=0.2), post.moved(y=width_m - 0.2), board])


def traffic_light(rng: Generator, reach_m: float) -> Mesh:
    """Signals on a post and, given a reach, on an arm over the road."""
    metal = _metal(rng)
    housing = Material(Label.POLE, pick(rng, [(0.1, 0.1, 0.1), (0.1, 0.1, 0.1), (0.75, 0.6, 0.1)]))
    lit = pick(rng, [0, 2])
    head = [boxes((-0.3, -0.17, 0), (0.25, 0.34, 1.0), housing)]
    for index, color in enumerate([(0.1, 0.95, 0.6), (0.95, 0.65, 0.1), (0.95, 0.12, 0.1)]):
        lens = (
            Material(Label.POLE, color, glow=color)
            if index == lit
            else Material(Label.POLE, (0.2, 0.18, 0.16))
        )
        head.append(ellipsoid((-0.3, 0, 0.18 + 0.32 * index), (0.04, 0.11, 0.11), lens))
    parts = [_post(6.2 if reach_m else 3.5, 0.13 if reach_m else 0.07, metal), join(head).moved(z=2.4)]
    if reach_m:
        parts.append(tube([(0, 0, 5.4), (0, -reach_m / 2, 6), (0, -reach_m, 6.1)], [0.1, 0.08, 0.06], metal))
        parts += [join(head).moved(y=-y, z=5.3) for y in np.arange(reach_m, 1.5, -3.2)]
        parts.append(cards((-0.12, -0.4, 5.7), (0, -1.5, 0), (0, 0, 0.4), signboard(rng, Label.POLE)))
    return join(parts)


def utility_pole(rng: Generator) -> tuple[Mesh, list[Vector]]:
    """A pole, and the points from which its wires hang."""
    height_m = rng.uniform(8.5, 11.5)
    wood = Material(Label.POLE, shade_of(rng, *WOODS, METALS[0]), Pattern.PLASTER)
    parts = [_post(height_m, 0.16, wood), boxes((-0.05, -1.1, height_m - 0.6), (0.1, 2.2, 0.11), wood)]
    if rng.random() < 0.4:
        parts.append(ellipsoid((0, 0.35, height_m - 1.7), (0.28, 0.28, 0.55), _metal(rng)))
    hooks = [(0.0, y, height_m - 0.45) for y in (-1.0, 0.3, 1.0)]
    return join(parts), hooks + [(0, -0.15, 6.2 + 0.5 * level) for level in range(rng.integers(3))]


def wire(start: Vector, end: Vector) -> Mesh:
    share = np.linspace(0, 1, 7)[:, None]
    sag = 0.09 * np.linalg.norm(np.subtract(end, start)) * share * (1 - share) * (0, 0, 1)
    path = (1 - share) * start + share * end - sag
    return tube(path, 0.016, CABLE, sides=3)


def clutter(rng: Generator) -> Mesh:
    """A wheelie bin, a cabinet, a bench, a hydrant, a row of bollards or a bus shelter."""
    paint = Material(Label.OTHER, shade_of(rng, *METALS, *SIGN_COLORS[:2]), Pattern.PLASTER)
    match rng.integers(6):
        case 0:
            return boxes([(0, 0, 0), (-0.03, -0.03, 1)], [(0.55, 0.6, 1), (0.61, 0.66, 0.07)], paint)
        case 1:
            return boxes((0, 0, 0), (rng.uniform(0.6, 1.4), 0.4, rng.uniform(1, 1.5)), paint)
        case 2:
            wood = Material(Label.OTHER, shade_of(rng, *WOODS), Pattern.SIDING)
            slats = boxes([(0, 0, 0.42), (0, 0.45, 0.55)], [(1.7, 0.45, 0.05), (1.7, 0.05, 0.35)], wood)
            return join([slats, boxes([(0.1, 0, 0), (1.55, 0, 0)], (0.06, 0.5, 0.42), paint)])
        case 3:
            red = Material(Label.OTHER, shade_of(rng, *SIGN_COLORS[2:]))
            return tube([(0, 0, z) for z in (0, 0.55, 0.6, 0.78)], [0.11, 0.11, 0.16, 0.02], red)
        case 4:
            bollard = _post(0.95, 0.07, _metal(rng))
            return join(bollard.moved(x=1.5 * index) for index in range(4))
        case _:
            frame = boxes(
                [(0, 0.8, 0), (3.4, 0.8, 0), (0, 0, 2.35)], [(0.08, 0.08, 2.4)] * 2 + [(3.5, 1.1, 0.1)], paint
            )
            poster = Material(Label.OTHER, (0.9, 0.9, 0.9), Pattern.SHOP_WINDOW, any_variant(rng), gloss=0.1)
            return join([frame, cards((0, 0.85, 0.3), (3.4, 0, 0), (0, 0, 2), poster)])


def barriers(rng: Generator, count: int) -> Mesh:
    """A row of concrete or plastic road barriers, or of cones, one every two metres."""
    if rng.random() < 0.3:
        plastic = Material(Label.OTHER, WARNING_ORANGE)
        piece = tube([(0, 0, 0), (0, 0, 0.04), (0, 0, 0.72)], [0.24, 0.14, 0.03], plastic)
    else:
        cast = Material(Label.OTHER, shade_of(rng, WARNING_ORANGE, *MASONRY[1:]), Pattern.PLASTER)
        piece = boxes([(0, -0.28, 0), (0, -0.11, 0.25)], [(1.95, 0.56, 0.25), (1.95, 0.22, 0.6)], cast)
    return join(piece.moved(x=2 * index) for index in range(count))


def container(rng: Generator) -> Mesh:
    """A 20-foot shipping container."""
    steel = Material(Label.OTHER, shade_of(rng, *SIGN_COLORS, *MASONRY), Pattern.PLANKS, any_variant(rng))
    return boxes((0, 0, 0), (6.06, 2.44, 2.59), steel)


def guard_rail(length_m: float) -> Mesh:
    steel = Material(Label.OTHER, (0.62, 0.63, 0.64), Pattern.SIDING)
    posts = [(x, 0.05, 0) for x in np.arange(0, length_m, 2.0)]
    return join([boxes(posts, (0.1, 0.1, 0.7), steel), boxes((0, 0, 0.43), (length_m, 0.05, 0.32), steel)])


def boundary(rng: Generator, length_m: float) -> Mesh:
    """A hedge, a wall, a board fence or railings, along x from the origin."""
    match rng.integers(5):
        case 0 | 1:
            return hedge(rng, length_m)
        case 2:
            pattern = pick(rng, [Pattern.BRICK, Pattern.STONE, Pattern.PLASTER])
            masonry = Material(Label.OTHER, shade_of(rng, *MASONRY), pattern, any_variant(rng))
            height_m = rng.uniform(0.5, 1.8)
            least = [(0, 0, -0.3), (0, -0.03, height_m)]
            return boxes(least, [(length_m, 0.25, height_m + 0.3), (length_m, 0.31, 0.06)], masonry)
        case 3:
            boards = Material(Label.OTHER, shade_of(rng, *WOODS), Pattern.PLANKS, any_variant(rng))
            return boxes((0, 0, 0), (length_m, 0.05, rng.uniform(1, 1.9)), boards)
        case _:
            return railings(rng, length_m, rng.uniform(0.9, 2.1), Label.OTHER)


def railings(rng: Generator, length_m: float, height_m: float, label: Label) -> Mesh:
    color = shade_of(rng, *METALS, (0.9, 0.9, 0.88))
    bars = Material(label, color, pick(rng, [Pattern.RAILING, Pattern.CHAIN_LINK]), any_variant(rng))
    posts = [(x, -0.04, 0) for x in np.linspace(0, length_m - 0.08, int(length_m / 2.5) + 2)]
    panel = cards((0, 0, 0), (length_m, 0, 0), (0, 0, height_m), bars, length_m / bars.pattern.span_m)
    return join([panel, boxes(posts, (0.08, 0.08, height_m), Material(label, color))])
