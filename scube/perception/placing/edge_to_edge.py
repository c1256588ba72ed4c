"""Standing photos that share nothing at one spot, side by side, by their names or in the order given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import View
from scube.core.directions import SIDES, by_direction
from scube.core.wording import bearings, left_out

MOST_IN_A_RING = 8  # Closing a ring of more would take a lens under 45 degrees, which few people use.
REAR_CORNER_DEG = 120  # Where back_left looks in an even ring of six.
ROUNDING = 1 + 1e-9  # Lets six photos of exactly 60 degrees fill the circle.

# The yaw of each photo that has a place, and the factor by which their widths were squeezed to fit.
Ring = tuple[dict[View, float], float]


def set_edge_to_edge(views: Sequence[View]) -> tuple[list[View], list[str]]:
    """The views that have a place, turned to it, and the sentences on it."""
    firsts = {view.rig_camera or view.name: view for view in reversed(views)}
    repeats = [view.name for view in views if view not in firsts.values()]
    notes = left_out(repeats, "they share too little with the first photo of their camera or video")
    views = [view for view in views if view in firsts.values()]
    named, name_notes = by_direction(views)
    candidates = list(named.values()) or views
    by_name = len(named) > 1
    narrowable = len(candidates) <= MOST_IN_A_RING and all(view.focal_guessed for view in candidates)
    yaws_deg, squeeze = ring_by_name(named) if by_name else _ring_in_order(candidates, narrowable)
    narrowed = squeeze < 1 and narrowable

    surplus = (view.name for view in candidates if view not in yaws_deg)
    notes += name_notes + left_out(surplus, "they overlap no photo, and edge to edge they would pass 360°")
    if len(yaws_deg) > 1:
        order = "in the order of their names" if by_name else "from left to right in the order given"
        closing = ", with a field of view that closes the ring" if narrowed else ""
        where = bearings({view.name: yaw_deg for view, yaw_deg in yaws_deg.items()})
        notes.append(
            f"No overlap was found, so the photos were set edge to edge at one spot, {order}{closing}: "
            f"{where}."
        )
    if squeeze < 1 and not narrowed:
        notes.append("Edge to edge the photos would pass 360°, so neighbours were made to overlap evenly.")
    stood = [_stand(view, yaws_deg[view], squeeze if narrowed else 1) for view in views if view in yaws_deg]
    return stood, notes


def ring_by_name(named: Mapping[str, View]) -> Ring:
    """From the front outwards, with the back cameras behind."""
    fov_deg = {slot: view.camera.fov_deg for slot, view in named.items()}
    ends_deg = (fov_deg.get("front", 0) + fov_deg.get("back", 0)) / 2
    half_ring_deg = ends_deg + max(
        sum(fov for slot, fov in fov_deg.items() if slot.endswith(side)) for side in SIDES
    )
    squeeze = min(1, 180 / half_ring_deg * ROUNDING)
    width_deg = {slot: fov * squeeze for slot, fov in fov_deg.items()}

    yaw_deg = {"front": 0.0, "back": 180.0}
    for side, sign in SIDES.items():
        edge_deg = width_deg.get("front", 0) / 2
        for slot in filter(named.__contains__, (f"front_{side}", f"side_{side}", f"back_{side}")):
            turn_deg = edge_deg + width_deg[slot] / 2
            if slot.startswith("back"):
                beside_back_deg = 180 - (width_deg.get("back", 0) + width_deg[slot]) / 2
                turn_deg = max(turn_deg, min(REAR_CORNER_DEG, beside_back_deg))
            yaw_deg[slot], edge_deg = sign * turn_deg, turn_deg + width_deg[slot] / 2
    return {view: yaw_deg[slot] for slot, view in named.items()}, squeeze


def _ring_in_order(views: Sequence[View], narrowable: bool) -> Ring:
    """From left to right, with the middle photo ahead, as far as the circle has room."""
    squeeze = 360 / sum(view.camera.fov_deg for view in views)
    squeeze = squeeze if narrowable and squeeze * ROUNDING < 1 else 1
    widths_deg = [view.camera.fov_deg * squeeze for view in views]
    while sum(widths_deg) > 360 * ROUNDING:
        widths_deg.pop()
    centers_deg = [sum(widths_deg[:index]) + width / 2 for index, width in enumerate(widths_deg)]
    ahead_deg = centers_deg[(len(centers_deg) - 1) // 2]
    return {view: ahead_deg - center for view, center in zip(views, centers_deg, strict=False)}, squeeze


def _stand(view: View, yaw_deg: float, squeeze: float) -> View:
    camera = view.camera
    pose = pose_from_angles((0, 0, float(camera.position[2])), yaw_deg)
    if squeeze == 1:
        return replace(view, camera=replace(camera, camera_to_scene=pose))
    return replace(view, camera=Camera.from_fov(camera.width, camera.height, camera.fov_deg * squeeze, pose))
