"""Distributions over the error of each cell's log depth, and how cells vote on the error that they share."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.labels import GROUND
from scube.nn.images import resize
from scube.perception.cells import Cells

Map = Float[Tensor, "row column"]
Logits = Float[Tensor, "row column error"]

ERRORS = torch.linspace(-2, 2, 41).sinh() / 3  # Up to a factor of three, and finest near none.
ERROR_WIDTHS = torch.gradient(ERRORS)[0]
VOTER_STRIDE, TALLY_STRIDE = 5, 2  # In cells.
LEAST_WEIGHT = 0.1

# These were fitted to LiDAR.
SHARED_SCALE, LEAST_SHARED_SCALE = 0.25, 0.13  # The error that a surface shares: in spreads, and at least.
VOTE_TOLERANCE = 0.04  # How far a cell's own error lies from it.
FALSE_MATCHES = 0.03  # Bounds how strongly one cell can vote against an error.
VOTE_WEIGHT, MOST_VOTES = 0.16, 5.0  # Cells are far from independent, so their votes saturate.
REACH_RAD, REACH_LOG_DEPTH = 0.17, 0.5
REACH_EVERYWHERE, REACH_ALONG_GROUND = 0.006, 0.045  # What a vote is still worth from far away.


def shared_error(cells: Cells, likelihood: Logits, weights: Map) -> Map:
    """Each cell's expected error, by the weighted votes of the cells near it in direction and depth."""
    errors = ERRORS.to(weights.device)
    prior = laplace(errors, SHARED_SCALE * cells.depth_spread[..., None] + LEAST_SHARED_SCALE)
    directions = F.normalize(cells.camera.local_rays(), dim=-1)
    log_depth, ground = cells.depth_m.log()[..., None], cells.classes[..., GROUND].sum(-1, keepdim=True)
    places = torch.cat([directions / REACH_RAD, log_depth / REACH_LOG_DEPTH, ground], dim=-1)

    grid = (slice(VOTER_STRIDE // 2, None, VOTER_STRIDE),) * 2
    likelihood, voter_prior, weights, voters = (
        values[grid][weights[grid] > LEAST_WEIGHT] for values in (likelihood, prior, weights, places)
    )
    odds = (likelihood - (likelihood + voter_prior).logsumexp(-1, keepdim=True)).exp()
    votes = (odds @ laplace(errors - errors[:, None], VOTE_TOLERANCE).exp().T + FALSE_MATCHES).log()

    coarse = resize(places, *(-(-side // TALLY_STRIDE) for side in places.shape[:2]))
    shares = _nearness(coarse.flatten(0, 1), voters) * (VOTE_WEIGHT * weights)
    tally = shares @ votes / (1 + shares.sum(-1, keepdim=True) / MOST_VOTES)
    return (prior + resize(tally.unflatten(0, coarse.shape[:2]), *places.shape[:2])).softmax(-1) @ errors


def _nearness(
    cells: Float[Tensor, "cell 5"], voters: Float[Tensor, "voter 5"]
) -> Float[Tensor, "cell voter"]:
    """Each is given by its direction, its log depth, and how likely it is to be ground."""
    nearness = (1 + torch.cdist(cells[:, :-1], voters[:, :-1]).square()).reciprocal().square()
    return nearness.addr_(cells[:, -1], voters[:, -1], alpha=REACH_ALONG_GROUND) + REACH_EVERYWHERE


def laplace(offsets: Tensor, scale: Tensor | float) -> Tensor:
    """The log probability of each of `ERRORS`, from its offset to the centre of a Laplace density."""
    return (ERROR_WIDTHS.to(offsets.device).log() - offsets.abs() / scale).log_softmax(-1)


def quantiles(logits: Logits, *shares: float) -> list[Map]:
    widths, mass = ERROR_WIDTHS.to(logits.device), logits.softmax(-1).clamp(min=1e-9)
    before = mass.cumsum(-1) - mass
    return [(((share - before) / mass).clamp(0, 1) - 0.5) @ widths for share in shares]
