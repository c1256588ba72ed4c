"""A z-buffer for photos and shadow maps alike, with cut-out tiles.

Triangles are scanned in homogeneous coordinates (Olano and Greer, 1997): the inverse of a triangle's three
(x, y, w) gives barycentric weights that are linear over the image, so that nothing needs clipping.
"""

import math

import numpy as np
from jaxtyping import Float, Float32, Int32

from scube.render.cpu.vectors import cross, dot
from scube.training.streets.materials import CUTOUT, TILE, atlas, is_solid, kernel
from scube.training.streets.mesh import POSITION, UV, Mesh
from scube.training.streets.vectors import Vector, add, corner_of, scale

NOTHING = -1
FARTHEST = -1e9
SEAM_PX = 1e-4  # Spans are widened by this much, so that rounding opens no cracks between triangles.


def rasterize(
    mesh: Mesh, projection: Float[np.ndarray, "4 4"], width: int, height: int
) -> tuple[Int32[np.ndarray, "height width"], Float32[np.ndarray, "height width"]]:
    """Each pixel's nearest triangle, and its nearness.

    The projection takes a point to (x, y, w, n): it lands on the pixel (x / w, y / w) with nearness n / w.
    """
    triangles = np.full((height, width), NOTHING, np.int32)
    nearness = np.full((height, width), FARTHEST, np.float32)
    rows = tuple(tuple(row) for row in projection.astype(float))
    _scan(mesh.vertices, mesh.materials, atlas()[1], rows, triangles, nearness)
    return triangles, nearness


def parallel_projection(towards: Vector, center_m: Vector, span_m: float, size_px: int) -> np.ndarray:
    """A square view from far off in a direction. Nearness is metres; from straight above, columns are x."""
    right = np.array([1.0, 0, 0]) if towards[2] == 1 else np.cross((0, 0, 1), towards)
    right /= np.linalg.norm(right)
    axes = np.stack([right, np.cross(towards, right)]) * size_px / span_m
    return np.vstack([np.column_stack([axes, size_px / 2 - axes @ center_m]), (0, 0, 0, 1), (*towards, 0)])


@kernel
def _apply(row: tuple[float, float, float, float], point: Vector) -> float:
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]


@kernel
def _project(rows: tuple, point: Vector) -> Vector:
    return _apply(rows[0], point), _apply(rows[1], point), _apply(rows[2], point)


@kernel
def _blend(edges: tuple[Vector, Vector, Vector], a: float, b: float, c: float) -> Vector:
    """The linear function of (x, y, 1) that interpolates three vertex values, over w."""
    return add(add(scale(edges[0], a), edges[1], b), edges[2], c)


@kernel
def _span(edges: tuple[Vector, Vector, Vector], y: float, width: int) -> tuple[int, int]:
    """The columns of a row in which no barycentric weight is negative."""
    left, right = 0.0, float(width)
    for edge in edges:
        offset = edge[1] * y + edge[2]
        if edge[0] > 0:
            left = max(left, -offset / edge[0])
        elif edge[0] < 0:
            right = min(right, -offset / edge[0])
        elif offset < 0:
            return 0, 0
    if left > right + SEAM_PX:
        return 0, 0
    return math.ceil(left - 0.5 - SEAM_PX), math.floor(right - 0.5 + SEAM_PX) + 1


@kernel
def _scan(
    vertices: np.ndarray,
    materials: np.ndarray,
    solids: np.ndarray,
    rows: tuple,
    triangles: np.ndarray,
    nearness: np.ndarray,
) -> None:
    height, width = triangles.shape
    for index in range(len(vertices)):
        p = corner_of(vertices, index, 0, POSITION)
        q = corner_of(vertices, index, 1, POSITION)
        r = corner_of(vertices, index, 2, POSITION)
        a, b, c = _project(rows, p), _project(rows, q), _project(rows, r)
        if max(a[2], b[2], c[2]) <= 0 or max(a[0], b[0], c[0]) < 0:
            continue
        if min(a[0] - width * a[2], b[0] - width * b[2], c[0] - width * c[2]) > 0:
            continue
        top, bottom = 0, height
        if min(a[2], b[2], c[2]) > 1e-6:
            ys = (a[1] / a[2], b[1] / b[2], c[1] / c[2])
            top, bottom = max(math.ceil(min(ys) - 0.5), 0), min(math.floor(max(ys) - 0.5) + 1, height)
        determinant = dot(a, cross(b, c))
        if top >= bottom or abs(determinant) < 1e-6:
            continue
        inverse = 1 / determinant
        edges = (scale(cross(b, c), inverse), scale(cross(c, a), inverse), scale(cross(a, b), inverse))
        near = _blend(edges, _apply(rows[3], p), _apply(rows[3], q), _apply(rows[3], r))
        one = _blend(edges, 1.0, 1.0, 1.0)
        u = _blend(edges, vertices[index, 0, UV], vertices[index, 1, UV], vertices[index, 2, UV])
        v = _blend(edges, vertices[index, 0, UV + 1], vertices[index, 1, UV + 1], vertices[index, 2, UV + 1])
        is_cutout, tile = materials[index, CUTOUT] > 0, int(materials[index, TILE])
        for row in range(top, bottom):
            left, right = _span(edges, row + 0.5, width)
            for column in range(left, right):
                pixel = (column + 0.5, row + 0.5, 1.0)
                here = dot(near, pixel)
                if here <= nearness[row, column]:
                    continue
                if is_cutout:
                    w = 1 / dot(one, pixel)
                    if not is_solid(solids, tile, dot(u, pixel) * w, dot(v, pixel) * w):
                        continue
                nearness[row, column] = here
                triangles[row, column] = index
