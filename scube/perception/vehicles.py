"""Whole vehicles, from the finder's votes.

The decoder gives a car the depth of a blob, whose rim trails off towards whatever is behind. So each one is
fitted with a solid, and its cells move along their rays onto that.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.labels import Label
from scube.core.vehicles import Vehicle
from scube.perception.cells import Cells
from scube.perception.other_depth import MEASURED_SPREAD
from scube.perception.vehicle_finder import VOTERS, Votes, level_frames

MOST_VOTERS, LEAST_VOTERS, MOST_VEHICLES = 1200, 4, 24  # In a photo.
# Votes agree within these shares of the vehicle's length sideways, and of their distance lengthways.
AGREE_ACROSS, AGREE_ALONG = 0.16, 0.09
MOST_RESCALING = 1.45  # One that the decoder's depth would grow or shrink by more is something else.
# The decoder calls some walls and barriers vehicles. It must be surer, the more the finder doubts its votes.
LEAST_SURENESS, DOUBT_WEIGHT = 0.65, 0.6
MOST_GROWTH, OUTLIER_SHARE = 0.3, 0.03  # Towards its outline in the photo, in widths.
GROUND_REACH_M, MOST_DROP_M = 2.0, 0.5
FARTHEST_M = 55.0
RAY_STEPS = 24
MOST_MISS_M, MOST_MOVE = 0.45, 0.3  # Of a cell's ray from a solid, and in log depth onto it.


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
        if near and fits and vehicle.is_plausible and own.sum() >= LEAST_VOTERS:
            vehicle = _fitted(vehicle, position_m, rays[own], depths_m[own])
            found[_on_ground(vehicle, ground_m)] = stride * float(weights.sum())
    return {vehicle: weight for vehicle, weight in found.items() if vehicle.is_plausible}


def distinct(found: dict[Vehicle, float]) -> list[Vehicle]:
    """Of vehicles that stand in one place, the one with the most votes."""
    kept: list[Vehicle] = []
    for vehicle in sorted(found, key=found.__getitem__, reverse=True):
        if not any(vehicle.collides_with(other) for other in kept):
            kept.append(vehicle)
    return kept


def onto_vehicles(cells: Cells, vehicles: Sequence[Vehicle]) -> Cells:
    """The cells with the vehicles that they show, and with their guessed depth moved onto those."""
    shown = cells.classes[..., Label.VEHICLE] * cells.valid > 0.4
    rays, depth_m, position_m = cells.camera.rays()[shown], cells.depth_m[shown], cells.camera.position
    vehicles = [one for one in vehicles if math.dist(one.position_m, position_m.tolist()) < FARTHEST_M]
    if not vehicles or not shown.any():
        return cells
    costs, hits_m = depth_m.new_full((2, len(vehicles), len(rays)), torch.inf)
    for index, vehicle in enumerate(vehicles):
        facing, hit_m, miss_m = _trace(vehicle, position_m, rays)
        # A cell cannot lie behind a solid that hides it, however far back its depth trails.
        moves = (hit_m / depth_m[facing]).log().clamp(min=-1.4 * MOST_MOVE).abs()
        costs[index, facing], hits_m[index, facing] = miss_m / MOST_MISS_M + moves / MOST_MOVE, hit_m
    costs, owners = costs.min(0)
    on_vehicle, hit_m = costs < 1.5, hits_m.gather(0, owners[None])[0]
    guessed = (cells.guessed & (cells.depth_spread > 1.1 * MEASURED_SPREAD))[shown]
    return replace(
        cells,
        depth_m=cells.depth_m.masked_scatter(shown, hit_m.where(on_vehicle & guessed, depth_m)),
        vehicles=tuple(vehicles[index] for index in owners[on_vehicle].unique().tolist()),
    )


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


def _fitted(
    vehicle: Vehicle,
    origin_m: Float[Tensor, "3"],
    rays: Float[Tensor, "ray 3"],
    depths_m: Float[Tensor, " ray"],
) -> Vehicle:
    """Grown out to these rays, as a mean of votes is smaller than their outline, and put at their depth."""
    facing, hits_m, _ = _trace(vehicle, origin_m, rays, MOST_GROWTH * vehicle.width_m)
    if not facing.any():
        return vehicle
    own_m, (least_m, most_m) = (
        vehicle.from_scene(origin_m + rays[facing] * hits_m[:, None]),
        vehicle.box_m(rays),
    )
    low_m, high_m = own_m.quantile(rays.new_tensor([OUTLIER_SHARE, 1 - OUTLIER_SHARE]), 0)
    vehicle = vehicle.stretched(torch.stack([least_m.minimum(low_m), most_m.maximum(high_m)]))
    facing, hits_m, _ = _trace(vehicle, origin_m, rays)
    return vehicle.scaled(float((depths_m[facing] / hits_m).median()), origin_m)


def _on_ground(vehicle: Vehicle, ground_m: Float[Tensor, "point 3"]) -> Vehicle:
    """With its roof where it was, and its wheels on the ground that was seen beside it."""
    heights_m = vehicle.from_scene(ground_m)[:, 2]
    heights_m, box_m = heights_m[vehicle.outside_box_m(ground_m) < GROUND_REACH_M], vehicle.box_m(ground_m)
    if len(heights_m):
        box_m[0, 2] = heights_m.median().clamp(-MOST_DROP_M, MOST_DROP_M / 4)
    return vehicle.stretched(box_m)


def _trace(
    vehicle: Vehicle,
    origin_m: Float[Tensor, "3"],
    rays: Float[Tensor, "ray 3"],
    margin_m: float = MOST_MISS_M,
) -> tuple[Bool[Tensor, " ray"], Float[Tensor, " facing"], Float[Tensor, " facing"]]:
    """Which rays pass near a vehicle, the depth at which those hit it or come nearest, and by how much."""
    origin_m, rays = vehicle.from_scene(origin_m), rays @ vehicle.axes(rays)
    box_m = vehicle.box_m(rays) + rays.new_tensor([[-margin_m], [margin_m]])
    entries, exits = ((box_m - origin_m)[:, None] / rays).aminmax(dim=0)
    first, last = entries.amax(1).clamp(min=0.1), exits.amin(1)
    facing = first < last
    first, step = first[facing], (last - first)[facing] / RAY_STEPS
    depths_m = first[:, None] + step[:, None] * torch.arange(RAY_STEPS + 1, device=rays.device)
    distances_m = vehicle.distances_m(origin_m + rays[facing, None] * depths_m[..., None])
    miss_m = distances_m.amin(1).clamp(min=0)
    # The steps that the ray takes before it first comes that near.
    excess_m = (distances_m - miss_m[:, None] - 0.03).cummin(1).values
    passed = (excess_m[:, :-1] / (excess_m[:, :-1] - excess_m[:, 1:] + 1e-9)).clamp(0, 1).sum(1)
    return facing, first + step * passed, miss_m
