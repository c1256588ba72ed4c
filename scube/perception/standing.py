"""Standing the cameras on the ground that they see: their height and, without poses, their pitch and roll."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from jaxtyping import Float, Float64
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, Capture, View
from scube.perception.cells import Cells
from scube.perception.ground import fit_ground, tilt_rad
from scube.perception.horizon import level_by_lines

LEAST_SUPPORT = 0.015  # The share of a photo that must be flat ground for a plane to be believed.
MOST_TILT_DEG = 50.0
ROLL_TRUST = 0.5  # Roads are cambered, so the ground tells roll no better than people hold it.
SLOPE_TRUST = 0.5  # A slope is judged about as badly as streets are steep.
SLOPE_REACH_M = 15.0  # Photos so far apart say little about the slope under each other.
NEAR_HEIGHTS = 7.5  # Ground within so many camera heights sets the scale. Farther out, slopes would.
OWN_SCALE_SUPPORT = 0.1  # A photo with this share of near ground sets its scale half by itself.
HEIGHT_TOLERANCE = 0.15  # In log height: about the error of a height judged by eye.


@dataclass(frozen=True, eq=False)
class Sighting:
    """The ground as one photo shows it."""

    plane: Float[Tensor, "3"]  # In the camera's frame.
    support: float

    @property
    def height_m(self) -> float:
        return 1 / float(self.plane.norm())


def sight_ground(cells: Cells) -> Sighting | None:
    """The photo's ground plane, or None if it shows no ground."""
    points = cells.camera.local_rays() * cells.depth_m[..., None]
    down = -cells.camera.rotation[2]
    plane, support = fit_ground(points.flatten(0, 1), cells.ground.flatten(), down / TYPICAL_CAMERA_HEIGHT_M)
    upright = torch.cosine_similarity(plane, down, dim=0) > math.cos(math.radians(MOST_TILT_DEG))
    return Sighting(plane.cpu(), support) if support > LEAST_SUPPORT and upright else None


def stand_on_ground(capture: Capture, sightings: Sequence[Sighting | None]) -> Capture:
    """Move the cameras so that the ground under the first is at z = 0, and say what was assumed."""
    given_m = float(capture.views[0].camera.position[2])
    judged = any(sightings) and not capture.height_known
    height_m = judge_height(sightings, given_m if capture.posed else None) if judged else given_m

    change = torch.eye(4, dtype=torch.float64)
    if capture.posed:
        change[2, 3] = height_m - given_m
    else:
        change[:3] *= height_m / given_m  # The distances between placed cameras were measured in heights.
    views, notes = [], []
    for view, sighting in zip(capture.views, sightings, strict=True):
        camera = repositioned(view.camera, change)
        if not (capture.posed or view.tilt_known):
            camera, note = _tilted(replace(view, camera=camera), sighting)
            notes.append(f"{view.name} {note}.")
        views.append(replace(view, camera=camera))
    if judged:
        notes.append(f"The camera is taken to be {height_m:.2f} m above the ground, which sets the scale.")
    return replace(
        capture,
        views=tuple(views),
        world_to_scene=change @ capture.world_to_scene if capture.posed else capture.world_to_scene,
        assumptions=(*capture.assumptions, *notes),
    )


def local_grounds(capture: Capture, sightings: Sequence[Sighting | None]) -> Float[Tensor, "view 3"]:
    """The plane under each camera, in the scene's axes. It follows the slope of the street around it."""
    cameras, seen_down = [view.camera for view in capture.views], torch.zeros(len(sightings), 3)
    for index, sighting in enumerate(sightings):
        if sighting:
            seen_down[index] = sighting.support * sighting.height_m * cameras[index].rotation @ sighting.plane
    positions_m = torch.stack([camera.position for camera in cameras])
    seen_down = (-torch.cdist(positions_m, positions_m) / SLOPE_REACH_M).exp() @ seen_down
    # Stood cameras without poses are tilted to their ground already, so this is close to straight down.
    down = torch.tensor([0, 0, -1.0]).lerp(F.normalize(seen_down, dim=1), SLOPE_TRUST)
    return F.normalize(down, dim=1) / positions_m[0, 2]


