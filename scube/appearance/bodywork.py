"""The hidden sides of vehicles: their solids, skinned with flat Gaussians.

The far side mirrors the near one. Where neither was seen, as on a roof, a part has the paint that the photos
show, or is glass or tyre.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor

from scube.appearance.imagined import nearest_rows, out_of_sight, retreated
from scube.core.camera import Camera
from scube.core.evidence import Evidence, ViewEvidence, vehicles_of
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.vehicles import EAVE_INSET_M, Vehicle

Points = Float[Tensor, "point 3"]

STEP_SHARE = 0.04  # Of a vehicle's width, between Gaussians.
SIGMAS, OPACITY = (0.62, 0.62, 0.12), 0.95  # The first in steps.
INSET_M = 0.07  # Under the seen surface.
DENTS, DENT_SHARE = 6, 0.08  # Of the way to its spine.
REACH_M = 0.6  # Imagined Gaussians labelled as a vehicle this near to one are its own.
SCRAP_REACH_M, OTHER_REACH_M = 1.2, 0.25  # Seen ones this near are scraps of it, by label or by place.
ON_SURFACE_M, MIRROR_M = 0.15, 0.13
UPWARDS = 0.55  # From this height of its normal, a photo from the street sees a part only as a sliver.
LEAST_SAMPLES = 10
# As shares of the scene's mean brightness.
GLASS, TYRE, SHEEN = (0.3, 0.36, 0.42), (0.12, 0.12, 0.12), (0.2, 0.22, 0.26)
SHADOW_STEP_SHARE, SHADOW_LIFT_M, SHADOW_OPACITY = 0.25, 0.05, 0.45
WHEEL_STATIONS, WHEEL_RADIUS = 0.3, 0.36  # In lengths from the middle, and in waists.


def with_bodywork(
    imagined: Gaussians, seen: Gaussians, cameras: Sequence[Camera], evidence: Evidence
) -> Gaussians:
    """The imagined Gaussians, with a skin in place of those of each found vehicle."""
    brightness, seen = seen.colors.clamp(max=1).mean(), seen[seen.labels == Label.VEHICLE]
    lumps, skins, inwards_m = imagined[imagined.labels == Label.VEHICLE], [], []
    for vehicle in vehicles_of(evidence):
        own = seen[vehicle.outside_box_m(seen.means_m) < ON_SURFACE_M]
        if len(own) >= LEAST_SAMPLES:
            skins.append(_skin(vehicle, own, brightness))
            inwards_m.append(_to_spine_m(vehicle, skins[-1].means_m))
            lumps = lumps[vehicle.outside_box_m(lumps.means_m) > REACH_M]
    if not skins:
        return imagined
    # Dented where it would show in a photo. Dropping those parts would leave holes.
    steps_m = DENT_SHARE * torch.cat(inwards_m)
    skin = retreated(Gaussians.concatenate(skins), steps_m, DENTS, cameras, tuple(map(_owned_part, evidence)))
    return Gaussians.concatenate([imagined[imagined.labels != Label.VEHICLE], lumps, skin])


def with_shadows(imagined: Gaussians, cameras: Sequence[Camera], evidence: Evidence) -> Gaussians:
    """A shadow counts as part of its vehicle, and so goes when that is removed."""
    if not (shadows := [_shadow(vehicle, imagined.means_m) for vehicle in vehicles_of(evidence)]):
        return imagined
    return Gaussians.concatenate([imagined, out_of_sight(Gaussians.concatenate(shadows), cameras, evidence)])


def stray_pixels(gaussians: Gaussians, evidence: Evidence) -> Bool[Tensor, " gaussian"]:
    """Seen Gaussians that would litter a skin from above: slivers of its top, and what lies beside it."""
    rows = (gaussians.seen & ~gaussians.midground & ~is_ground(gaussians.labels)).nonzero()[:, 0]
    means_m, is_vehicle = gaussians.means_m[rows], gaussians.labels[rows] == Label.VEHICLE
    reaches_m = torch.where(is_vehicle, SCRAP_REACH_M, OTHER_REACH_M)
    beside, on_a_side = torch.zeros_like(gaussians.seen), torch.zeros_like(gaussians.seen)
    for vehicle in vehicles_of(evidence):
        near = vehicle.outside_box_m(means_m) < reaches_m
        own_m = vehicle.from_scene(means_m[near])
        beside[rows[near]] = True
        on_a_side[rows[near]] |= (vehicle.distances_m(own_m) < ON_SURFACE_M) & (
            vehicle.normals(own_m)[:, 2] < UPWARDS
        )
    return beside & ~on_a_side


def _skin(vehicle: Vehicle, seen: Gaussians, brightness: Tensor) -> Gaussians:
    step_m = STEP_SHARE * vehicle.width_m
    own_m, normals = vehicle.surface(step_m, seen.means_m)
    seen_m, colors = vehicle.from_scene(seen.means_m), seen.colors.clamp(0, 1)
    glass, tyre = _parts(vehicle, own_m, normals)

    up = normals[:, 2:].clamp(min=0)
    made_up = _paint(vehicle, seen_m, colors) * (0.9 + 0.25 * up) + brightness * up.new_tensor(SHEEN) * up**4
    made_up[glass], made_up[tyre] = (brightness * up.new_tensor(part) for part in (GLASS, TYRE))
    folded_m, seen_m = (torch.stack([x, y.abs(), z], dim=1) for x, y, z in (own_m.T, seen_m.T))
    nearest = nearest_rows(seen_m, folded_m)
    mirrored = ((seen_m[nearest] - folded_m).norm(dim=1, keepdim=True) < MIRROR_M) & (up < UPWARDS)

    means_m, normals = vehicle.to_scene(own_m - INSET_M * normals), normals @ vehicle.axes(normals).T
    return _discs(means_m, normals, step_m, colors[nearest].where(mirrored, made_up), OPACITY)


def _shadow(vehicle: Vehicle, like: Tensor) -> Gaussians:
    step_m = SHADOW_STEP_SHARE * vehicle.width_m
    x, y = (torch.linspace(-side_m, side_m, round(side_m / step_m) + 1) / 2 for side_m in vehicle.size_m[:2])
    own_m = F.pad(torch.cartesian_prod(x, y), (0, 1), value=SHADOW_LIFT_M).to(like)
    up = own_m.new_tensor([0, 0, 1]).expand_as(own_m)
    return _discs(vehicle.to_scene(own_m), up, step_m, torch.zeros_like(own_m), SHADOW_OPACITY)


def _discs(means_m: Points, normals: Points, step_m: float, colors: Points, opacity: float) -> Gaussians:
    x, y, z = normals.T
    no = torch.zeros_like(z, dtype=torch.bool)
    return Gaussians(
        means_m=means_m,
        scales_m=step_m * z.new_tensor(SIGMAS).repeat(len(z), 1),
        rotations_wxyz=F.normalize(torch.stack([1 + z, -y, x, 0 * z], dim=1), dim=1),
        opacities=torch.full_like(z, opacity),
        colors=colors,
        labels=torch.full_like(no, Label.VEHICLE, dtype=torch.uint8),
        seen=no,
        midground=no,
    )


def _parts(vehicle: Vehicle, own_m: Points, normals: Points) -> tuple[Bool[Tensor, " point"], Tensor]:
    """Which points are glass, and which are tyre."""
    x, y, z = own_m.T
    lengthwise, sideways, _ = normals.abs().T
    band = (z > vehicle.waist_m + 0.04) & (z < min(vehicle.height_m - 0.06, vehicle.waist_m + 1.1))
    screens = (lengthwise > 0.2) & (y.abs() < vehicle.width_m / 2 - EAVE_INSET_M - 0.03)
    glass = band & (screens | (sideways > 0.85)) & (x / vehicle.length_m + 0.5 > vehicle.glazed_from - 0.2)
    radius_m = WHEEL_RADIUS * vehicle.waist_m
    return glass, torch.hypot(x.abs() - WHEEL_STATIONS * vehicle.length_m, z - 0.8 * radius_m) < radius_m


def _paint(vehicle: Vehicle, seen_m: Points, colors: Points) -> Float[Tensor, "3"]:
    """The usual colour above the bumpers, leaving out the glass and the darker half, which is shade."""
    painted = (seen_m[:, 2] > vehicle.waist_m / 2) & ~_parts(vehicle, seen_m, vehicle.normals(seen_m))[0]
    colors = colors[painted] if painted.any() else colors
    return colors[colors.amax(1) >= colors.amax(1).median()].median(0).values


def _to_spine_m(vehicle: Vehicle, points_m: Points) -> Points:
    """From scene points to a line that runs lengthwise through the middle of its lower body."""
    spine_m = vehicle.from_scene(points_m) * points_m.new_tensor([0.5, 0, 0])
    return vehicle.to_scene(spine_m + points_m.new_tensor([0, 0, vehicle.waist_m / 2])) - points_m


def _owned_part(maps: ViewEvidence) -> ViewEvidence:
    """Along a drive, a far photo's guess must not carve up a vehicle that a near one shows."""
    return replace(maps, depth_m=maps.depth_m * maps.owned, sky=maps.sky * maps.owned)
