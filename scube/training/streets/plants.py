"""Trees, shrubs and hedges: wood as tubes, foliage as cut-out cards."""

from enum import Enum, auto
from functools import cache

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets.chance import shade_of
from scube.training.streets.materials import COLOR, Material, Pattern, any_variant
from scube.training.streets.mesh import NORMAL, UV, Mesh, boxes, cards, join, tube
from scube.training.streets.setting import Season

GREENS = [(0.27, 0.36, 0.15), (0.22, 0.3, 0.15), (0.34, 0.4, 0.17), (0.28, 0.33, 0.2), (0.19, 0.27, 0.13)]
AUTUMN_COLORS = [(0.68, 0.52, 0.16), (0.62, 0.34, 0.13), (0.5, 0.22, 0.13), (0.45, 0.45, 0.18)]
NEEDLE_GREEN = (0.18, 0.26, 0.16)
BARK_COLORS = [(0.3, 0.26, 0.22), (0.4, 0.36, 0.3), (0.25, 0.23, 0.21)]
CARD_OVERLAP = 2.6  # Card area over the area of a bough's outline: dense, with a few gaps for the sky.

Points = Float[np.ndarray, "point 3"]


class Species(Enum):
    BROADLEAF = auto()
    POPLAR = auto()
    CONIFER = auto()
    PALM = auto()
    SHRUB = auto()


def _normalized(vectors: Points) -> Points:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _foliage(
    rng: Generator, roots: Points, shoots: Points, outward: Points, material: Material, width: float = 1
) -> Mesh:
    """Cards that grow from roots along shoots, and are shaded as a surface that faces outward."""
    across = _normalized(np.cross(shoots, rng.normal(size=shoots.shape)))
    across *= width * np.linalg.norm(shoots, axis=1, keepdims=True)
    mesh = cards(roots - across / 2, across, shoots, material)
    normals = _normalized(_normalized(outward) + rng.normal((0, 0, 0.4), 0.3, outward.shape))
    mesh.vertices[..., NORMAL:UV] = normals.repeat(2, axis=0)[:, None]
    mesh.materials[:, COLOR : COLOR + 3] *= rng.normal(1, 0.08, (len(roots), 1)).repeat(2, axis=0)
    return mesh


def _leaves(rng: Generator, centers: Points, outward: Points, size_m: float, material: Material) -> Mesh:
    shoots = _normalized(rng.normal(size=centers.shape)) * size_m
    return _foliage(rng, centers - shoots / 2, shoots, outward, material)


def _bark(rng: Generator) -> Material:
    return Material(Label.VEGETATION, shade_of(rng, *BARK_COLORS), Pattern.BARK)


