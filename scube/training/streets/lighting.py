"""What reaches a surface: the sun and the sky through shadow maps, and the lamps."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32

from scube.render.cpu.vectors import dot
from scube.training.streets.materials import kernel
from scube.training.streets.mesh import Mesh
from scube.training.streets.raster import parallel_projection, rasterize
from scube.training.streets.sky import Sky, direction
from scube.training.streets.vectors import Vector, add, corner_of, saturate, scale

SHADOWED_CENTER_M = (20.0, 0.0, 0.0)
SHADOWED_SPAN_M = 200.0  # Farther out nothing casts a shadow.
SUN_MAP_PX = 2400
SKY_MAP_PX = 640
# The sky's light comes from a spiral of directions; the share that a point sees is its ambient occlusion.
SKY_DIRECTIONS = [direction(2.4 * step, math.asin(0.97 - 0.085 * step)) for step in range(8)]
BOUNCED_SHARE = 0.3  # Of the skylight, what reaches even a hidden wall. Hidden ground gets far less.
BOUNCED_SUNLIGHT = 0.09  # What sunlit ground throws on a wall.
LAMP_REACH_M = 30.0
LAMP_SOFTNESS_M = 4.0  # Keeps walls close to a lamp from burning out.


class ShadowMaps(NamedTuple):
    projections: Float[np.ndarray, "map 4 4"]
    nearness_m: Float32[np.ndarray, "map size size"]


def cast_shadows(casters: Mesh, directions: list[Vector], size_px: int) -> ShadowMaps:
    projections = [
        parallel_projection(way, SHADOWED_CENTER_M, SHADOWED_SPAN_M, size_px) for way in directions
    ]
    maps = [rasterize(casters, projection, size_px, size_px)[1] for projection in projections]
    return ShadowMaps(np.stack(projections), np.stack(maps))


@kernel
def _unshadowed(
    projections: np.ndarray, maps: np.ndarray, index: int, point: Vector, normal: Vector
) -> float:
    """The lit share of the four texels round a point, which is lifted off its surface by over a texel."""
    size = maps.shape[1]
    point = add(point, normal, 1.3 * SHADOWED_SPAN_M / size * (1 - 0.7 * max(normal[2], 0.0) ** 8))
    x = dot(corner_of(projections, index, 0, 0), point) + projections[index, 0, 3] - 0.5
    y = dot(corner_of(projections, index, 1, 0), point) + projections[index, 1, 3] - 0.5
    if not (0 <= x < size - 1 and 0 <= y < size - 1):
        return 1.0
    nearness_m = dot(corner_of(projections, index, 3, 0), point) + SHADOWED_SPAN_M / size
    lit = 0.0
    for corner in range(4):
        column, row = int(x) + corner % 2, int(y) + corner // 2
        lit += (maps[index, row, column] < nearness_m) * (1 - abs(x - column)) * (1 - abs(y - row))
    return lit


@kernel
def sunshine(sky: Sky, sun_map: ShadowMaps, point: Vector, normal: Vector) -> float:
    """The share of the sunlight that a surface catches."""
    facing = dot(normal, sky.towards_sun)
    if facing <= 0:
        return 0.0
    return facing * _unshadowed(sun_map.projections, sun_map.nearness_m, 0, point, normal)


@kernel
def ambient_light(sky: Sky, sky_maps: ShadowMaps, point: Vector, normal: Vector) -> Vector:
    projections, maps = sky_maps
    seen, total = 0.02, 0.02
    for index in range(len(maps)):
        weight = dot(normal, corner_of(projections, index, 3, 0)) + 0.1
        if weight > 0:
            seen += weight * _unshadowed(projections, maps, index, point, normal)
            total += weight
    bounced = BOUNCED_SHARE * (1 - 0.75 * saturate(normal[2]))
    openness = bounced + (1 - bounced) * seen / total
    light = scale(sky.skylight, 0.68 + 0.32 * normal[2])
    return scale(add(light, sky.sunlight, BOUNCED_SUNLIGHT * (1.1 - normal[2])), openness)


@kernel
def lamplight(lamps: np.ndarray, point: Vector, normal: Vector) -> Vector:
    """Light from lamps, each a position and a colour, that shine mostly downwards and cast no shadows."""
    light = (0.0, 0.0, 0.0)
    for lamp in range(len(lamps)):
        offset = add(corner_of(lamps, lamp, 0, 0), point, -1.0)
        squared = dot(offset, offset) + LAMP_SOFTNESS_M**2
        if squared < LAMP_REACH_M**2:
            spread = (0.15 + saturate(dot(offset, normal) / math.sqrt(squared))) / squared
            beam = 0.2 + saturate(offset[2] / math.sqrt(squared))
            light = add(light, corner_of(lamps, lamp, 1, 0), spread * beam * (1 - squared / LAMP_REACH_M**2))
    return light
