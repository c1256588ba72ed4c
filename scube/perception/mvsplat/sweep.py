"""The plane sweep: how well each cell matches its neighbours' photos if it lies at each of many depths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.scene import MIDGROUND_RANGE_M
from scube.perception.mvsplat.correlation import Features, Landings, correlate
from scube.perception.mvsplat.features import ZOOM_LEVELS, ZOOM_STEP

# The nearest plane, for a baseline of a metre. Longer ones need finer steps and see nothing so near twice.
NEAREST_M = 2.3
NEAREST_RANGE_M = (1.2, 4.0)
BASELINE_POWER = 0.25


@dataclass(frozen=True, eq=False)
class Sweep:
    """One view's cost volume."""

    inverse_depths: Float[Tensor, " plane"]  # Evenly spaced, from far to near.
    cost: Float[Tensor, "row column plane"]  # Higher is better; 0 is the cell's mean, and what is unseen.
    seen: Float[Tensor, "row column plane"]  # 1 where a neighbour has the point in its picture.


def sweep_planes(
    camera: Camera, features: Features, neighbours: Sequence[tuple[Camera, Features]], planes: int
) -> Sweep:
    """Average the matches over the neighbours that see each point. Cameras have one pixel per cell."""
    inverse_depths = _inverse_depths(camera, [other for other, _ in neighbours], planes)
    total = count = features.new_zeros(camera.height, camera.width, planes)
    for other, their_features in neighbours:
        landings = land(camera, other, inverse_depths)
        total, count = total + correlate(features, their_features, landings), count + landings.seen
    cost, seen = total / count.clamp(min=1), count.clamp(max=1)
    mean = cost.sum(-1, keepdim=True) / seen.sum(-1, keepdim=True).clamp(min=1)
    return Sweep(inverse_depths, cost - mean * seen, seen)


def land(camera: Camera, other: Camera, inverse_depths: Float[Tensor, " plane"]) -> Landings:
    """Project each cell into the other view, at each depth."""
    to_centres = other.intrinsics
    to_centres[:2, 2] -= 0.5
    projection = other.rotation @ to_centres.T
    at_infinity, epipole = camera.rays() @ projection, (camera.position - other.position) @ projection
    x, y, depth_ratio = (at_infinity[..., axis, None] + epipole[axis] * inverse_depths for axis in range(3))
    enlargement = depth_ratio.clamp_(min=1e-3).reciprocal_()
    x, y = x.mul_(enlargement), y.mul_(enlargement)
    zoom = enlargement.mul_(other.fx / camera.fx).log_().div_(math.log(ZOOM_STEP)).round_()

    inside_x, inside_y = x.clamp(0, other.width - 1.001), y.clamp(0, other.height - 1.001)
    outside = x.sub_(inside_x).abs_().add_(y.sub_(inside_y).abs_())
    seen = (outside < 0.5) & (zoom.abs() <= ZOOM_LEVELS)
    return Landings(inside_x, inside_y, zoom.clamp_(1 - ZOOM_LEVELS, ZOOM_LEVELS - 1).int(), seen)


def _inverse_depths(camera: Camera, others: Sequence[Camera], planes: int) -> Float[Tensor, " plane"]:
    baseline_m = max((float((other.position - camera.position).norm()) for other in others), default=1)
    nearest_m = min(max(NEAREST_M * baseline_m**BASELINE_POWER, NEAREST_RANGE_M[0]), NEAREST_RANGE_M[1])
    return torch.linspace(1 / MIDGROUND_RANGE_M, 1 / nearest_m, planes, device=camera.position.device)
