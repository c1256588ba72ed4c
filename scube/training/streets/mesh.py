"""Triangle meshes, and the few shapes from which everything is built."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Float32
from numpy.typing import ArrayLike

from scube.render.cpu.vectors import cross, dot
from scube.training.streets.materials import LABEL, Material, kernel
from scube.training.streets.vectors import Vector, add, corner_of, unit

POSITION, NORMAL, UV = 0, 3, 6  # The columns of a vertex.
QUAD_TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
UNIT_CUBE = np.array([[x, y, z] for z in (0, 1) for x, y in UNIT_SQUARE])
CUBE_FACES = np.array([[0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7], [4, 5, 6, 7], [3, 2, 1, 0]])


@dataclass(frozen=True, eq=False)
class Mesh:
    """Two-sided triangles that share no vertices."""

    vertices: Float32[np.ndarray, "triangle 3 8"]  # Position in metres, normal, tile coordinates.
    materials: Float32[np.ndarray, "triangle column"]  # Each triangle's `Material.row`.

    @property
    def positions_m(self) -> Float32[np.ndarray, "triangle 3 3"]:
        return self.vertices[..., POSITION:NORMAL]

    @property
    def labels(self) -> Float32[np.ndarray, " triangle"]:
        return self.materials[:, LABEL]

    def only(self, keep: Bool[np.ndarray, " triangle"]) -> "Mesh":
        return Mesh(self.vertices[keep], self.materials[keep])

    def moved(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, size: float = 1) -> "Mesh":
        """Scaled, turned left about z by `yaw` radians, then shifted."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        linear = np.eye(8, dtype=np.float32)
        linear[NORMAL : NORMAL + 2, NORMAL : NORMAL + 2] = (cos, sin), (-sin, cos)
        linear[:NORMAL, :NORMAL] = size * linear[NORMAL:UV, NORMAL:UV]
        vertices = self.vertices.reshape(-1, 8) @ linear + np.array([x, y, z, 0, 0, 0, 0, 0], np.float32)
        return Mesh(vertices.reshape(-1, 3, 8), self.materials)


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    return Mesh(
        np.concatenate([part.vertices for part in parts]), np.concatenate([part.materials for part in parts])
    )


@kernel
def _flat_vertices(corners: np.ndarray, span_m: float) -> np.ndarray:
    """Two flat triangles per quad, over which a tile repeats with its rows level."""
    vertices = np.empty((2 * len(corners), 3, 8), np.float32)
    for quad in range(len(corners)):
        diagonal = add(corner_of(corners, quad, 2, 0), corner_of(corners, quad, 0, 0), -1.0)
        other = add(corner_of(corners, quad, 3, 0), corner_of(corners, quad, 1, 0), -1.0)
        normal = unit(cross(diagonal, other))
        across = (1.0, 0.0, 0.0) if abs(normal[2]) > 0.98 else unit((-normal[1], normal[0], 0.0))
        up = cross(normal, across)
        for half in range(2):
            for corner in range(3):
                point = corner_of(corners, quad, QUAD_TRIANGLES[half, corner], 0)
                values = (*point, *normal, dot(point, across) / span_m, dot(point, up) / span_m)
                for column in range(8):
                    vertices[2 * quad + half, corner, column] = values[column]
    return vertices


def _per_vertex(values: np.ndarray) -> Float[np.ndarray, "triangle 3 column"]:
    """Spread values at the corners of quads over the vertices of their triangles."""
    return values[..., QUAD_TRIANGLES, :].reshape(-1, 3, values.shape[-1])


def quads(corners: ArrayLike, material: Material) -> Mesh:
    """Flat faces from any number of fours of points. Repeat a point for a triangle."""
    vertices = _flat_vertices(np.array(corners, float, order="C").reshape(-1, 4, 3), material.pattern.span_m)
    return Mesh(vertices, material.row[None].repeat(len(vertices), axis=0))


