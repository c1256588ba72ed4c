"""Flat roads and upright walls.

Predicted depth ripples by a few percent, which bends window frames as soon as one steps aside. Inverse
depth is linear in the ray on any plane, so planes are fitted in overlapping windows, and each cell moves
to the mean of those that fit well. A window across a corner or an edge fits badly and counts for nothing.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.labels import GROUND, Label
from scube.nn.images import blur, resize
from scube.perception.cells import Cells

# Window strides in cells (a window is five strides wide), and the relative error that still fits well.
WALL_SCALES = ((2, 0.03), (5, 0.05), (9, 0.05))
GROUND_SCALES = ((2, 0.02), (5, 0.025))
VEHICLE_SCALES = ((1, 0.02), (2, 0.03))
UPRIGHTNESS = 0.02  # The cost of a wall's lean. A pitched roof has enough evidence to pay it.
FARTHEST_MOVE = 0.2  # A cell this far off the plane is something else: a balcony, or a gap.
WINDOW_RADIUS = 2
MATCHED_SHARE = 0.4  # Of its way to the plane, for a cell that was measured: much of its relief is real.


def flatten_surfaces(cells: Cells) -> Cells:
    rays, inverse_depth = cells.camera.rays().double(), 1 / cells.depth_m.double()
    classes = cells.classes * cells.valid[..., None]
    surfaces = (
        (classes[..., GROUND].sum(-1), GROUND_SCALES, 0),
        (classes[..., Label.BUILDING], WALL_SCALES, UPRIGHTNESS),
        (classes[..., Label.VEHICLE], VEHICLE_SCALES, 0),
    )
    for probability, scales, uprightness in surfaces:
        weights = (2.5 * probability.double() - 0.75).clamp(0, 1)
        for stride, tolerance in scales:
            inverse_depth = _flatten(inverse_depth, rays, weights, stride, tolerance, uprightness)
    flat_m = 1 / inverse_depth.float()
    return replace(cells, depth_m=flat_m.where(cells.guessed, cells.depth_m.lerp(flat_m, MATCHED_SHARE)))


def _flatten(
    inverse_depth: Float[Tensor, "row column"],
    rays: Float[Tensor, "row column 3"],
    weights: Float[Tensor, "row column"],
    stride: int,
    tolerance: float,
    uprightness: float,
) -> Float[Tensor, "row column"]:
    # A plane's dot product with its points is 1, so these moments give the fit with least relative error.
    points = F.pad(rays / inverse_depth[..., None], (0, 1), value=1)
    moments = (points[..., None] * (points * weights[..., None])[..., None, :]).flatten(2)
    moments = F.avg_pool2d(moments.permute(2, 0, 1), stride, ceil_mode=True).permute(1, 2, 0)
    moments = blur(moments, WINDOW_RADIUS).unflatten(2, (4, 4))
    coverage = moments[..., 3, 3]
    moments = moments / coverage.clamp(min=1e-9)[..., None, None]
    scatter, mean = moments[..., :3, :3], moments[..., :3, 3]
    ridge = torch.diag(rays.new_tensor([1e-7, 1e-7, 1e-7 + uprightness * (stride / len(rays)) ** 2 * 25]))
    planes = torch.linalg.solve(scatter + ridge * (mean.square().sum(-1) + 1)[..., None, None], mean)

    squared_error = 1 - (planes * mean).sum(-1)
    trust = coverage * (-squared_error / tolerance**2).exp()
    blended = blur(F.pad(planes, (0, 1), value=1) * trust[..., None], WINDOW_RADIUS - 1)
    planes, trust = resize(blended, *weights.shape).split([3, 1], dim=-1)
    move = (planes * rays).sum(-1) / (trust[..., 0] + 1e-12) / inverse_depth - 1
    share = weights * (trust[..., 0] / (trust[..., 0] + 0.03)) * (-((move / FARTHEST_MOVE) ** 4)).exp()
    return inverse_depth * (1 + share * move)
