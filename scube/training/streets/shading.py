"""The colour of a point on a triangle, and the light that it sends to a camera."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, UInt8

from scube.core.labels import Label
from scube.render.cpu.vectors import cross, dot
from scube.training.streets.lighting import ShadowMaps, ambient_light, lamplight, sunshine
from scube.training.streets.materials import CLOUD_TILE, COLOR, GLOSS, GLOW, LABEL, TILE, kernel, sample_tile
from scube.training.streets.mesh import NORMAL, POSITION, UV
from scube.training.streets.sky import Sky, sky_color
from scube.training.streets.vectors import Vector, add, corner_of, mix, saturate, scale, times, unit

STAIN_SPAN_M = 37.0  # Stains repeat far more rarely than any tile, which hides the tiles' repeats.
STAIN_STRENGTH = 0.22
SNOW_COLOR = (0.9, 0.91, 0.94)


class Stage(NamedTuple):
    """All that the kernels read."""

    vertices: Float32[np.ndarray, "triangle 3 8"]
    materials: Float32[np.ndarray, "triangle column"]
    texels: UInt8[np.ndarray, "tiles texel 4"]
    sky: Sky
    sun_map: ShadowMaps
    sky_maps: ShadowMaps
    lamps: Float[np.ndarray, "lamp 2 3"]


@kernel
def _material_color(materials: np.ndarray, triangle: int, column: int) -> Vector:
    return (
        np.float64(materials[triangle, column]),
        np.float64(materials[triangle, column + 1]),
        np.float64(materials[triangle, column + 2]),
    )


@kernel
def interpolate(vertices: np.ndarray, triangle: int, point: Vector) -> tuple[Vector, float, float, float]:
    """The normal, the tile coordinates and the tiles per metre at a point of a triangle."""
    origin = corner_of(vertices, triangle, 0, POSITION)
    first = add(corner_of(vertices, triangle, 1, POSITION), origin, -1.0)
    second = add(corner_of(vertices, triangle, 2, POSITION), origin, -1.0)
    area, offset = cross(first, second), add(point, origin, -1.0)
    inverse = 1 / (dot(area, area) + 1e-20)
    b, c = dot(cross(offset, second), area) * inverse, dot(cross(first, offset), area) * inverse
    normal = scale(corner_of(vertices, triangle, 0, NORMAL), 1 - b - c)
    normal = add(
        add(normal, corner_of(vertices, triangle, 1, NORMAL), b), corner_of(vertices, triangle, 2, NORMAL), c
    )
    u, v = vertices[triangle, 0, UV], vertices[triangle, 0, UV + 1]
    u1, v1 = vertices[triangle, 1, UV] - u, vertices[triangle, 1, UV + 1] - v
    u2, v2 = vertices[triangle, 2, UV] - u, vertices[triangle, 2, UV + 1] - v
    tiles_per_m = math.sqrt(abs(u1 * v2 - u2 * v1) * math.sqrt(inverse))
    return unit(normal), u + b * u1 + c * u2, v + b * v1 + c * v2, tiles_per_m


@kernel
def surface(
    vertices: np.ndarray,
    materials: np.ndarray,
    texels: np.ndarray,
    snow: float,
    triangle: int,
    point: Vector,
    ray: Vector,
    footprint_m: float,
) -> tuple[Vector, Vector, float]:
    """The sRGB colour, the normal on the side that a unit ray meets, and the shine."""
    normal, u, v, tiles_per_m = interpolate(vertices, triangle, point)
    label = materials[triangle, LABEL]
    if label != Label.VEGETATION.value:  # Leaves keep the normals of the crown that they form.
        facing = dot(normal, ray)
        normal = scale(normal, -1.0) if facing > 0 else normal
        footprint_m /= math.sqrt(abs(facing) + 0.02)
    tile = int(materials[triangle, TILE])
    red, green, blue, shine = sample_tile(texels, tile, u, v, footprint_m * tiles_per_m)
    across, along = (point[0] + 0.6 * point[2]) / STAIN_SPAN_M, (point[1] + 0.7 * point[2]) / STAIN_SPAN_M
    stain = sample_tile(texels, CLOUD_TILE, across, along, footprint_m / STAIN_SPAN_M)[0] - 1
    color = times(_material_color(materials, triangle, COLOR), (red, green, blue))
    color = scale(color, 1 + STAIN_STRENGTH * stain)
    if snow > 0:
        settled = snow * normal[2] + 0.5 * (stain + green - 1)
        settled -= 0.75 if label == Label.ROAD.value else 0.4
        color = mix(color, SNOW_COLOR, saturate(4 * settled))
    return color, normal, shine


@kernel
def _reflection(stage: Stage, point: Vector, ray: Vector, surroundings: Vector) -> Vector:
    """What a mirror shows: the sky, over a made-up ragged skyline."""
    blotch = sample_tile(
        stage.texels, CLOUD_TILE, ray[0] * 0.4 + point[0] / 60, ray[1] * 0.4 + ray[2] * 0.3, 0.0
    )[0]
    is_sky = saturate(20 * (ray[2] + 0.5 * blotch - 0.65))
    return mix(scale(surroundings, 0.3 * blotch * blotch), sky_color(stage.sky, stage.texels, ray), is_sky)


@kernel
def radiance(
    stage: Stage, triangle: int, eye: Vector, ray: Vector, distance_m: float, spread: float
) -> Vector:
    """The linear light along a unit ray that ends on a triangle. `spread` is a pixel's angle."""
    sky = stage.sky
    point = add(eye, ray, distance_m)
    color, normal, shine = surface(
        stage.vertices, stage.materials, stage.texels, sky.snow, triangle, point, ray, spread * distance_m
    )
    light = ambient_light(sky, stage.sky_maps, point, normal)
    if stage.materials[triangle, LABEL] == Label.VEGETATION.value:  # Light passes through leaves.
        light = add(
            light, sky.sunlight, sunshine(sky, stage.sun_map, point, unit(add(normal, sky.towards_sun, 1.1)))
        )
    else:
        light = add(light, sky.sunlight, sunshine(sky, stage.sun_map, point, normal))
    if sky.lamps_on > 0:
        light = add(light, lamplight(stage.lamps, point, normal), sky.lamps_on)
    result = times(times(color, color), light)  # Squaring stands in for the sRGB curve.
    gloss = stage.materials[triangle, GLOSS]
    if gloss * shine > 0:
        facing = -dot(normal, ray)
        fresnel = shine * (gloss + 0.4 * (1 - abs(facing)) ** 5)
        result = mix(result, _reflection(stage, point, add(ray, normal, 2 * facing), sky.skylight), fresnel)
    glow = _material_color(stage.materials, triangle, GLOW)
    result = add(result, times(glow, add((0.1, 0.1, 0.1), color, 1.0)), shine * sky.lamps_on)
    return mix(sky.horizon, result, math.exp(-distance_m / sky.visibility_m))
