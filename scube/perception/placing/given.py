"""Checking given poses against their photos: whether the axes are as documented, and what the unit is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float64
from torch import Tensor

from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.perception.placing.glance import Glance
from scube.perception.placing.keypoints import match
from scube.perception.placing.stride import stride_factor
from scube.perception.standing import judge_height, repositioned, seen_height_m

Pose = Float64[Tensor, "4 4"]

FLIP = torch.diag(torch.tensor([1, -1, -1, 1.0])).double()  # Between OpenGL's camera axes and OpenCV's.
# What the pose would be, had its file made each of these mistakes.
MISREADINGS: dict[str, Callable[[Pose], Pose]] = {
    "have their y and z axes flipped (y down, z forward); negate each matrix's second and third columns": (
        lambda pose: pose @ FLIP
    ),
    "be world-to-camera; invert each matrix": lambda pose: (pose @ FLIP).inverse() @ FLIP,
    "be world-to-camera with y down and z forward, as in COLMAP; invert each matrix, then negate its "
    "second and third columns": lambda pose: (pose @ FLIP).inverse(),
}
ANCHORS, PARTNERS = 3, 3  # So many photos are each matched with so many of their likest.
MOST_MISS_RAD = 0.008
LEAST_MATCHES = 25
LEAST_LEAD = 4  # A misreading must alone explain so many times the matches that the given poses alone do.
HEIGHT_FACTOR = 1.5  # Poses whose z is the camera's height to within this factor are metric.
# So are poses whose scale is right to within these: judged by the road, or by predicted depth alone.
ROAD_FACTOR, DEPTH_FACTOR = 1.5, 2.2


@dataclass(frozen=True, eq=False)
class Overlap:
    """The matches of two photos, as unit rays in each camera's frame."""

    photos: tuple[int, int]
    rays: Float64[Tensor, "2 match 3"]
    distance_m: Float64[Tensor, " match"]  # From the first camera, as predicted.

    def triangulate(self, poses: Sequence[Pose]) -> tuple[Bool[Tensor, " match"], Tensor, Tensor]:
        """Which matches these poses explain, the parallax of each, and the inverse of its distance."""
        first, second = (poses[index] for index in self.photos)
        ray, other_ray = self.rays[0] @ first[:3, :3].T, self.rays[1] @ second[:3, :3].T
        baseline = (second[:3, 3] - first[:3, 3]).expand_as(ray)
        normal, bend = torch.linalg.cross(baseline, other_ray), torch.linalg.cross(ray, other_ray)
        parallax = (bend * F.normalize(normal, dim=1)).sum(1)
        miss = (bend.square().sum(1) - parallax.clamp(min=0).square()).clamp(min=0).sqrt()
        explained = (miss < MOST_MISS_RAD) & ((ray * other_ray).sum(1) > 0)
        return explained, parallax, parallax / normal.norm(dim=1).clamp(min=1e-12)


def check_poses(capture: Capture, glances: Sequence[Glance]) -> Capture:
    """The capture in metres. Poses that the photos contradict, and a known mistake explains, are refused."""
    if len(glances) == 1:
        return capture
    scene_to_world = capture.world_to_scene.inverse()
    in_scene = [view.camera.camera_to_scene.double() for view in capture.views]
    in_world = [scene_to_world @ pose for pose in in_scene]
    sightings = [glance.sighting for glance in glances]
    seen_m, stated_m = seen_height_m(sightings), float(in_scene[0][2, 3])
    height_m = stated_m if capture.height_known or not seen_m else judge_height(sightings, None)
    metric = replace(capture, assumptions=(*capture.assumptions, "The poses are taken to be in metres."))
    if capture.world_to_scene[2, 2] == 1 and _within(float(in_world[0][2, 3]) / height_m, HEIGHT_FACTOR):
        return metric

    overlaps = _overlaps(glances)
    _refuse_misreadings(overlaps, in_world)
    scale = _scale_by_depth(overlaps, in_scene)
    if scale is None or any(view.measured_depth_m is not None for view in capture.views):
        return metric
    scale *= height_m / (seen_m or height_m)
    sights = list(zip(_scaled(capture, scale, height_m).views, (one.cells for one in glances), strict=True))
    by_road = stride_factor(sights, height_m)
    scale *= by_road or 1
    if _within(scale, ROAD_FACTOR if by_road else DEPTH_FACTOR):
        # Standing the cameras as high as the road's motion says makes depth agree with the poses.
        return _scaled(metric, 1, height_m / scale) if by_road and not capture.height_known else metric
    note = (
        f"The poses do not seem to be in metres: one of their units was taken as {scale:.3g} m. "
        "Results are still in their units."
    )
    return replace(_scaled(capture, scale, height_m), assumptions=(*capture.assumptions, note))


