"""Rays against Gaussians as solid ellipsoids, through a tree of bounding boxes.

A Gaussian is solid where it alone is at least `SOLID_ALPHA` opaque. A ray that enters such an ellipsoid stops
where the Gaussian is densest along it, which is on the surface that it stands for and not on its skin.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Float32, Int64
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from torch import Tensor

from scube.core.gaussians import Gaussians
from scube.render.cpu.kernels import in_parallel, inlined, kernel
from scube.render.cpu.vectors import Vector, add_scaled, dot

SOLID_ALPHA = 0.25  # Low enough that the Gaussians of neighbouring pixels, or voxels, leave no gap.
THINNEST_M = 1e-4  # A flat Gaussian still needs an inverse.
LEAF_SIZE = 8
RAYS_PER_TASK = 4096
MAX_TREE_DEPTH = 64
MISS = -1


@dataclass(frozen=True, eq=False)
class Hits:
    """Where each ray ends."""

    ranges_m: Float[Tensor, " ray"]  # NaN for a miss.
    gaussians: Int64[Tensor, " ray"]  # The index of the one that was hit, or MISS.
    cosines: Float[Tensor, " ray"]  # Of the angle to the surface's normal; 0 for a miss.


class Tracer:
    """An index of Gaussians, built once for any number of rays."""

    def __init__(self, gaussians: Gaussians) -> None:
        solid = (gaussians.opacities > SOLID_ALPHA).nonzero()[:, 0]
        # A balanced k-d tree lists its points so that each half, quarter and so on is compact in space.
        tree = KDTree(gaussians.means_m[solid], LEAF_SIZE, compact_nodes=False)
        self._indices = solid[torch.tensor(tree.indices)]
        gaussians = gaussians[self._indices]
        radii_sigmas = (2 * (gaussians.opacities / SOLID_ALPHA).log()).sqrt()
        radii_m = (gaussians.scales_m * radii_sigmas[:, None]).clamp(min=THINNEST_M).numpy()[:, None]
        axes = Rotation.from_quat(gaussians.rotations_wxyz.numpy(), scalar_first=True).as_matrix().astype("f")
        self._means_m = gaussians.means_m.numpy()
        self._to_unit_ball = axes / radii_m  # Applied to row vectors.
        extents_m = np.linalg.norm(axes * radii_m, axis=2)
        self._leaf_starts = _halvings(len(gaussians))
        self._boxes_m = _box_tree(self._means_m - extents_m, self._means_m + extents_m, self._leaf_starts)

    def trace(
        self,
        origins_m: Float[Tensor, "ray 3"],
        directions: Float[Tensor, "ray 3"],
        near_m: float = 0,
        far_m: float = math.inf,
    ) -> Hits:
        """The first hit between two distances along each unit direction."""
        rays = torch.cat([origins_m, directions], dim=1).float().numpy()
        ranges_m, cosines = np.full(len(rays), far_m, np.float32), np.zeros(len(rays), np.float32)
        struck = np.full(len(rays), MISS)
        tree = self._boxes_m, self._leaf_starts, self._means_m, self._to_unit_ball

        def trace_some(task: int) -> None:
            some = slice(task * RAYS_PER_TASK, (task + 1) * RAYS_PER_TASK)
            _trace(*tree, rays[some], np.float32(near_m), ranges_m[some], struck[some], cosines[some])

        in_parallel(trace_some, math.ceil(len(rays) / RAYS_PER_TASK))
        hit = struck != MISS
        ranges_m[~hit] = np.nan
        struck[hit] = self._indices.numpy()[struck[hit]]
        return Hits(*map(torch.from_numpy, (ranges_m, struck, cosines)))


def _halvings(count: int) -> Int64[np.ndarray, " leaf_and_end"]:
    """Where the leaves start when a list is halved again and again, and where the last one ends."""
    starts = np.array([0, count])
    while count > LEAF_SIZE * (len(starts) - 1):
        starts = np.union1d(starts, (starts[:-1] + starts[1:]) // 2)
    return starts


def _box_tree(
    lows_m: Float32[np.ndarray, "gaussian 3"],
    highs_m: Float32[np.ndarray, "gaussian 3"],
    leaf_starts: Int64[np.ndarray, " leaf_and_end"],
) -> Float32[np.ndarray, "node 6"]:
    """The least and greatest corners of a binary tree in which node i has the children 2i + 1 and 2i + 2."""
    if not len(lows_m):
        return np.zeros((1, 6), np.float32)
    levels: list[np.ndarray] = []
    starts = leaf_starts[:-1]
    while not levels or len(lows_m) > 1:
        lows_m, highs_m = np.minimum.reduceat(lows_m, starts), np.maximum.reduceat(highs_m, starts)
        levels.insert(0, np.hstack([lows_m, highs_m]))
        starts = np.arange(0, len(lows_m), 2)
    return np.vstack(levels)


@kernel
def _trace(
    boxes: np.ndarray,
    leaf_starts: np.ndarray,
    means: np.ndarray,
    to_unit_ball: np.ndarray,
    rays: np.ndarray,
    near: float,
    ranges: np.ndarray,
    struck: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """Walk the tree, nearer child first. `ranges` comes in as the farthest that a hit may be."""
    first_leaf, one = len(boxes) // 2, np.float32(1)
    nodes, entries = np.empty(MAX_TREE_DEPTH, np.int64), np.empty(MAX_TREE_DEPTH, np.float32)
    for i in range(len(rays)):
        origin, direction = (rays[i, 0], rays[i, 1], rays[i, 2]), (rays[i, 3], rays[i, 4], rays[i, 5])
        inverse = one / direction[0], one / direction[1], one / direction[2]
        nodes[0], entries[0], waiting = 0, near, 1
        while waiting:
            waiting -= 1
            node = nodes[waiting]
            if entries[waiting] >= ranges[i]:
                continue
            if node >= first_leaf:
                for gaussian in range(leaf_starts[node - first_leaf], leaf_starts[node - first_leaf + 1]):
                    distance = _densest_at(means, to_unit_ball, gaussian, origin, direction)
                    if near < distance < ranges[i]:
                        ranges[i], struck[i] = distance, gaussian
                continue
            left = _entry(boxes, 2 * node + 1, origin, inverse, near)
            right = _entry(boxes, 2 * node + 2, origin, inverse, near)
            nodes[waiting], entries[waiting] = 2 * node + 1 + (right > left), max(left, right)
            nodes[waiting + 1], entries[waiting + 1] = 2 * node + 2 - (right > left), min(left, right)
            waiting += 2
        if struck[i] != MISS:
            cosines[i] = _incidence(to_unit_ball, struck[i], direction)


@inlined
def _entry(boxes: np.ndarray, node: int, origin: Vector, inverse: Vector, near: float) -> float:
    """How far along the ray a box begins, or infinity if the ray misses it."""
    enters, leaves = near, np.float32(np.inf)
    for axis in (0, 1, 2):
        low = (boxes[node, axis] - origin[axis]) * inverse[axis]
        high = (boxes[node, axis + 3] - origin[axis]) * inverse[axis]
        enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
    return enters if enters <= leaves else np.float32(np.inf)  # type: ignore[return-value]


@inlined
def _densest_at(
    means: np.ndarray, to_unit_ball: np.ndarray, gaussian: int, origin: Vector, direction: Vector
) -> float:
    """How far along the ray a Gaussian is densest, or infinity if it is not solid there."""
    offset = means[gaussian, 0] - origin[0], means[gaussian, 1] - origin[1], means[gaussian, 2] - origin[2]
    p, d = _times(offset, to_unit_ball, gaussian), _times(direction, to_unit_ball, gaussian)
    t = dot(p, d) / dot(d, d)
    gap = add_scaled(p, -t, d)
    return t if dot(gap, gap) < 1 else np.float32(np.inf)  # type: ignore[return-value]


@inlined
def _incidence(to_unit_ball: np.ndarray, gaussian: int, direction: Vector) -> float:
    """Rays of one direction stop in one plane through a Gaussian. Its normal is the inverse covariance times
    that direction: the thin axis of a flat Gaussian, and the ray itself for a round one."""
    d, m = _times(direction, to_unit_ball, gaussian), to_unit_ball[gaussian]
    normal = dot(m[0], d), dot(m[1], d), dot(m[2], d)
    return dot(d, d) / math.sqrt(dot(normal, normal))


@inlined
def _times(v: Vector, matrices: np.ndarray, i: int) -> Vector:
    return (
        v[0] * matrices[i, 0, 0] + v[1] * matrices[i, 1, 0] + v[2] * matrices[i, 2, 0],
        v[0] * matrices[i, 0, 1] + v[1] * matrices[i, 1, 1] + v[2] * matrices[i, 2, 1],
        v[0] * matrices[i, 0, 2] + v[1] * matrices[i, 1, 2] + v[2] * matrices[i, 2, 2],
    )
