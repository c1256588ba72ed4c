"""Arithmetic on tuples of three, for kernels. The parts may also be tensors, under autograd."""

from scube.render.cpu.kernels import Real, inlined

Vector = tuple[Real, Real, Real]


@inlined
def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def add_scaled(a: Vector, factor: Real, b: Vector) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]
