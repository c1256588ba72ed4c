"""Joining the cost volume with the depth that each photo gives by itself.

The volume is read at multiples of each cell's own depth, which makes it a likelihood of that depth's error.
Whole surfaces share such errors, so cells first vote on a smooth correction, which also reaches those that
matched nothing. Each then moves on as far as its own match outweighs its spread. A flat likelihood moves
nothing, and that is what plain surfaces, the epipole and whatever no neighbour sees are given.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.capture import RIG_SPAN_M, View
from scube.core.labels import Label
from scube.nn.images import blur, resize, sample
from scube.perception.cells import Cells
from scube.perception.mvsplat.matcher import match_views
from scube.perception.mvsplat.neighbours import GOOD_WORTH, choose_neighbours, parallax
from scube.perception.mvsplat.network import MVSplat, Prediction
from scube.perception.mvsplat.polishing import polishing_factors
from scube.perception.mvsplat.votes import ERRORS, Logits, Map, laplace, quantiles, shared_error

HALF_TRUST_PARALLAX = math.radians(0.15)  # About what calibrated poses are off by.
HALF_TRUST_CONTRAST = 1.0  # In logits, from a cell's mean match to its best. Plain surfaces have less.
HALF_TRUST_MISAIM = math.radians(0.2)
FIT_ROUNDS = 4
LEAST_TRUST = 0.2  # For a vote.
MATCHED_TRUST = 0.25  # For a cell to count as measured.

# These were fitted to LiDAR.
VOTE_GAIN, OWN_GAIN = 3.2, 1.0  # On the likelihood: in the vote, and for the cell itself.
REFINED_GAIN, REFINED_SCALE = 0.6, 0.8  # For the network's refined depth, whose scale is in its own spreads.
OWN_SCALE, LEAST_OWN_SCALE = 0.45, 0.005  # The error that is left after the vote: in spreads, and at least.
MOVABLE_TRUST = 0.5  # Vehicles and people may have moved: they do not vote, and believe their match less.
# The worth of a depth that puts a cell on another view's surface, in front of it, and in its sky.
ON_SURFACE, IN_FRONT, IN_SKY = 6.0, -1.5, -8.0
SURFACE_THICKNESS = 0.05  # In log depth, besides the surface's spread.
QUANTILES = (0.16, 0.43, 0.84)  # A standard deviation either side, and the least relative error.


@dataclass(frozen=True, eq=False)
class Match:
    """What matching says about the error of one view's reading."""

    aim: float  # From 0 to 1: whether the poses are good enough for any of it.
    trust: Map  # From 0 to 1: whether the cell is a textured surface that a neighbour shows from elsewhere.
    volume: Logits  # In half precision, since every view's is kept for the second round.
    refined_error: Map  # By the network's final depth.
    refined_spread: Map


def fuse_depths(network: MVSplat, views: Sequence[View], readings: Sequence[Cells]) -> list[Cells]:
    """Correct the readings of the views that overlap others with a baseline. The rest cost nothing."""
    neighbours = choose_neighbours([view.camera for view in views], least_rig_worth=GOOD_WORTH)
    matched = [index for index, others in enumerate(neighbours) if others]
    predictions = match_views(network, views, neighbours, matched)
    fused, matches = list(readings), {}
    for index, prediction in zip(matched, predictions, strict=True):
        others = [readings[other] for other in neighbours[index]]
        matches[index] = _read_match(prediction, readings[index], others)
        fused[index] = _corrected(readings[index], matches[index])

    # A second round lets each view lean on what its neighbours have measured.
    first_round = tuple(fused)
    for index, match in matches.items():
        agreements = [_agreement(readings[index], first_round[other]) for other in neighbours[index]]
        cells = _corrected(readings[index], match, sum(agreements) / math.sqrt(len(agreements)))
        factors = polishing_factors(views[index], cells, [views[other] for other in neighbours[index]])
        matched_well = match.aim * blur(match.trust, 2) > MATCHED_TRUST
        fused[index] = replace(cells.scaled(factors**match.aim), matched=matched_well)
    return fused


