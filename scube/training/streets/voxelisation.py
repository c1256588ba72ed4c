"""A street's surfaces as voxels: shells with their hidden sides, and only a floor indoors."""

import math

import cv2
import numpy as np
import torch
from jaxtyping import Float32, Int64

from scube.core.voxels import FINE_VOXEL_M, GRID_SHAPE, VoxelGrid
from scube.render.cpu.vectors import cross, dot
from scube.training.streets.layout import Layout
from scube.training.streets.materials import CUTOUT, TILE, atlas, is_solid, kernel
from scube.training.streets.mesh import POSITION, UV, Mesh, join
from scube.training.streets.raster import FARTHEST, NOTHING, rasterize
from scube.training.streets.shading import surface
from scube.training.streets.vectors import Vector, add, corner_of, mix, saturate, scale

SAMPLE_STEP_M = 0.6 * FINE_VOXEL_M  # Under 1 / sqrt(2) of a voxel, so that a shell has no pinholes.
NEIGHBOURS = np.ones((3, 3), np.uint8)

Plan = Float32[np.ndarray, "y x"]  # A height for each column of the grid.
Hits = Int64[np.ndarray, "voxel 4"]  # A voxel's indices, and the triangle that it shows.


def voxelise(layout: Layout, snow: float, origin_m: Vector) -> VoxelGrid:
    """Colours are the surfaces' own, without light or shadow."""
    standing = join([*layout.buildings, layout.objects])
    ground_triangles, ground_m = _from_above(layout.ground, origin_m, GRID_SHAPE[:2])
    roofs_m = cv2.erode(_roof_heights(layout.buildings, origin_m), NEIGHBOURS)
    ground, indoors = (
        np.floor((plan - origin_m[2]) / FINE_VOXEL_M).astype(np.int32)
        for plan in (ground_m, roofs_m.clip(min=-1e3))
    )
    lowest = np.maximum(ground + 1, indoors)
    hits = np.concatenate(
        [
            _ground_hits(ground, ground_triangles + len(standing.vertices)),
            _sample_triangles(standing.vertices, standing.materials, atlas()[1], origin_m, lowest),
        ]
    )
    everything = join([standing, layout.ground])
    colors = _colors(everything.vertices, everything.materials, atlas()[0], snow, origin_m, hits)
    return VoxelGrid(
        origin_m=torch.tensor(origin_m),
        indices=torch.from_numpy(hits[:, :3].astype(np.int16)),
        spans=torch.ones(len(hits), dtype=torch.uint8),
        labels=torch.from_numpy(everything.labels.astype(np.uint8)[hits[:, 3]]),
        colors=torch.from_numpy(colors),
        seen=torch.zeros(len(hits), dtype=torch.bool),
    )


def _from_above(
    mesh: Mesh, corner_m: np.ndarray | Vector, columns: np.ndarray | tuple[int, int]
) -> tuple[np.ndarray, Plan]:
    """The top triangle and its height in each of a rectangle of columns."""
    projection = np.array(
        [(1, 0, 0, -corner_m[0]), (0, 1, 0, -corner_m[1]), (0, 0, 0, 1), (0, 0, 1, 0)], float
    )
    projection[:2] /= FINE_VOXEL_M
    return rasterize(mesh, projection, columns[0], columns[1])


def _roof_heights(buildings: list[Mesh], origin_m: Vector) -> Plan:
    """The top of each building within its foundations, so not over porches or under eaves."""
    roofs_m = np.full(GRID_SHAPE[1::-1], FARTHEST, np.float32)
    for building in buildings:
        heights_m = building.positions_m[..., 2]
        floor = building.only(heights_m.max(axis=1) < heights_m.min() + 1e-3)
        corners = (floor.positions_m[..., :2].reshape(-1, 2) - origin_m[:2]) / FINE_VOXEL_M
        least, most = np.clip([corners.min(axis=0), corners.max(axis=0) + 1], 0, GRID_SHAPE[:2]).astype(int)
        if (most > least).all():
            view = (origin_m[:2] + least * FINE_VOXEL_M, most - least)
            window = roofs_m[least[1] : most[1], least[0] : most[0]]
            is_inside = _from_above(floor, *view)[0] != NOTHING
            np.maximum(window, _from_above(building, *view)[1], out=window, where=is_inside)
    return roofs_m


