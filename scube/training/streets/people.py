"""Pedestrians and cyclists, facing +x."""

from functools import cache

import numpy as np
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets.chance import shade_of
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import Mesh, ellipsoid, join, tube

SKINS = [(0.85, 0.66, 0.55), (0.72, 0.53, 0.4), (0.42, 0.29, 0.22)]
HAIR = [(0.1, 0.09, 0.08), (0.28, 0.19, 0.12), (0.6, 0.5, 0.32), (0.6, 0.6, 0.6)]
TROUSERS = [(0.12, 0.12, 0.14), (0.2, 0.27, 0.4), (0.55, 0.5, 0.4), (0.3, 0.3, 0.32)]
TOPS = [
    *TROUSERS,
    (0.88, 0.88, 0.88),
    (0.65, 0.15, 0.15),
    (0.3, 0.5, 0.7),
    (0.3, 0.4, 0.27),
    (0.8, 0.65, 0.3),
]
MODEL_HEIGHT_M = 1.75


def _figure(rng: Generator, stride_m: float, reach_m: float) -> Mesh:
    """A body with its feet a stride either way, and its hands held forward by a reach."""
    skin = Material(Label.PERSON, shade_of(rng, *SKINS))
    top = Material(Label.PERSON, shade_of(rng, *TOPS), Pattern.CLOTH)
    trousers = Material(Label.PERSON, shade_of(rng, *TROUSERS), Pattern.CLOTH)
    dark = Material(Label.PERSON, shade_of(rng, *HAIR))
    spine = [(0, 0, z) for z in (rng.uniform(0.7, 0.92), 1.1, 1.38, 1.47, 1.52)]
    torso = tube(spine, [0.19, 0.17, 0.2, 0.17, 0.05], top, sides=8)
    torso.positions_m[..., 0] *= 0.7
    parts = [
        torso,
        ellipsoid((0.015, 0, 1.62), (0.095, 0.078, 0.125), skin),
        ellipsoid((-0.015, 0, 1.655), (0.1, 0.088, 0.1), dark),
    ]
    for side in (-1, 1):
        step, y = side * stride_m, side * 0.09
        hand = (reach_m - 0.6 * step, side * 0.25, 0.85 + reach_m / 3)
        parts += [
            tube([(0, y, 0.98), (0.6 * step + 0.04, y, 0.5), (step, y, 0.06)], [0.1, 0.07, 0.05], trousers),
            ellipsoid((step + 0.05, y, 0.045), (0.14, 0.05, 0.05), dark),
            tube([(0, side * 0.18, 1.46), (hand[0] / 3, side * 0.24, 1.15), hand], [0.06, 0.05, 0.036], top),
            ellipsoid(hand, (0.04, 0.03, 0.08), skin),
        ]
    return join(parts).moved(size=rng.uniform(1.55, 1.88) / MODEL_HEIGHT_M)


@cache
def pedestrian(model: int) -> Mesh:
    rng = np.random.default_rng(model)
    return _figure(rng, stride_m=rng.uniform(0, 0.33), reach_m=0)


@cache
def cyclist(model: int) -> Mesh:
    rng = np.random.default_rng(model)
    frame = Material(Label.PERSON, shade_of(rng, *TOPS), gloss=0.05)
    tyre = Material(Label.PERSON, (0.1, 0.1, 0.1))
    angles = np.linspace(0, np.pi, 7)
    half_wheel = 0.33 * np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)
    rear, crank, saddle, bars, front = [
        (x, 0, z) for x, z in [(-0.4, 0.35), (0.05, 0.3), (-0.05, 0.95), (0.5, 1.1), (0.68, 0.35)]
    ]
    struts = [(rear, crank), (rear, saddle), (crank, saddle), (crank, bars), (saddle, bars), (bars, front)]
    return join(
        [
            _figure(rng, stride_m=0.15, reach_m=0.45).moved(z=0.12),
            *(tube(strut, 0.02, frame, sides=3) for strut in struts),
            *(
                tube(half_wheel * flip + hub, 0.025, tyre, sides=3)
                for hub in (rear, front)
                for flip in (1, -1)
            ),
        ]
    )
