"""Which views are worth matching: those that show the same things from somewhere else."""

import math
from collections.abc import Sequence

import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera, neighbours
from scube.core.capture import RIG_SPAN_M

Neighbours = list[list[int]]  # For each view, the indices of its partners, best first.

MOST_NEIGHBOURS = 2
CANDIDATES = 24  # The nearest cameras: four time steps of a full rig.
LEAST_WORTH = 0.005
GOOD_WORTH = 0.17  # More than the side-by-side cameras of a rig are worth to each other.
LEAST_BASELINE_M = 0.05  # A turn on the spot moves a lens this much.
PROBE_GRID = (12, 6)
PROBE_DEPTHS_M = (6.0, 10.0, 16.0, 26.0, 42.0)  # Where the things of a street are.
ENOUGH_PARALLAX = math.radians(1.0)  # Some six pixels at the network's size.
HALF_WORTH_PARALLAX = math.radians(30.0)  # From angles this far apart, a surface no longer looks the same.


def choose_neighbours(
    cameras: Sequence[Camera], least_worth: float = LEAST_WORTH, least_rig_worth: float = 0
) -> Neighbours:
    """The best partners of each view, among those that measure at least a share of its picture.

    A larger share can be asked of cameras so close that they may belong to one rig.
    """
    chosen = []
    for camera, candidates in zip(cameras, neighbours(cameras, CANDIDATES), strict=True):
        rays = camera.resized(*PROBE_GRID).rays()
        probes = camera.position + rays[..., None, :] * rays.new_tensor(PROBE_DEPTHS_M)[:, None]
        worths = {}
        for other in candidates:
            baseline_m = (cameras[other].position - camera.position).norm()
            worth = _worth(probes, camera, cameras[other]) if baseline_m >= LEAST_BASELINE_M else 0
            if worth >= max(least_worth, least_rig_worth if baseline_m < RIG_SPAN_M else 0):
                worths[other] = worth
        chosen.append(sorted(worths, key=worths.__getitem__, reverse=True)[:MOST_NEIGHBOURS])
    return chosen


def parallax(points: Float[Tensor, "*point 3"], camera: Camera, other: Camera) -> Float[Tensor, "*point"]:
    """The angle in radians between two cameras' rays to each point, as the length of its chord."""
    ours, theirs = (F.normalize(points - one.position, dim=-1) for one in (camera, other))
    return (ours - theirs).norm(dim=-1)


def _worth(probes: Float[Tensor, "*point 3"], camera: Camera, other: Camera) -> float:
    angles = parallax(probes, camera, other)
    measured = (angles / ENOUGH_PARALLAX).clamp(max=1) / (1 + (angles / HALF_WORTH_PARALLAX) ** 2)
    return float((measured * other.contains(*other.project(probes))).mean())
