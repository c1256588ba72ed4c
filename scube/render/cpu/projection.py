"""Projects 3D Gaussians to 2D splats (EWA splatting: perspective, linearised at each centre).

`project_gaussian` is plain arithmetic on tuples. Numba compiles it for one Gaussian at a time in the
forward pass, and autograd differentiates the same lines over whole tensors in the backward pass.
"""

import math
from typing import NamedTuple

import numpy as np

from scube.core.camera import Camera
from scube.render.conventions import DILATION_PX2, MIN_ALPHA, NEAR_PLANE_M, NEAR_PLANE_SIGMAS, VIEW_MARGIN
from scube.render.cpu.kernels import Real, inlined, kernel
from scube.render.cpu.vectors import Vector, add_scaled, cross, dot

# The conic (xx, xy, yy) is the inverse of the covariance in pixels.
GEOMETRY_FIELDS = ("x", "y", "xx", "xy", "yy", "depth")
SPLAT_FIELDS = (*GEOMETRY_FIELDS, "opacity", "red", "green", "blue")
SPLAT = np.dtype([(name, np.float32) for name in SPLAT_FIELDS], align=True)
# The pixels that a splat can touch, without `right` and `bottom`. All zero for one that is not drawn.
BOX = np.dtype([(name, np.uint16) for name in ("left", "top", "right", "bottom")], align=True)

# A bare Python number in a kernel would widen the arithmetic to float64.
HALF, ONE, TWO = np.float32(0.5), np.float32(1), np.float32(2)
DILATION = np.float32(DILATION_PX2)


class ImageAxis(NamedTuple):
    """The horizontal or the vertical half of a camera."""

    direction: Vector
    focal: Real
    center: Real
    size: Real


class Lens(NamedTuple):
    """A camera in a form that kernels can take."""

    position: Vector
    forward: Vector
    across: ImageAxis
    down: ImageAxis

    @staticmethod
    def of(camera: Camera) -> "Lens":
        right, down, forward, position = map(tuple, camera.camera_to_scene[:3].T.float().numpy(force=True))
        return Lens(
            position,
            forward,
            ImageAxis(right, *np.array([camera.fx, camera.cx, camera.width], np.float32)),
            ImageAxis(down, *np.array([camera.fy, camera.cy, camera.height], np.float32)),
        )


@inlined
def _clamp(value: Real, low: Real, high: Real) -> Real:
    """Written with `abs`, which scalars and tensors have in common."""
    return HALF * (abs(value - low) - abs(value - high) + low + high)


@inlined
def _unrotate(vector: Vector, wxyz: tuple[Real, ...]) -> Vector:
    """Turn a vector back by a quaternion of any length."""
    w, axis = wxyz[0], (wxyz[1], wxyz[2], wxyz[3])
    turned = cross(vector, axis)
    return add_scaled(vector, TWO / (w * w + dot(axis, axis)), add_scaled(cross(turned, axis), w, turned))


@inlined
def _project_on_axis(
    axis: ImageAxis, forward: Vector, offset: Vector, scale: Vector, wxyz: tuple[Real, ...]
) -> tuple[Real, Vector]:
    """The centre's pixel coordinate, and how far one standard deviation along each own axis moves it."""
    inverse_depth = ONE / dot(forward, offset)
    pixel = axis.focal * dot(axis.direction, offset) * inverse_depth + axis.center
    margin = np.float32(VIEW_MARGIN) * axis.size
    slope = (_clamp(pixel, -margin, axis.size + margin) - axis.center) / axis.focal
    x, y, z = _unrotate(add_scaled(axis.direction, -slope, forward), wxyz)
    zoom = axis.focal * inverse_depth
    return pixel, (zoom * scale[0] * x, zoom * scale[1] * y, zoom * scale[2] * z)


@inlined
def project_gaussian(lens: Lens, mean: Vector, scale: Vector, wxyz: tuple[Real, ...]) -> tuple[Real, ...]:
    """The splat's `GEOMETRY_FIELDS`, then its variance across and down."""
    offset = add_scaled(mean, -ONE, lens.position)
    x, u = _project_on_axis(lens.across, lens.forward, offset, scale, wxyz)
    y, v = _project_on_axis(lens.down, lens.forward, offset, scale, wxyz)
    variance_x, variance_y = dot(u, u) + DILATION, dot(v, v) + DILATION
    # Lagrange's identity gives the determinant with no subtraction, which long thin splats need.
    area = cross(u, v)
    inverse = ONE / (dot(area, area) + DILATION * (variance_x + variance_y - DILATION))
    xx, xy, yy = variance_y * inverse, -dot(u, v) * inverse, variance_x * inverse
    return x, y, xx, xy, yy, dot(lens.forward, offset), variance_x, variance_y


@inlined
def _pixel_range(center: Real, radius: Real, size: Real) -> tuple[Real, Real]:
    """The first pixel whose centre is within the radius, and the one after the last."""
    return max(np.ceil(center - radius - HALF), np.float32(0)), min(np.floor(center + radius + HALF), size)


@kernel
def project(
    lens: Lens,
    means: np.ndarray,
    scales: np.ndarray,
    rotations: np.ndarray,
    opacities: np.ndarray,
    colors: np.ndarray,
    splats: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Fill in the splat and the box of each Gaussian that shows. Other rows are left as they are."""
    for i in range(len(means)):
        mean = means[i, 0], means[i, 1], means[i, 2]
        scale = scales[i, 0], scales[i, 1], scales[i, 2]
        near_plane = max(NEAR_PLANE_M, NEAR_PLANE_SIGMAS * max(scale))
        in_front = dot(lens.forward, add_scaled(mean, -ONE, lens.position)) > near_plane
        if not (in_front and opacities[i] >= MIN_ALPHA):
            continue
        wxyz = rotations[i, 0], rotations[i, 1], rotations[i, 2], rotations[i, 3]
        x, y, xx, xy, yy, depth, variance_x, variance_y = project_gaussian(lens, mean, scale, wxyz)
        sigmas_squared = TWO * math.log(opacities[i] * np.float32(1 / MIN_ALPHA))
        left, right = _pixel_range(x, math.sqrt(sigmas_squared * variance_x), lens.across.size)
        top, bottom = _pixel_range(y, math.sqrt(sigmas_squared * variance_y), lens.down.size)
        if math.isfinite(x + y + xx + xy + yy) and left < right and top < bottom:
            splat, box = splats[i], boxes[i]
            splat.x, splat.y, splat.xx, splat.xy, splat.yy, splat.depth = x, y, xx, xy, yy, depth
            splat.red, splat.green, splat.blue = colors[i, 0], colors[i, 1], colors[i, 2]
            splat.opacity = opacities[i]
            box.left, box.top, box.right, box.bottom = left, top, right, bottom
