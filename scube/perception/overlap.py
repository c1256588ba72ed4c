"""Where photos overlap: one depth for each surface, so that seams do not jump, and one owner, so that
nothing is built twice."""

from collections.abc import Sequence
from itertools import compress, cycle
from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.camera import neighbours
from scube.core.capture import RIG_SPAN_M
from scube.nn.images import blur, dilate, fill, sample
from scube.perception.cells import Cells

SAME_SURFACE = 0.45  # Log depths farther apart than this belong to different things.
REACH_CELLS = 14  # How far from an overlap its correction is felt.
# A photo's claim fades over this share of its width, towards its sides. One that is alone at its spot keeps
# them, since others show them only from far off.
BORDER_SHARE, LONE_BORDER_SHARE = 0.2, 0.01
# Photos take turns at these weights, so that near ties make no patchwork. A rule by pairs, such as "the
# earlier wins", can go round in a circle and leave a surface to nobody.
SENIORITIES = (1.2, 1.0, 1.1, 1.0)


class Claimant(NamedTuple):
    cells: Cells
    seniority: float
    border_share: float

    def claim(self, pixels: Float[Tensor, "*point 2"], depth_m: Tensor) -> Float[Tensor, "*point"]:
        """How well it shows points: finely, and away from its sides."""
        camera = self.cells.camera
        across = pixels[..., 0] / camera.width
        return (
            self.seniority
            * camera.fx
            / depth_m
            * (across.minimum(1 - across) / self.border_share).clamp(max=1)
        )


def reconcile_depths(views: Sequence[Cells]) -> list[Cells]:
    """Move each view's depth towards the mean of all that see the same surface from about the same place.

    Views farther apart are brought together by matching, and averaging would only blur what that measured.
    """
    together = _together(views).tolist()
    return [_reconcile(cells, list(compress(views, row))) for cells, row in zip(views, together, strict=True)]


def owned_cells(views: Sequence[Cells]) -> list[Bool[Tensor, "row column"]]:
    """The cells of each view whose surface no view nearby shows better."""
    borders = [BORDER_SHARE if mates.any() else LONE_BORDER_SHARE for mates in _together(views)]
    claimants = list(map(Claimant, views, cycle(SENIORITIES), borders))
    around = neighbours([cells.camera for cells in views])
    return [_owned(one, [claimants[i] for i in near]) for one, near in zip(claimants, around, strict=True)]


def _together(views: Sequence[Cells]) -> Bool[Tensor, "view view"]:
    positions_m = torch.stack([cells.camera.position for cells in views])
    return (torch.cdist(positions_m, positions_m) < RIG_SPAN_M).fill_diagonal_(False)


def _owned(claimant: Claimant, rivals: Sequence[Claimant]) -> Bool[Tensor, "row column"]:
    cells = claimant.cells
    points = cells.camera.unproject(cells.depth_m)
    own_claim = claimant.claim(*cells.camera.project(points))
    lost = torch.zeros_like(cells.depth_m)
    for rival in rivals:
        other = rival.cells
        pixels, depth_m = other.camera.project(points)
        inside = other.camera.contains(pixels, depth_m)
        if inside.any():
            their_depth_m, valid = sample(torch.stack([other.depth_m, other.valid], dim=-1), pixels).unbind(
                -1
            )
            visible = inside & (valid > 0.99) & ((depth_m / their_depth_m).log() < SAME_SURFACE)
            lost = lost.maximum(visible & (rival.claim(pixels, depth_m) > own_claim))
    # Neighbours overlap by a cell, so that no crack opens between them.
    return dilate(1 - lost, 1) > 0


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