def _crowned_tree(rng: Generator, season: Season, height_m: float, radius_m: float, card_m: float) -> Mesh:
    """A trunk that forks into limbs, each ending in a ball of leaves or twigs."""
    bark = _bark(rng)
    fork = np.array([*rng.normal(0, 0.15, 2), rng.uniform(2.4, 3.4)])
    girth_m = height_m * rng.uniform(0.012, 0.022)
    half_size = np.array([radius_m, radius_m, (height_m - fork[2]) / 2])
    center = fork + half_size * (0, 0, 1.05)
    count = int(rng.integers(12, 19) / card_m**0.7)
    boughs = center + _normalized(rng.normal(size=(count, 3))) * half_size * rng.uniform(
        0.45, 0.9, (count, 1)
    )
    parts = [
        tube(
            np.array([(0, 0, -0.3), (0, 0, 0.4), fork, center]),
            girth_m * np.array([1.4, 1, 0.85, 0.35]),
            bark,
        )
    ]
    for bough in boughs:
        root = fork + (center - fork) * np.clip((bough[2] - fork[2]) / half_size[2] - 0.7, 0, 1)
        elbow = root + (bough - root) * (0.6, 0.6, 0.4) + rng.normal(0, 0.35, 3)
        parts.append(tube([root, elbow, bough], girth_m * np.array([0.36, 0.2, 0.07]), bark, sides=3))
    bough_m = 0.36 * half_size.prod() ** (1 / 3) * card_m**0.3
    per_bough = int(CARD_OVERLAP * 4 * np.pi * bough_m**2 / card_m**2) + 2
    if season is Season.WINTER:
        roots = boughs.repeat(per_bough // 3 + 1, axis=0)
        roots += (fork - roots) * rng.uniform(0, 0.5, (len(roots), 1))
        shoots = _normalized(_normalized(roots - fork) + rng.normal((0, 0, 0.2), 0.5, roots.shape))
        twigs = Material(Label.VEGETATION, bark.color, Pattern.TWIGS, any_variant(rng))
        return join([*parts, _foliage(rng, roots, shoots * 2.2 * card_m**0.5, shoots, twigs)])
    offsets = _normalized(rng.normal(size=(count * per_bough, 3))) * bough_m * (1, 1, 0.75)
    offsets *= rng.uniform(0.3, 1.35, (len(offsets), 1))
    centers = boughs.repeat(per_bough, axis=0) + offsets
    color = shade_of(rng, *(AUTUMN_COLORS if season is Season.AUTUMN else GREENS))
    leaves = Material(Label.VEGETATION, color, Pattern.LEAVES, any_variant(rng))
    return join([*parts, _leaves(rng, centers, offsets + 0.4 * (centers - center), 1.3 * card_m, leaves)])


def _level_directions(rng: Generator, count: int) -> Points:
    return _normalized(rng.normal(size=(count, 3)) * (1, 1, 0))


def _conifer(rng: Generator, card_m: float) -> Mesh:
    height_m = rng.uniform(7, 18)
    count = int(26 * height_m / card_m)
    share = rng.random((count, 1)) ** 1.3
    outward = _level_directions(rng, count)
    reach_m = ((1 - share) * height_m * rng.uniform(0.17, 0.26) + 0.4) * rng.uniform(0.7, 1.15, (count, 1))
    roots = (2.6 + share * (height_m - 2.6)) * (0, 0, 1)
    shoots = (outward + rng.normal(-0.25, 0.12, (count, 1)) * (0, 0, 1)) * reach_m
    needles = Material(Label.VEGETATION, shade_of(rng, NEEDLE_GREEN), Pattern.NEEDLES, any_variant(rng))
    trunk = tube([(0, 0, -0.3), (0, 0, height_m + 0.3)], [0.017 * height_m, 0.02], _bark(rng))
    return join([trunk, _foliage(rng, roots, shoots, outward, needles, width=0.65)])


def _palm(rng: Generator) -> Mesh:
    top = np.array([*rng.normal(0, 0.4, 2), rng.uniform(6, 15)])
    shoots = _normalized(rng.normal((0, 0, 0.3), 1, (36, 3))) * rng.uniform(1.1, 1.6)
    drooping = shoots - (0, 0, 0.7)
    fronds = Material(Label.VEGETATION, shade_of(rng, *GREENS), Pattern.NEEDLES, any_variant(rng))
    return join(
        [
            tube(np.array([(0, 0, -0.3), top * (0.2, 0.2, 0.5), top]), [0.27, 0.18, 0.16], _bark(rng)),
            _foliage(rng, np.tile(top, (36, 1)), shoots, shoots, fronds, width=0.5),
            _foliage(rng, top + 0.75 * shoots, drooping, shoots, fronds, width=0.5),
        ]
    )


def _shrub(rng: Generator) -> Mesh:
    radii_m = rng.uniform(0.5, 1.1) * np.array([1, 1, rng.uniform(0.8, 1.7)])
    offsets = _normalized(rng.normal(size=(90, 3))) * radii_m * rng.uniform(0.4, 0.9, (90, 1))
    leaves = Material(Label.VEGETATION, shade_of(rng, *GREENS), Pattern.LEAVES, any_variant(rng))
    return _leaves(rng, offsets + radii_m * (0, 0, 0.6), offsets, 0.9, leaves)


@cache
def plant(species: Species, season: Season, model: int, is_distant: bool) -> Mesh:
    """One numbered plant, standing at the origin. A distant one has fewer and larger cards."""
    rng = np.random.default_rng([species.value, model])
    card_m = 2.4 if is_distant else 1.0
    match species:
        case Species.BROADLEAF:
            height_m = rng.uniform(6, 15)
            return _crowned_tree(rng, season, height_m, height_m * rng.uniform(0.3, 0.52), card_m)
        case Species.POPLAR:
            return _crowned_tree(rng, season, rng.uniform(6, 15), rng.uniform(1.5, 2.6), card_m)
        case Species.CONIFER:
            return _conifer(rng, card_m)
        case Species.PALM:
            return _palm(rng)
        case Species.SHRUB:
            return _shrub(rng)


def hedge(rng: Generator, length_m: float) -> Mesh:
    """A clipped hedge along x from the origin."""
    size = np.array([length_m, rng.uniform(0.6, 1), rng.uniform(0.8, 2.1)])
    color = shade_of(rng, *GREENS)
    offsets = rng.uniform(-1, 1, (int(14 * length_m * size[2]) + 1, 3))
    offsets[:, 1:] /= abs(offsets[:, 1:]).max(axis=1, keepdims=True)
    leaves = Material(Label.VEGETATION, color, Pattern.LEAVES, any_variant(rng))
    return join(
        [
            boxes((0, 0, 0), size, Material(Label.VEGETATION, color, Pattern.THICKET)),
            _leaves(rng, size / 2 + offsets * size * 0.46, offsets * (0, 1, 1), 0.6, leaves),
        ]
    )