def cards(
    origins: ArrayLike, across: ArrayLike, up: ArrayLike, material: Material, repeats: float = 1
) -> Mesh:
    """Parallelograms from their bottom left corners and edges. Each shows its tile `repeats` times across."""
    origin, wide, high = (np.reshape(vectors, (-1, 1, 3)) for vectors in (origins, across, up))
    mesh = quads(origin + UNIT_SQUARE[:, :1] * wide + UNIT_SQUARE[:, 1:] * high, material)
    mesh.vertices.reshape(-1, 2, 3, 8)[..., UV:] = UNIT_SQUARE[QUAD_TRIANGLES] * (repeats, 1)
    return mesh


def boxes(least: ArrayLike, size: ArrayLike, material: Material) -> Mesh:
    """One box or many, from their least corners."""
    corners = np.reshape(least, (-1, 1, 3)) + UNIT_CUBE * np.reshape(size, (-1, 1, 3))
    return quads(corners[:, CUBE_FACES], material)


def _cells(grid: Float[np.ndarray, "row column value"]) -> Float[np.ndarray, "row column 4 value"]:
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)


def sheet(grid: Float[np.ndarray, "row column 3"], material: Material) -> Mesh:
    """A faceted surface through a grid of points."""
    return quads(_cells(grid), material)


@kernel
def _grid_normals(grid: np.ndarray) -> np.ndarray:
    rows, columns, _ = grid.shape
    normals = np.empty_like(grid)
    for i in range(rows):
        for j in range(columns):
            down = add(
                corner_of(grid, min(i + 1, rows - 1), j, 0), corner_of(grid, max(i - 1, 0), j, 0), -1.0
            )
            across = add(
                corner_of(grid, i, min(j + 1, columns - 1), 0), corner_of(grid, i, max(j - 1, 0), 0), -1.0
            )
            normals[i, j] = unit(cross(down, across))
    return normals


def loft(grid: Float[np.ndarray, "row column 3"], material: Material) -> Mesh:
    """A smoothly shaded surface through a grid of points."""
    mesh = sheet(grid, material)
    mesh.vertices[..., NORMAL:UV] = _per_vertex(_cells(_grid_normals(np.ascontiguousarray(grid, float))))
    return mesh


@kernel
def _rings(path: np.ndarray, radii_m: np.ndarray, sides: int) -> np.ndarray:
    rings = np.empty((path.shape[1], sides + 1, 3))
    last = path.shape[1] - 1
    chord = unit(add(corner_of(path, 0, last, 0), corner_of(path, 0, 0, 0), -1.0))
    sideways = cross(chord, (1.0, 0.0, 0.0) if abs(chord[2]) > 0.95 else (0.0, 0.0, 1.0))
    for i in range(last + 1):
        axis = add(corner_of(path, 0, min(i + 1, last), 0), corner_of(path, 0, max(i - 1, 0), 0), -1.0)
        first = unit(cross(axis, sideways))
        second = unit(cross(axis, first))
        for j in range(sides + 1):
            angle = 2 * math.pi * j / sides
            point = add(corner_of(path, 0, i, 0), first, radii_m[i] * math.cos(angle))
            rings[i, j] = add(point, second, radii_m[i] * math.sin(angle))
    return rings


def tube(path: ArrayLike, radii_m: ArrayLike, material: Material, sides: int = 6) -> Mesh:
    """An open-ended round bar along a path, with one radius or one for each point."""
    points = np.array(path, float, order="C")
    return loft(_rings(points[None], np.full(len(points), radii_m, float), sides), material)


def ellipsoid(center: Vector, radii_m: Vector, material: Material) -> Mesh:
    polar, azimuth = np.meshgrid(np.linspace(0.02, 3.12, 6), np.linspace(0, 2 * np.pi, 9), indexing="ij")
    sphere = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], -1)
    return loft(center + sphere * radii_m, material)
