"""The sun, the sky and the air. Light is linear, and a sunlit white wall is about 3."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scube.render.cpu.vectors import dot
from scube.training.streets.chance import pick
from scube.training.streets.materials import CLOUD_TILE, VARIANTS, kernel, sample_tile
from scube.training.streets.setting import Hour, Setting, Weather
from scube.training.streets.vectors import Vector, add, mix, saturate, scale

CLOUD_COVER = {
    Weather.CLEAR: (-0.3, 0.0),
    Weather.CLOUDS: (0.25, 0.65),
    Weather.OVERCAST: (1.0, 1.4),
    Weather.HAZE: (1.0, 1.4),
    Weather.SNOW: (0.2, 1.6),
}


class Sky(NamedTuple):
    """A tuple, so that kernels can take it."""

    towards_sun: Vector
    sunlight: Vector
    skylight: Vector  # On open level ground.
    zenith: Vector
    horizon: Vector
    cloud: Vector
    cloud_cover: float
    cloud_offset: float
    visibility_m: float
    lamps_on: float  # From 0 by day to 1 at night.
    snow: float

    @property
    def is_sunny(self) -> bool:
        return self.sunlight[0] > self.skylight[0]


def direction(azimuth: float, elevation: float) -> Vector:
    level = math.cos(elevation)
    return level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)


def make_sky(rng: Generator, setting: Setting) -> Sky:
    cover = rng.uniform(*CLOUD_COVER[setting.weather])
    if setting.hour is Hour.DAY:
        elevation_deg, lamps_on = rng.uniform(18, 68), 0.0
        sunlight = np.array([1, 0.93, rng.uniform(0.72, 0.88)]) * rng.uniform(2.2, 3.4)
        zenith = np.array([0.13, 0.32, 0.85]) + rng.uniform(0, 0.2)
        horizon, cloud = np.array([0.85, 1.0, 1.2]), np.array([1.5, 1.52, 1.58])
    elif setting.hour is Hour.DUSK:
        elevation_deg, lamps_on = rng.uniform(4, 12), 0.6
        sunlight = np.array([1, 0.5, 0.2]) * rng.uniform(0.3, 1.5)
        zenith = np.array([0.07, 0.11, 0.26])
        horizon = np.array(pick(rng, [(0.75, 0.42, 0.24), (0.55, 0.36, 0.36), (0.6, 0.48, 0.3)]))
        cloud = np.array([0.36, 0.28, 0.31])
    else:
        elevation_deg, lamps_on, sunlight = 45, 1.0, np.zeros(3)
        zenith = np.array([0.002, 0.003, 0.008]) * rng.uniform(0.5, 2.5)
        horizon = cloud = np.array(pick(rng, [(0.016, 0.012, 0.011), (0.008, 0.011, 0.02)]))
    skylight = 0.4 * zenith + 0.12 * horizon + 0.17 * cloud + 0.012 * lamps_on
    if cover > 0.9:
        sunlight, skylight, horizon = sunlight * 0.03, 0.8 * cloud + 0.012 * lamps_on, (cloud + horizon) / 2
    glare = rng.uniform(0.9, 1.9) if setting.hour is Hour.DAY else 1  # Many cameras bleach the sky.
    is_hazy = setting.weather is Weather.HAZE
    return Sky(
        direction(rng.uniform(0, 2 * math.pi), math.radians(elevation_deg)),
        tuple(sunlight),
        tuple(skylight),
        tuple(zenith * glare),
        tuple(horizon * glare**0.5),
        tuple(cloud * glare),
        cloud_cover=cover,
        cloud_offset=rng.uniform(0, VARIANTS),
        visibility_m=rng.uniform(160, 500) if is_hazy else rng.uniform(3000, 12000),
        lamps_on=lamps_on,
        snow=rng.uniform(0.7, 1) if setting.weather is Weather.SNOW else 0.0,
    )


@kernel
def sky_color(sky: Sky, texels: np.ndarray, ray: Vector) -> Vector:
    """The light from a unit direction: a gradient, a glow round the sun and a flat layer of cloud."""
    up = max(ray[2], 0.0)
    color = mix(sky.zenith, sky.horizon, 1 / (1 + 5 * up + 14 * up * up))
    color = add(color, sky.sunlight, 0.012 / (1.004 - dot(ray, sky.towards_sun)))
    reach = 0.22 / (up + 0.14)
    tile, u, v = CLOUD_TILE + int(sky.cloud_offset), ray[0] * reach + sky.cloud_offset, ray[1] * reach
    density = sample_tile(texels, tile, u, v, 0.0)[0] - 1.65 + sky.cloud_cover * 1.3
    density += 0.2 * (sample_tile(texels, tile, 4.3 * u, 4.3 * v, 0.0)[0] - 1)
    cloud = scale(sky.cloud, 1.1 - 0.45 * saturate(density * 0.7))
    color = mix(color, cloud, saturate(density * 4) * saturate(up * 10))
    return mix(color, sky.horizon, saturate(200 / sky.visibility_m - 0.4 * up))


@kernel
def light_panorama(sky: Sky, texels: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`sky_color` for a picture of unit directions."""
    light = np.empty(directions.shape, np.float32)
    for row, column in np.ndindex(directions.shape[:2]):
        x, y, z = directions[row, column]
        light[row, column, 0], light[row, column, 1], light[row, column, 2] = sky_color(
            sky, texels, (x, y, z)
        )
    return light