def scaled_to_ground(views: Sequence[Cells], planes: Float[Tensor, "view 3"]) -> list[Cells]:
    """Scale each view so that its near ground lies on its plane. One that shows little follows the others."""
    errors, weights = torch.zeros(2, len(views))
    for index, (cells, plane) in enumerate(zip(views, planes, strict=True)):
        inverse_depth = cells.camera.rays() @ plane.to(cells.depth_m.device)
        near_ground = cells.ground * (inverse_depth > plane.norm() / NEAR_HEIGHTS)
        errors[index] = (near_ground * (inverse_depth * cells.depth_m).clamp(min=0.05).log()).mean()
        weights[index] = near_ground.mean()
    shared = errors.sum() / (weights.sum() + LEAST_SUPPORT / 3)
    factors = (-(errors + OWN_SCALE_SUPPORT * shared) / (weights + OWN_SCALE_SUPPORT)).exp()
    return [cells.scaled(float(factor)) for cells, factor in zip(views, factors, strict=True)]


def repositioned(camera: Camera, change: Float64[Tensor, "4 4"]) -> Camera:
    """The camera, facing as before, in a frame that was shifted or scaled."""
    pose = camera.camera_to_scene.clone()
    pose[:, 3] = change @ pose[:, 3].double()
    return replace(camera, camera_to_scene=pose)


def heading_deg(camera: Camera) -> float:
    return math.degrees(math.atan2(camera.forward[1], camera.forward[0]))


def seen_height_m(sightings: Sequence[Sighting | None]) -> float | None:
    """How high the cameras are by predicted depth, or None if no photo shows the ground."""
    seen = [sighting for sighting in sightings if sighting]
    heights_m, supports = [one.height_m for one in seen], [one.support for one in seen]
    return math.exp(statistics.fmean(map(math.log, heights_m), supports)) if seen else None


def judge_height(sightings: Sequence[Sighting | None], posed_m: float | None) -> float:
    """Weigh how high the cameras look, how high cameras usually are, and how high their poses put them.

    Poses count only while they agree: z = 0 is the ground where a drive starts, but not up the hill.
    """
    looks = math.log(seen_height_m(sightings) or TYPICAL_CAMERA_HEIGHT_M)
    usual = math.log(TYPICAL_CAMERA_HEIGHT_M)
    belief = looks + 0.5 * (usual - looks) * _agreement((usual - looks) / 3)
    if posed_m is not None:
        posed = math.log(posed_m)
        belief += (posed - belief) * max(_agreement(posed - belief), _agreement(posed - looks))
    return math.exp(belief)


def _agreement(log_ratio: float) -> float:
    """1 for equal heights, falling steeply once they differ by more than the tolerance."""
    return 1 / (1 + (log_ratio / HEIGHT_TOLERANCE) ** 4)


def _tilted(view: View, sighting: Sighting | None) -> tuple[Camera, str]:
    camera = view.camera
    plane = sighting.plane if sighting else level_by_lines(view, torch.tensor([0, 1.0, 0]))
    down_deg, right_deg = map(math.degrees, tilt_rad(plane))
    pitch_deg, roll_deg = -down_deg, ROLL_TRUST * right_deg
    x, y, z = camera.position.tolist()
    looks = (
        f"looks {abs(pitch_deg):.0f}° {'up' if pitch_deg > 0 else 'down'}" if round(pitch_deg) else "is level"
    )
    leans = (
        f" and leans {abs(roll_deg):.0f}° {'right' if roll_deg > 0 else 'left'}" if round(roll_deg) else ""
    )
    pose = pose_from_angles((x, y, z), heading_deg(camera), pitch_deg, roll_deg)
    basis = "its ground and edges" if sighting else "its edges; it shows no ground, so its scale is a guess"
    return replace(camera, camera_to_scene=pose), f"{looks}{leans}, judged from {basis}"
