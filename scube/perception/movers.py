"""Vehicles and people that moved between photos. Left in, each would stand in the scene many times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Bool
from scipy import ndimage
from torch import Tensor

from scube.core.camera import neighbours
from scube.core.capture import RIG_SPAN_M
from scube.core.labels import Label
from scube.nn.images import dilate, sample
from scube.perception.cells import Cells

SEEN_PAST = 0.25  # In log depth: another photo shows something this much farther where the thing stood.
GONE_SHARE = 0.5  # Of a thing's cells.
JUMP = 0.2  # In log depth: neighbouring cells so far apart are of two things.
DRIVEN_THROUGH_M = 1.2  # Where a camera has been, nothing is parked.
RIM_CELLS = 2  # Outlines are inexact, and shadows go with their things.


def without_movers(views: Sequence[Cells]) -> list[Cells]:
    """The views with each thing masked whose place a photo from elsewhere shows to be empty."""
    still = []
    for cells, around in zip(views, neighbours([cells.camera for cells in views]), strict=True):
        elsewhere = [
            other
            for other in (views[index] for index in around)
            if (other.camera.position - cells.camera.position).norm() > RIG_SPAN_M
        ]
        if elsewhere:
            cells = replace(
                cells, valid=cells.valid * (1 - dilate(_moved(cells, elsewhere).float(), RIM_CELLS))
            )
        still.append(cells)
    return still


def _movable(cells: Cells) -> Tensor:
    return cells.classes[..., Label.VEHICLE] + cells.classes[..., Label.PERSON]


def _moved(cells: Cells, others: Sequence[Cells]) -> Bool[Tensor, "row column"]:
    log_depth, points_m = cells.depth_m.log(), cells.camera.unproject(cells.depth_m)
    nearest = dilate(-log_depth.where(_movable(cells) > 0.5, torch.inf), 1) + log_depth < JUMP
    things, count = ndimage.label(((_movable(cells) > 0.5) & nearest).cpu().numpy())
    sizes, gone = np.bincount(things.ravel()), np.zeros(count + 1, bool)
    for other in others:
        pixels, depth_m = other.camera.project(points_m)
        their_depth_m, valid = sample(torch.stack([other.depth_m, other.valid], dim=-1), pixels).unbind(-1)
        empty = (
            other.camera.contains(pixels, depth_m)
            & (valid > 0.99)
            & ((their_depth_m / depth_m).log() > SEEN_PAST)
        )
        empty |= (points_m - other.camera.position)[..., :2].norm(dim=-1) < DRIVEN_THROUGH_M
        gone |= np.bincount(things.ravel(), empty.cpu().numpy().ravel()) > GONE_SHARE * sizes
    gone[0] = False
    return torch.from_numpy(gone[things]).to(points_m.device)