def _read_match(prediction: Prediction, cells: Cells, others: Sequence[Cells]) -> Match:
    size, points = cells.depth_m.shape, cells.camera.unproject(cells.depth_m)
    angles = torch.zeros_like(cells.depth_m)
    for other in others:
        pixels, depth_m = other.camera.project(points)
        shown = other.camera.contains(pixels, depth_m) * sample(other.valid, pixels)
        angles = angles.maximum(parallax(points, cells.camera, other.camera) * shown)

    volume = prediction.read(resize(prediction.matched, *size), _possible_depths_m(cells))
    contrast = volume.amax(-1) - volume.mean(-1)
    trust = cells.solid * _above(angles, HALF_TRUST_PARALLAX) * _above(contrast, HALF_TRUST_CONTRAST)
    refined_error = -(cells.depth_m * resize(1 / prediction.depth_m, *size)).log()
    baseline_m = max((other.camera.position - cells.camera.position).norm() for other in others)
    aim = 1.0 if baseline_m > RIG_SPAN_M else _aim(angles, refined_error, trust * cells.ground)
    return Match(aim, trust, volume.half(), refined_error, resize(prediction.depth_spread, *size))


def _aim(angles: Map, errors: Map, weights: Map) -> float:
    """From 0 to 1, how well the cameras' directions seem to be known, judged by the weighted cells.

    A wrong scale multiplies every parallax, but a wrong direction adds to it, and over a short baseline
    that ruins depth. So a line is fitted from predicted to matched parallax, and should pass through zero.
    """
    design = torch.stack([torch.ones_like(angles), angles], dim=-1).flatten(0, 1).double()
    matched, weights = (angles * (-errors).exp()).flatten().double(), weights.flatten()
    weighted = design.T * weights
    for _ in range(FIT_ROUNDS):
        line = torch.linalg.pinv(weighted @ design) @ (weighted @ matched)
        weighted = design.T * (weights / (1 + ((design @ line - matched) / HALF_TRUST_PARALLAX).square()))
    return 1 / (1 + (float(line[0]) / HALF_TRUST_MISAIM) ** 4)


def _above(values: Map, threshold: float) -> Map:
    """A soft step from 0 to 1."""
    return values.square() / (values.square() + threshold**2)


def _agreement(cells: Cells, other: Cells) -> Logits:
    """How well each possible depth fits what another view shows where it would put the cell."""
    points = cells.camera.position + cells.camera.rays()[:, :, None] * _possible_depths_m(cells)[..., None]
    pixels, depth_m = other.camera.project(points)
    sky = other.classes[..., Label.SKY] * other.valid
    maps = torch.stack([other.depth_m, other.depth_spread, other.solid, sky], dim=-1)
    their_depth_m, spread, solid, sky = sample(maps, pixels).unbind(-1)
    gap = (their_depth_m / depth_m.clamp(min=1e-3)).log() / (spread + SURFACE_THICKNESS)
    worth = solid * (ON_SURFACE / (1 + gap.square()) + IN_FRONT * (gap - 1).sigmoid()) + IN_SKY * sky
    return worth * other.camera.contains(pixels, depth_m)


def _corrected(cells: Cells, match: Match, agreement: Logits | float = 0) -> Cells:
    errors, likelihood = ERRORS.to(cells.depth_m.device), match.volume.float() + agreement
    still = 1 - cells.classes[..., Label.VEHICLE] - cells.classes[..., Label.PERSON]
    shared = shared_error(
        cells, VOTE_GAIN * match.trust[..., None] * likelihood, still * (match.trust > LEAST_TRUST)
    )

    misfit = (errors - match.refined_error[..., None]) / (REFINED_SCALE * match.refined_spread[..., None])
    belief = match.trust * (MOVABLE_TRUST + (1 - MOVABLE_TRUST) * still)
    own = belief[..., None] * (OWN_GAIN * likelihood - REFINED_GAIN * (1 + misfit.square()).log())
    prior = laplace(errors - shared[..., None], OWN_SCALE * cells.depth_spread[..., None] + LEAST_OWN_SCALE)
    low, error, high = quantiles(prior + own, *QUANTILES)
    spread = cells.depth_spread.lerp(cells.depth_spread.minimum((high - low) / 2), match.aim * match.trust)
    return replace(cells.scaled((match.aim * shared.lerp(error, match.trust)).exp()), depth_spread=spread)


def _possible_depths_m(cells: Cells) -> Float[Tensor, "row column error"]:
    return cells.depth_m[..., None] * ERRORS.to(cells.depth_m.device).exp()
