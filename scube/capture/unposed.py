"""Standing photos without poses at one spot, level, turned by a rig preset or set edge to edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from scube.capture.frames import IDENTITY
from scube.capture.options import CaptureOptions
from scube.capture.rigs import RIGS, Rig, direction_in
from scube.capture.views import FocalSource, Shot
from scube.capture.wording import left_out, listing
from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, Capture, View
from scube.core.errors import ScubeError

_MOST_IN_A_RING = 8  # Closing a ring of more would take a lens under 45 degrees, which few people use.
_REAR_CORNER_DEG = 120  # Where back_left looks in an even ring of six.
_ROUNDING = 1 + 1e-9  # Lets six photos of exactly 60 degrees fill the circle.
_SIDES = {"left": 1, "right": -1}  # The sign of their yaw.


@dataclass(frozen=True)
class Stance:
    """Where a photo looks, and its field of view if that replaces the one that it was read with."""

    yaw_deg: float
    fov_deg: float | None = None


Layout = tuple[dict[Shot, Stance], list[str]]  # The photos that have a place, and the sentences on it.


def place_without_poses(shots: Sequence[Shot], options: CaptureOptions) -> tuple[Capture, list[Shot]]:
    """The capture, and the shots in it whose field of view is still the one that they were read with."""
    rig = RIGS[options.rig] if options.rig else None
    named, notes = _by_direction(shots)
    if rig:
        stances, layout_notes = _on_rig(named or _take_front_slots(shots, rig), rig)
    elif len(named) > 1:
        stances, layout_notes = _ring_by_name(named)
    else:
        stances, layout_notes = _ring_in_order(list(named.values()) or shots)
    height_m = options.camera_height_m or (rig.height_m if rig else None)
    kept = [shot for shot in shots if shot in stances]
    capture = Capture(
        views=tuple(_stand(shot.view, stances[shot], height_m or TYPICAL_CAMERA_HEIGHT_M) for shot in kept),
        world_to_scene=IDENTITY.clone(),
        posed=False,
        height_known=height_m is not None,
        assumptions=(*notes, *layout_notes),
    )
    return capture, [shot for shot in kept if stances[shot].fov_deg is None]


def _stand(view: View, stance: Stance, height_m: float) -> View:
    pose = pose_from_angles((0, 0, height_m), stance.yaw_deg)
    if stance.fov_deg is None:
        return replace(view, camera=replace(view.camera, camera_to_scene=pose))
    return replace(view, camera=Camera.from_fov(view.camera.width, view.camera.height, stance.fov_deg, pose))


def _by_direction(shots: Sequence[Shot]) -> tuple[dict[str, Shot], list[str]]:
    """The first photo of each direction. Empty unless every photo is named after one."""
    named: dict[str, Shot] = {}
    for shot in shots:
        direction = direction_in(shot.view.rig_camera or "") or direction_in(shot.view.name)
        if direction is None:
            return {}, []
        named.setdefault(direction, shot)
    for side in _SIDES:
        # In left, front, right it is the front's neighbour; beside a front_left it is the side camera.
        slot = f"side_{side}" if f"front_{side}" in named else f"front_{side}"
        if side in named:
            named.setdefault(slot, named.pop(side))
    repeats = (shot.view.name for shot in shots if shot not in named.values())
    return named, left_out(repeats, "without poses, only one photo of each direction can be placed")


def _take_front_slots(shots: Sequence[Shot], rig: Rig) -> dict[str, Shot]:
    """Unnamed photos, from left to right, on the cameras nearest the front."""
    counts = [count for count in range(1, len(rig.cameras) + 1) if count % 2 or count == len(rig.cameras)]
    if len(shots) not in counts:
        raise ScubeError(
            f"It is not clear which {rig.title} cameras took {listing(shot.view.name for shot in shots)}; "
            f"name each after its camera ({', '.join(rig.cameras)})."
        )
    nearest = sorted(rig.cameras, key=lambda slot: abs(rig.cameras[slot].yaw_deg))[: len(shots)]
    return dict(zip((slot for slot in rig.cameras if slot in nearest), shots, strict=True))


def _on_rig(named: Mapping[str, Shot], rig: Rig) -> Layout:
    stances = {}
    for slot, camera in rig.cameras.items():
        if shot := named.get(slot):
            trusted = shot.focal_source in (FocalSource.CALIBRATION, FocalSource.USER)
            stances[shot] = Stance(camera.yaw_deg, None if trusted else camera.fov_deg)
    strays = [shot.view.name for shot in named.values() if shot not in stances]
    if not stances:
        raise ScubeError(f"The {rig.title} rig has no camera for {listing(strays)}; choose another or none.")
    return stances, [
        *left_out(strays, f"the {rig.title} rig has no camera that looks that way"),
        f"With no poses, the {rig.title} preset stood the photos at one spot: {_bearings(stances)}.",
    ]


def _ring_by_name(named: Mapping[str, Shot]) -> Layout:
    """Edge to edge from the front outwards, with the back cameras behind."""
    fov_deg = {slot: shot.view.camera.fov_deg for slot, shot in named.items()}
    ends_deg = (fov_deg.get("front", 0) + fov_deg.get("back", 0)) / 2
    half_ring_deg = ends_deg + max(
        sum(fov for slot, fov in fov_deg.items() if slot.endswith(side)) for side in _SIDES
    )
    squeeze = min(1, 180 / half_ring_deg * _ROUNDING)
    width_deg = {slot: fov * squeeze for slot, fov in fov_deg.items()}

    yaw_deg = {"front": 0.0, "back": 180.0}
    for side, sign in _SIDES.items():
        edge_deg = width_deg.get("front", 0) / 2
        for slot in filter(named.__contains__, (f"front_{side}", f"side_{side}", f"back_{side}")):
            turn_deg = edge_deg + width_deg[slot] / 2
            if slot.startswith("back"):
                beside_back_deg = 180 - (width_deg.get("back", 0) + width_deg[slot]) / 2
                turn_deg = max(turn_deg, min(_REAR_CORNER_DEG, beside_back_deg))
            yaw_deg[slot], edge_deg = sign * turn_deg, turn_deg + width_deg[slot] / 2

    narrow = squeeze < 1 and _fov_is_assumed(list(named.values()))
    stances = {
        shot: Stance(yaw_deg[slot], width_deg[slot] if narrow else None) for slot, shot in named.items()
    }
    notes = [_edge_to_edge(stances, "in the order of their names")]
    if squeeze < 1 and not narrow:
        notes.append("Edge to edge the photos would pass 360°, so neighbours were made to overlap evenly.")
    return stances, notes


def _ring_in_order(shots: Sequence[Shot]) -> Layout:
    """Edge to edge from left to right, with the middle photo ahead, as far as the circle has room."""
    widths_deg = [shot.view.camera.fov_deg for shot in shots]
    squeeze = 360 / sum(widths_deg)
    narrow = squeeze * _ROUNDING < 1 and len(shots) <= _MOST_IN_A_RING and _fov_is_assumed(shots)
    if narrow:
        widths_deg = [width * squeeze for width in widths_deg]
    while sum(widths_deg) > 360 * _ROUNDING:
        widths_deg.pop()

    centers_deg = [sum(widths_deg[:index]) + width / 2 for index, width in enumerate(widths_deg)]
    ahead_deg = centers_deg[(len(centers_deg) - 1) // 2]
    stances = {
        shot: Stance(ahead_deg - center, width if narrow else None)
        for shot, center, width in zip(shots, centers_deg, widths_deg, strict=False)
    }
    surplus = (shot.view.name for shot in shots if shot not in stances)
    notes = left_out(surplus, "edge to edge the photos would pass 360°, so placing them all takes poses")
    if len(stances) > 1:
        notes.append(_edge_to_edge(stances, "from left to right in the order given"))
    return stances, notes


def _fov_is_assumed(shots: Sequence[Shot]) -> bool:
    return all(shot.focal_source is FocalSource.DEFAULT for shot in shots)


def _edge_to_edge(stances: Mapping[Shot, Stance], order: str) -> str:
    narrowed = any(stance.fov_deg for stance in stances.values())
    closing = ", with a field of view that closes the ring" if narrowed else ""
    return (
        f"With no poses, the photos were set edge to edge at one spot, {order}{closing}: "
        f"{_bearings(stances)}."
    )


def _bearings(stances: Mapping[Shot, Stance]) -> str:
    """Such as `a.jpg 45° left (50° wide) and b.jpg ahead (50° wide)`."""
    phrases = []
    for shot, stance in sorted(stances.items(), key=lambda item: -item[1].yaw_deg):
        turn_deg = round(abs(stance.yaw_deg))
        side = "left" if stance.yaw_deg > 0 else "right"
        bearing = {0: "ahead", 180: "behind"}.get(turn_deg, f"{turn_deg}° {side}")
        width = f" ({stance.fov_deg:.0f}° wide)" if stance.fov_deg else ""
        phrases.append(f"{shot.view.name} {bearing}{width}")
    return listing(phrases)