def _ground_hits(levels: np.ndarray, triangles: np.ndarray) -> Hits:
    """The top voxel of each column, and those under it down to where a lower neighbour begins."""
    steps = levels - cv2.erode(levels.astype(np.float32), NEIGHBOURS).astype(np.int32)
    layers = []
    for down in range(max(steps.max(), 1)):
        level = levels - down
        y, x = np.nonzero((down < steps.clip(min=1)) & (level >= 0) & (level < GRID_SHAPE[2]))
        layers.append(np.stack([x, y, level[y, x], triangles[y, x]], axis=1))
    return np.concatenate(layers)


@kernel
def _misses_grid(a: Vector, b: Vector, c: Vector) -> bool:
    for axis in range(3):
        if max(a[axis], b[axis], c[axis]) < 0 or min(a[axis], b[axis], c[axis]) >= GRID_SHAPE[axis]:
            return True
    return False


@kernel
def _sample_triangles(
    vertices: np.ndarray, materials: np.ndarray, solids: np.ndarray, origin_m: Vector, lowest: np.ndarray
) -> np.ndarray:
    """The voxels at or over `lowest` that hold a solid point of a triangle.

    Later triangles claim voxels first, since details are built after what they are fixed to.
    """
    taken = np.zeros((GRID_SHAPE[2] // 8, GRID_SHAPE[1], GRID_SHAPE[0]), np.uint8)  # A bit for each voxel.
    step = SAMPLE_STEP_M / FINE_VOXEL_M
    found = []
    for index in range(len(vertices) - 1, -1, -1):
        a, b, c = _in_voxels(vertices, index, origin_m)
        if _misses_grid(a[0], b[0], c[0]):
            continue
        is_cutout, tile = materials[index, CUTOUT] > 0, int(materials[index, TILE])
        base = add(b[0], a[0], -1.0)
        area, length = cross(base, add(c[0], a[0], -1.0)), math.sqrt(dot(base, base)) + 1e-9
        rows = int(math.sqrt(dot(area, area)) / length / step) + 1
        for row in range(rows):
            start, end = mix(a[0], c[0], row / rows), mix(b[0], c[0], row / rows)
            start_uv, end_uv = mix(a[1], c[1], row / rows), mix(b[1], c[1], row / rows)
            count = int(length * (1 - row / rows) / step) + 1
            for sample in range(count + 1):
                u, v, _ = mix(start_uv, end_uv, sample / count)
                if is_cutout and not is_solid(solids, tile, u, v):
                    continue
                point = mix(start, end, sample / count)
                if _misses_grid(point, point, point):
                    continue
                x, y, z = int(point[0]), int(point[1]), int(point[2])
                if z >= lowest[y, x] and not taken[z // 8, y, x] & 1 << z % 8:
                    taken[z // 8, y, x] |= 1 << z % 8
                    found.append((x, y, z, index))
    return np.array(found).reshape(-1, 4)


@kernel
def _in_voxels(vertices: np.ndarray, index: int, origin_m: Vector) -> tuple:
    """A triangle's corners, each as grid and tile coordinates, with its longest edge first."""
    a, b, c = (
        _corner(vertices, index, 0, origin_m),
        _corner(vertices, index, 1, origin_m),
        _corner(vertices, index, 2, origin_m),
    )
    ab, bc, ca = add(b[0], a[0], -1.0), add(c[0], b[0], -1.0), add(a[0], c[0], -1.0)
    if dot(ab, ab) >= max(dot(bc, bc), dot(ca, ca)):
        return a, b, c
    return (b, c, a) if dot(bc, bc) >= dot(ca, ca) else (c, a, b)


@kernel
def _corner(vertices: np.ndarray, index: int, corner: int, origin_m: Vector) -> tuple[Vector, Vector]:
    position = scale(add(corner_of(vertices, index, corner, POSITION), origin_m, -1.0), 1 / FINE_VOXEL_M)
    return position, (
        np.float64(vertices[index, corner, UV]),
        np.float64(vertices[index, corner, UV + 1]),
        0.0,
    )


@kernel
def _colors(
    vertices: np.ndarray,
    materials: np.ndarray,
    texels: np.ndarray,
    snow: float,
    origin_m: Vector,
    hits: np.ndarray,
) -> np.ndarray:
    colors = np.empty((len(hits), 3), np.uint8)
    for hit in range(len(hits)):
        center = add(origin_m, (hits[hit, 0] + 0.5, hits[hit, 1] + 0.5, hits[hit, 2] + 0.5), FINE_VOXEL_M)
        color, _, _ = surface(
            vertices, materials, texels, snow, hits[hit, 3], center, (0.0, 0.0, -1.0), FINE_VOXEL_M / 4
        )
        for channel in range(3):
            colors[hit, channel] = 255 * saturate(color[channel])
    return colors
