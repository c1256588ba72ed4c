"""Arithmetic on tuples of three numbers, which kernels keep in registers."""

import math

import numpy as np

from scube.render.cpu.vectors import dot
from scube.training.streets.materials import kernel

Vector = tuple[float, float, float]


@kernel
def corner_of(vertices: np.ndarray, triangle: int, corner: int, column: int) -> Vector:
    """Three neighbouring columns of one vertex."""
    return (
        np.float64(vertices[triangle, corner, column]),
        np.float64(vertices[triangle, corner, column + 1]),
        np.float64(vertices[triangle, corner, column + 2]),
    )


@kernel
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def add(a: Vector, b: Vector, factor: float) -> Vector:
    """a + factor b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@kernel
def mix(a: Vector, b: Vector, share: float) -> Vector:
    return add(scale(a, 1 - share), b, share)


@kernel
def unit(a: Vector) -> Vector:
    return scale(a, 1 / math.sqrt(dot(a, a) + 1e-20))


@kernel
def saturate(value: float) -> float:
    return min(max(value, 0.0), 1.0)
