"""Placing photos by what they share, in a level frame with its origin under the first of them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import pose_from_angles
from scube.core.capture import View
from scube.core.directions import by_direction
from scube.core.wording import bearings, left_out, listing
from scube.perception.placing.bundle import Photo
from scube.perception.placing.chain import solve
from scube.perception.placing.edge_to_edge import ring_by_name
from scube.perception.placing.geometry import to_camera
from scube.perception.placing.glance import Glance
from scube.perception.placing.keypoints import likely_pairs
from scube.perception.placing.links import ONE_SPOT_M, find_link
from scube.perception.placing.stride import stride_factor
from scube.perception.standing import heading_deg, repositioned, seen_height_m

NEIGHBOURS = 6  # Each photo is matched with so many others, so time is about linear in their number.
LEAST_AGREEMENT = 0.25  # Headings whose mean is shorter than this point all round.

Placed = dict[View, View]  # As it was read, and as it now stands.


def place_by_matches(glances: Sequence[Glance]) -> tuple[list[View], list[str]] | None:
    """The views that could be placed, and the sentences on it. None if no two photos share anything."""
    placed = _linked_group(glances) if len(glances) > 1 else {}
    if not placed:
        return None
    placed, by_road = _to_scale(placed, glances)
    views = [glance.view for glance in glances]
    at_one_spot = _span_m(list(placed.values())) < ONE_SPOT_M
    beside = _by_name(views, placed)
    everyone = placed | beside
    kept = _in_scene_frame([everyone[view] for view in views if view in everyone], views[0].camera.position)

    if at_one_spot:
        where = f"at one spot: {bearings({view.name: heading_deg(view.camera) for view in kept})}"
    else:
        where = f"about {_span_m(kept):.0f} m from end to end"
    notes = [f"With no poses, {len(placed)} photos were placed by what they share, {where}."]
    if not (at_one_spot or by_road):
        notes.append("Distances between photos rest on predicted depth alone, and may be off by half.")
    if beside:
        names = listing(view.name for view in beside)
        notes.append(f"Set edge to edge with them by name, since no overlap with them was found: {names}.")
    strays = (view.name for view in views if view not in everyone)
    return kept, notes + left_out(strays, "too little is shared with the other photos") + _lenses(placed)


def _linked_group(glances: Sequence[Glance]) -> Placed:
    """The largest group that hangs together, in the metres of predicted depth."""
    photos = [
        Photo(one.keypoints, one.sighting.plane.numpy() if one.sighting else None, one.view.focal_guessed)
        for one in glances
    ]
    pairs = likely_pairs([photo.keypoints for photo in photos], NEIGHBOURS)
    links = [link for pair in pairs if (link := find_link(photos, *pair))]
    placed = {}
    for index, unknowns in solve(photos, links).items():
        view = glances[index].view
        camera = to_camera(view.camera, unknowns)
        guessed = view.focal_guessed and camera.fx == view.camera.fx
        placed[view] = replace(view, camera=camera, focal_guessed=guessed, tilt_known=True)
    return placed


def _to_scale(placed: Placed, glances: Sequence[Glance]) -> tuple[Placed, bool]:
    """Scaled to the cameras' height in the capture, and whether the road's motion confirmed that scale."""
    height_m = float(glances[0].view.camera.position[2])
    group = [glance for glance in glances if glance.view in placed]
    seen_m = seen_height_m([glance.sighting for glance in group]) or height_m
    by_road = stride_factor([(placed[glance.view], glance.cells) for glance in group], seen_m)
    change = torch.eye(4, dtype=torch.float64)
    change[:3] *= height_m / seen_m * (by_road or 1)
    scaled = {
        view: replace(stood, camera=repositioned(stood.camera, change)) for view, stood in placed.items()
    }
    return scaled, by_road is not None


def _by_name(views: Sequence[View], placed: Placed) -> Placed:
    """A rig's cameras that overlap no other, edge to edge with the nearest placed one."""
    named, repeats = by_direction(views)
    if not named or repeats:
        return {}
    lenses = {_size(view): stood for view, stood in placed.items() if view.focal_guessed}
    ring = {slot: placed.get(view) or _with_lens(view, lenses) for slot, view in named.items()}
    yaws_deg = dict(zip(named.values(), ring_by_name(ring)[0].values(), strict=True))
    beside = {}
    for view, stood in zip(named.values(), ring.values(), strict=True):
        if view not in placed:
            turns_deg = {other: math.remainder(yaws_deg[view] - yaws_deg[other], 360) for other in placed}
            nearest = min(turns_deg, key=lambda other: abs(turns_deg[other]))
            neighbour = placed[nearest].camera
            pose = pose_from_angles(
                tuple(neighbour.position.tolist()), heading_deg(neighbour) + turns_deg[nearest]
            )
            beside[view] = replace(stood, camera=replace(stood.camera, camera_to_scene=pose))
    return beside


def _with_lens(view: View, lenses: Mapping[tuple[int, int], View]) -> View:
    """A photo of unknown focal length takes that of another of its size."""
    twin = lenses.get(_size(view))
    return replace(view, camera=twin.camera) if twin and view.focal_guessed else view


def _in_scene_frame(views: Sequence[View], origin: Float[Tensor, "3"]) -> list[View]:
    """With the first camera at `origin`, and x along the one that looks most like the way they all face."""
    headings = torch.stack([view.camera.forward[:2] for view in views])
    mean = headings.mean(0)
    ahead = views[int((headings @ mean).argmax()) if mean.norm() > LEAST_AGREEMENT else 0]
    turn = pose_from_angles((0, 0, 0)) @ pose_from_angles((0, 0, 0), heading_deg(ahead.camera)).T
    turn[:3, 3] = origin - turn[:3, :3] @ views[0].camera.position
    return [
        replace(view, camera=replace(view.camera, camera_to_scene=turn @ view.camera.camera_to_scene))
        for view in views
    ]


def _lenses(placed: Placed) -> list[str]:
    measured = [stood for view, stood in placed.items() if view.focal_guessed and not stood.focal_guessed]
    groups: dict[int, list[View]] = defaultdict(list)
    for view in measured:
        fov_deg = round(view.camera.fov_deg)
        groups[next((known for known in groups if abs(known - fov_deg) <= 1), fov_deg)].append(view)
    notes = [
        f"The horizontal field of view of {listing(view.name for view in group)} was estimated from the "
        f"overlap as {fov_deg}°."
        for fov_deg, group in groups.items()
    ]
    if cropped := [stood.name for view, stood in placed.items() if stood.camera.cy != view.camera.cy]:
        notes.append(f"The overlap shows that {listing(cropped)} were cropped at the top or the bottom.")
    return notes


def _span_m(views: Sequence[View]) -> float:
    return float(torch.pdist(torch.stack([view.camera.position for view in views])).max())


def _size(view: View) -> tuple[int, int]:
    return view.camera.width, view.camera.height
