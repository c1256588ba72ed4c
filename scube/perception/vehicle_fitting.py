"""Fitting vehicles' solids to a photo, and its cells to them.

The decoder gives a car the depth of a blob, whose rim trails off towards whatever is behind.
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

MOST_GROWTH, OUTLIER_SHARE = 0.3, 0.03  # Towards its outline in the photo, in widths.
GROUND_REACH_M, MOST_DROP_M = 2.0, 0.5
FARTHEST_M = 55.0
RAY_STEPS = 24
MOST_MISS_M, MOST_MOVE = 0.45, 0.3  # Of a cell's ray from a solid, and in log depth onto it.
MOST_TRAIL = 2.0  # In a vehicle's lengths. What lies farther behind it is another vehicle.


def fitted(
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


def on_ground(vehicle: Vehicle, ground_m: Float[Tensor, "point 3"]) -> Vehicle:
    """With its roof where it was, and its wheels on the ground that was seen beside it."""
    heights_m = vehicle.from_scene(ground_m)[:, 2]
    heights_m, box_m = heights_m[vehicle.outside_box_m(ground_m) < GROUND_REACH_M], vehicle.box_m(ground_m)
    if len(heights_m):
        box_m[0, 2] = heights_m.median().clamp(-MOST_DROP_M, MOST_DROP_M / 4)
    return vehicle.stretched(box_m)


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
        moves = (depth_m[facing] / hit_m).log()
        # A cell cannot lie behind a solid that hides it, though its depth may trail far back.
        trailing = depth_m[facing] < hit_m + MOST_TRAIL * vehicle.length_m
        moves = moves.clamp(max=1.4 * MOST_MOVE).where(trailing, moves).abs()
        costs[index, facing], hits_m[index, facing] = miss_m / MOST_MISS_M + moves / MOST_MOVE, hit_m
    costs, owners = costs.min(0)
    on_vehicle, hit_m = costs < 1.5, hits_m.gather(0, owners[None])[0]
    guessed = (cells.guessed & (cells.depth_spread > 1.1 * MEASURED_SPREAD))[shown]
    return replace(
        cells,
        depth_m=cells.depth_m.masked_scatter(shown, hit_m.where(on_vehicle & guessed, depth_m)),
        vehicles=tuple(vehicles[index] for index in owners[on_vehicle].unique().tolist()),
    )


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