def _overlaps(glances: Sequence[Glance]) -> list[Overlap]:
    looks = F.normalize(torch.stack([glance.patches.float().mean((1, 2)) for glance in glances]), dim=1)
    likest = (looks @ looks.T).fill_diagonal_(-1).topk(min(PARTNERS, len(glances) - 1)).indices.tolist()
    anchors = torch.linspace(0, len(glances) - 1, ANCHORS).long().tolist()
    overlaps = []
    for first, second in sorted({tuple(sorted((one, other))) for one in anchors for other in likest[one]}):
        mine, theirs = glances[first].keypoints, glances[second].keypoints
        own, other = match(mine.descriptors, theirs.descriptors).T
        rays = torch.stack([torch.from_numpy(mine.rays[own]), torch.from_numpy(theirs.rays[other])])
        distance_m = torch.from_numpy(mine.depth_m[own]) * rays[0].norm(dim=1)
        overlaps.append(Overlap((first, second), F.normalize(rays, dim=2), distance_m))
    return overlaps


def _refuse_misreadings(overlaps: Sequence[Overlap], poses: Sequence[Pose]) -> None:
    def explained(poses: Sequence[Pose]) -> Bool[Tensor, " match"]:
        return torch.cat([overlap.triangulate(poses)[0] for overlap in overlaps])

    as_given = explained(poses)
    instead = {fault: explained([mend(pose) for pose in poses]) for fault, mend in MISREADINGS.items()}
    fault = max(instead, key=lambda fault: int(instead[fault].sum()))
    gained, lost = int((instead[fault] & ~as_given).sum()), int((as_given & ~instead[fault]).sum())
    if gained > LEAST_MATCHES + LEAST_LEAD * lost:
        raise ScubeError(
            "The photos contradict their poses, which must be camera-to-world with x right, y up and z "
            f"backwards. They seem to {fault}."
        )


def _scale_by_depth(overlaps: Sequence[Overlap], poses: Sequence[Pose]) -> float | None:
    """Metres per unit, from the nearer half of the matches. None if the cameras moved too little."""
    scales = []
    for overlap in overlaps:
        explained, parallax, nearness = overlap.triangulate(poses)
        near = explained & (overlap.distance_m <= overlap.distance_m[explained].median())
        if explained.sum() >= LEAST_MATCHES and parallax[near].median() > MOST_MISS_RAD:
            scales.append((overlap.distance_m * nearness)[near])
    return float(torch.cat(scales).median()) if scales else None


def _scaled(capture: Capture, scale: float, height_m: float) -> Capture:
    """The same world, in a scene frame of another unit in which the first camera is at this height."""
    change = torch.diag(torch.tensor([scale, scale, scale, 1], dtype=torch.float64))
    change[2, 3] = height_m - scale * float(capture.views[0].camera.position[2])
    views = (replace(view, camera=repositioned(view.camera, change)) for view in capture.views)
    return replace(capture, views=tuple(views), world_to_scene=change @ capture.world_to_scene)


def _within(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor
