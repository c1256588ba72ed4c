"""The lie of the land: how a straight, level plan is bent and draped to become the scene."""

import math
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

STATIONS_M = np.arange(-400.0, 400.5, 1.0)
LEAST_RADIUS_M = 90.0  # A tighter bend would fold the plots on its inside.
CROWN_M = 0.07
STEEPEST_CAMBER, STEEPEST_ROLL = 0.03, 0.018  # Of an uneven street: across it, and along it.
HILLS_FROM_M = 260.0

Values = Float[np.ndarray, "*point"] | float


@dataclass(frozen=True, eq=False)
class Land:
    """In the plan, x runs along the main road's centre line and y to its left."""

    headings: Float[np.ndarray, " station"]
    center_line_m: Float[np.ndarray, "2 station"]
    waves: Float[np.ndarray, "wave 4"]  # Wave vector (2), phase and amplitude of the ground's swell.
    hill_height_m: float
    half_width_m: float
    rig_y_m: float
    crown_m: float = CROWN_M

    def heading(self, plan_x: Values) -> np.ndarray:
        return np.interp(plan_x, STATIONS_M, self.headings)

    def to_scene(self, plan_x: Values, plan_y: Values) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where a point of the plan lands, at the level of the road."""
        heading = self.heading(plan_x)
        x = np.interp(plan_x, STATIONS_M, self.center_line_m[0]) - plan_y * np.sin(heading)
        y = np.interp(plan_x, STATIONS_M, self.center_line_m[1]) + plan_y * np.cos(heading) - self.rig_y_m
        return x, y, self.height_m(x, y) + self._crown_m(plan_y)

    def height_m(self, x: Values, y: Values) -> np.ndarray:
        """The ground's height at a scene point, without the road's crown."""
        swell = sum(
            size * (np.sin(kx * x + ky * y + phase) - math.sin(phase)) for kx, ky, phase, size in self.waves
        )
        return swell - self._crown_m(self.rig_y_m)

    def hills_m(self, x: Values, y: Values) -> np.ndarray:
        """What the hills on the horizon add."""
        bearing, phase = np.arctan2(y, x), self.waves[0, 2]
        ridge = 0.5 + sum(np.sin(count * (bearing + phase * count)) / (count + 1) for count in (2, 3, 7, 13))
        rise = np.clip((np.hypot(x, y) - HILLS_FROM_M) / 1100, 0, 1)
        return self.hill_height_m * np.maximum(ridge, 0) * rise**2 * (3 - 2 * rise)

    def _crown_m(self, plan_y: Values) -> np.ndarray:
        return self.crown_m * np.maximum(1 - np.square(plan_y / self.half_width_m), 0)


def make_land(rng: Generator, half_width_m: float, rig_y_m: float) -> Land:
    curvature = np.zeros_like(STATIONS_M)
    for start_m in (rng.uniform(-130, -70), rng.uniform(-15, 50), rng.uniform(110, 150)):
        if rng.random() < 0.5:
            in_bend = (start_m < STATIONS_M) & (start_m + rng.uniform(25, 55) > STATIONS_M)
            curvature[in_bend] = rng.uniform(-1, 1) / LEAST_RADIUS_M
    origin = len(STATIONS_M) // 2
    headings = np.cumsum(curvature)
    headings -= headings[origin]
    center_line_m = np.cumsum([np.cos(headings), np.sin(headings)], axis=1)
    wave_numbers = 2 * np.pi / rng.uniform(260, 700, 3)
    bearings, phases = rng.uniform(0, 2 * np.pi, (2, 3))
    grade = 0.04 * rng.random() ** 2.5
    waves = [wave_numbers * np.cos(bearings), wave_numbers * np.sin(bearings), phases, grade / wave_numbers]
    hill_height_m = max(rng.uniform(-60, 170), 8)
    return Land(
        headings,
        center_line_m - center_line_m[:, [origin]],
        np.stack(waves, 1),
        hill_height_m,
        half_width_m,
        rig_y_m,
    )


def roughened(rng: Generator, land: Land) -> Land:
    """The same land with short swells, and a road that falls away to its gutters."""
    wave_numbers, (bearings, phases) = 2 * np.pi / rng.uniform(70, 180, 2), rng.uniform(0, 2 * np.pi, (2, 2))
    sizes_m = rng.uniform(0, STEEPEST_ROLL) / wave_numbers
    swells = np.stack([wave_numbers * np.cos(bearings), wave_numbers * np.sin(bearings), phases, sizes_m], 1)
    crown_m = rng.uniform(0, STEEPEST_CAMBER) * land.half_width_m
    return replace(land, waves=np.vstack([land.waves, swells]), crown_m=crown_m)
