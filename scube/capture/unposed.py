"""Standing photos without poses at one spot, turned as far as a rig preset or a panorama tells."""

from collections.abc import Sequence
from dataclasses import replace

from scube.capture.frames import IDENTITY
from scube.capture.options import CaptureOptions
from scube.capture.rigs import RIGS, Rig
from scube.capture.views import FocalSource, Shot
from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, Capture, View
from scube.core.directions import by_direction
from scube.core.errors import ScubeError
from scube.core.wording import bearings, left_out, listing


def place_without_poses(shots: Sequence[Shot], options: CaptureOptions) -> tuple[Capture, list[Shot]]:
    """The capture, and the shots in it. Perception turns and moves those whose direction is unknown."""
    rig = RIGS[options.rig] if options.rig else None
    shots, notes = _on_rig(shots, rig) if rig else (list(shots), [])
    height_m = options.camera_height_m or (rig.height_m if rig else None)
    views = []
    for shot in shots:
        pose = pose_from_angles((0, 0, height_m or TYPICAL_CAMERA_HEIGHT_M), shot.frame.yaw_deg or 0)
        in_panorama = not rig and shot.frame.yaw_deg is not None
        camera = replace(shot.view.camera, camera_to_scene=pose)
        views.append(replace(shot.view, camera=camera, tilt_known=in_panorama))
    capture = Capture(
        views=tuple(views),
        world_to_scene=IDENTITY.clone(),
        posed=False,
        height_known=height_m is not None,
        assumptions=tuple(notes),
        yaw_known=all(shot.frame.yaw_deg is not None for shot in shots),
    )
    return capture, shots


def _on_rig(shots: Sequence[Shot], rig: Rig) -> tuple[list[Shot], list[str]]:
    """The shots that the rig has a camera for, with its yaw and, unless a better is known, its lens."""
    views = [shot.view for shot in shots]
    named, notes = by_direction(views)
    cameras = {view: rig.cameras.get(slot) for slot, view in (named or _take_front_slots(views, rig)).items()}
    mounted = []
    for shot in shots:
        if camera := cameras.get(shot.view):
            shot = replace(shot, frame=replace(shot.frame, yaw_deg=camera.yaw_deg))
            trusted = shot.focal_source in (FocalSource.CALIBRATION, FocalSource.USER)
            mounted.append(shot if trusted else _with_fov(shot, camera.fov_deg))
    strays = [view.name for view, camera in cameras.items() if camera is None]
    if not mounted:
        raise ScubeError(f"The {rig.title} rig has no camera for {listing(strays)}; choose another or none.")
    where = bearings({view.name: camera.yaw_deg for view, camera in cameras.items() if camera})
    return mounted, [
        *notes,
        *left_out(strays, f"the {rig.title} rig has no camera that looks that way"),
        f"With no poses, the {rig.title} preset stood the photos at one spot: {where}.",
    ]


def _with_fov(shot: Shot, fov_deg: float) -> Shot:
    old = shot.view.camera
    camera = Camera.from_fov(old.width, old.height, fov_deg, old.camera_to_scene)
    return Shot(shot.frame, replace(shot.view, camera=camera, focal_guessed=False), FocalSource.RIG)


def _take_front_slots(views: Sequence[View], rig: Rig) -> dict[str, View]:
    """Unnamed photos, from left to right, on the cameras nearest the front."""
    counts = [count for count in range(1, len(rig.cameras) + 1) if count % 2 or count == len(rig.cameras)]
    if len(views) not in counts:
        raise ScubeError(
            f"It is not clear which {rig.title} cameras took {listing(view.name for view in views)}; "
            f"name each after its camera ({', '.join(rig.cameras)})."
        )
    nearest = sorted(rig.cameras, key=lambda slot: abs(rig.cameras[slot].yaw_deg))[: len(views)]
    return dict(zip((slot for slot in rig.cameras if slot in nearest), views, strict=True))
