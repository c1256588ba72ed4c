"""Electing whole vehicles from the finder's votes."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.labels import Label
from scube.core.vehicles import Vehicle
from scube.perception.cells import Cells
from scube.perception.vehicle_finder import VOTERS, Votes, level_frames
from scube.perception.vehicle_fitting import FARTHEST_M, MOST_MISS_M, fitted, on_ground

MOST_VOTERS, LEAST_VOTERS, MOST_VEHICLES = 1200, 4, 24  # In a photo.
# Votes agree within these shares of the vehicle's length sideways, and of their distance lengthways.
AGREE_ACROSS, AGREE_ALONG = 0.16, 0.09
MOST_RESCALING = 1.7  # One that the decoder's depth would grow or shrink by more is something else.
# The decoder calls some walls and barriers vehicles. It must be surer, the more the finder doubts its votes.
LEAST_SURENESS, DOUBT_WEIGHT = 0.65, 0.6
LEAST_AXIS = 0.65  # The length of the voted axis. A row of scooters lies no way in particular.


def find_vehicles(votes: Votes, cells: Cells) -> dict[Vehicle, float]:
    """The vehicles of one photo, each with the weight of its votes."""
    voters = (cells.classes[..., Label.VEHICLE] * cells.valid > 0.5)[VOTERS].nonzero()
    stride = len(voters) // MOST_VOTERS + 1
    rows, columns = voters[::stride].T
    votes, rays = votes[rows, columns], cells.camera.rays()[VOTERS][rows, columns]
    points_m = rays * votes.log_depths.exp()
    middles_m = points_m + (level_frames(rays) @ votes.offsets_m[..., None])[..., 0]
    doubts = votes.log_errors[:, 0]
    sureness = cells.classes[..., Label.VEHICLE][VOTERS][rows, columns] - DOUBT_WEIGHT * doubts.clamp(min=0)
    depths_m = cells.depth_m[VOTERS][rows, columns]
    rescalings = depths_m.log() - votes.log_depths[:, 0]
    agreement, trust = _agreement(middles_m, votes.shapes[:, 0].exp()), (-2 * doubts).exp()

    found, position_m = {}, cells.camera.position
    ground_m = cells.camera.unproject(cells.depth_m)[VOTERS][cells.ground[VOTERS] > 0.5]
    for _ in range(MOST_VEHICLES):
        if (trust > 0).sum() < LEAST_VOTERS:
            break
        backers = agreement[(agreement @ trust * (trust > 0)).argmax()]
        weights = backers * trust
        shares = weights / weights.sum()
        vehicle = _elected(votes, rays, position_m + middles_m, shares)
        own = (trust > 0) & ((backers > 0.1) | (vehicle.outside_box_m(position_m + points_m) < MOST_MISS_M))
        trust, rescaling = trust * ~own, float(shares @ rescalings)
        vehicle = vehicle.scaled(math.exp(rescaling), position_m)
        near = math.dist(vehicle.position_m, position_m.tolist()) < FARTHEST_M
        fits = abs(rescaling) < math.log(MOST_RESCALING) and shares @ sureness > LEAST_SURENESS
        has_axis = shares @ votes.headings[:, 2:].norm(dim=1) > LEAST_AXIS
        if near and fits and has_axis and vehicle.is_plausible and own.sum() >= LEAST_VOTERS:
            vehicle = fitted(vehicle, position_m, rays[own], depths_m[own])
            found[on_ground(vehicle, ground_m)] = stride * float(weights.sum())
    return {vehicle: weight for vehicle, weight in found.items() if vehicle.is_plausible}


def distinct(found: dict[Vehicle, float]) -> list[Vehicle]:
    """Of vehicles that stand in one place, the one with the most votes."""
    kept: list[Vehicle] = []
    for vehicle in sorted(found, key=found.__getitem__, reverse=True):
        if not any(vehicle.collides_with(other) for other in kept):
            kept.append(vehicle)
    return kept


def _agreement(
    middles_m: Float[Tensor, "voter 3"], lengths_m: Float[Tensor, " voter"]
) -> Float[Tensor, "voter voter"]:
    distances_m = middles_m[:, :2].norm(dim=1, keepdim=True)
    along_m = distances_m - distances_m.T
    across_squared = torch.cdist(middles_m[:, :2], middles_m[:, :2]).square() - along_m.square()
    slack_m = AGREE_ACROSS * lengths_m[:, None]
    return (-across_squared / slack_m**2 - (along_m / (slack_m + AGREE_ALONG * distances_m)) ** 2).exp()


def _elected(
    votes: Votes,
    rays: Float[Tensor, "voter 3"],
    middles_m: Float[Tensor, "voter 3"],
    shares: Float[Tensor, " voter"],
) -> Vehicle:
    bearings = torch.complex(rays[:, 0], rays[:, 1]).sgn()
    once, twice = torch.view_as_complex(votes.headings.reshape(-1, 2, 2).contiguous()).T
    yaw = float((shares * twice * bearings**2).sum().angle()) / 2
    backwards = math.cos(float((shares * once * bearings).sum().angle()) - yaw) < 0
    sizes, cabin, glazed_from = (shares @ votes.shapes).split([4, 4, 1])
    length_m, width_m, height_m, waist_m = sizes.exp().tolist()
    return Vehicle(
        position_m=tuple((shares @ middles_m).tolist()),
        yaw=yaw + math.pi * backwards,
        length_m=length_m,
        width_m=width_m,
        height_m=height_m,
        waist_m=min(waist_m, 0.8 * height_m),
        cabin=tuple(cabin.clamp(0, 1).sort().values.tolist()),
        glazed_from=float(glazed_from),
    )
