"""Where photos overlap: one depth for each surface, so that seams do not jump, and one owner, so that
nothing is built twice."""

from collections.abc import Sequence
from itertools import compress

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.camera import Camera, neighbours
from scube.core.capture import RIG_SPAN_M
from scube.nn.images import blur, dilate, fill, sample
from scube.perception.cells import Cells

SAME_SURFACE = 0.45  # Log depths farther apart than this belong to different things.
REACH_CELLS = 14  # How far from an overlap its correction is felt.
BORDER_SHARE = 0.2  # A photo's claim fades over this share of its width, towards its sides.
# Photos take turns at these weights, so that near ties make no patchwork. A rule by pairs, such as "the
# earlier wins", can go round in a circle and leave a surface to nobody.
SENIORITIES = (1.2, 1.0, 1.1, 1.0)


def reconcile_depths(views: Sequence[Cells]) -> list[Cells]:
    """Move each view's depth towards the mean of all that see the same surface from about the same place.

    Views farther apart are brought together by matching, and averaging would only blur what that measured.
    """
    positions_m = torch.stack([cells.camera.position for cells in views])
    together = (torch.cdist(positions_m, positions_m) < RIG_SPAN_M).fill_diagonal_(False).tolist()
    return [_reconcile(cells, list(compress(views, row))) for cells, row in zip(views, together, strict=True)]


def owned_cells(views: Sequence[Cells]) -> list[Bool[Tensor, "row column"]]:
    """The cells of each view whose surface no view nearby shows better."""
    return [_owned(views, *pair) for pair in enumerate(neighbours([cells.camera for cells in views]))]


def _owned(views: Sequence[Cells], index: int, around: Sequence[int]) -> Bool[Tensor, "row column"]:
    cells = views[index]
    points = cells.camera.unproject(cells.depth_m)
    own_claim = _claim(cells.camera, *cells.camera.project(points)) * SENIORITIES[index % len(SENIORITIES)]
    lost = torch.zeros_like(cells.depth_m)
    for other_index in around:
        other = views[other_index]
        pixels, depth_m = other.camera.project(points)
        inside = other.camera.contains(pixels, depth_m)
        if inside.any():
            their_depth_m, valid = sample(torch.stack([other.depth_m, other.valid], dim=-1), pixels).unbind(
                -1
            )
            visible = inside & (valid > 0.99) & ((depth_m / their_depth_m).log() < SAME_SURFACE)
            claim = _claim(other.camera, pixels, depth_m) * SENIORITIES[other_index % len(SENIORITIES)]
            lost = lost.maximum(visible & (claim > own_claim))
    # Neighbours overlap by a cell, so that no crack opens between them.
    return dilate(1 - lost, 1) > 0


def _claim(camera: Camera, pixels: Float[Tensor, "*point 2"], depth_m: Tensor) -> Float[Tensor, "*point"]:
    """How well a camera shows points: finely, and away from its sides."""
    across = pixels[..., 0] / camera.width
    return camera.fx / depth_m * (across.minimum(1 - across) / BORDER_SHARE).clamp(max=1)


def _reconcile(cells: Cells, others: Sequence[Cells]) -> Cells:
    points = cells.camera.unproject(cells.depth_m)
    votes, shift = torch.zeros_like(cells.depth_m), torch.zeros_like(cells.depth_m)
    for other in others:
        pixels, depth_m = other.camera.project(points)
        inside = other.camera.contains(pixels, depth_m)
        if inside.any():
            their_depth_m, solid = sample(torch.stack([other.depth_m, other.solid], dim=-1), pixels).unbind(
                -1
            )
            log_ratio = (their_depth_m / depth_m.clamp(min=1e-3)).log()
            vote = inside * solid * cells.solid * (log_ratio.abs() < SAME_SURFACE)
            votes += vote
            shift += vote * log_ratio
    if not votes.any():
        return cells
    weights = votes.clamp(max=1)
    smooth = blur(shift / (1 + votes), 2) / blur(weights, 2).clamp(min=1e-6)
    reach = (4 * blur(blur(weights, REACH_CELLS), REACH_CELLS // 2)).clamp(max=1).maximum(weights)
    return cells.scaled((fill(smooth, weights) * reach).exp())
