"""How well a scene holds what its photos do not show, judged by a real clip's LiDAR."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Bool, Float
from scipy.spatial import KDTree
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import View
from scube.nn.images import dilate
from scube.scene import Scene

Points = Float[Tensor, "point 3"]

AHEAD_M, ASIDE_M = 50.0, 25.0
HIDDEN_RATIO = 1.25
RECALL_M = 0.5
BLOCKING_M = 0.1
RAY_SAMPLES, RAY_STEPS = 3000, 400
HOLES_RANGE_M, HOLES_PIXELS, HOLES_ALTITUDE_M = 40.0, 800, 2000.0


def score_completion(
    scene: Scene, truths: Sequence[View], sweeps: Sequence[tuple[Camera, Points]]
) -> dict[str, float]:
    """Percentages, from the input views with their depth, and each step's front camera and world points.

    "Seen" figures count the seen voxels alone, which are those of the preview.
    """
    world_to_scene = scene.capture.world_to_scene.float()
    in_world = torch.cat([points for _, points in sweeps])
    in_range = (in_world[:, 0] > 0) & (in_world[:, 0] < AHEAD_M) & (in_world[:, 1].abs() < ASIDE_M)
    points = in_world @ world_to_scene[:3, :3].T + world_to_scene[:3, 3]
    hidden = in_range & ~torch.stack([_shows(view, points) for view in truths]).any(0)
    on_ground = (in_world[hidden, 2].abs() < RECALL_M).numpy()

    starts = torch.cat([camera.position.expand_as(sweep) for camera, sweep in sweeps])
    ahead_m = points[:, 0] - starts[:, 0]
    rays = ((ahead_m > 5) & (ahead_m < AHEAD_M)).nonzero()[:, 0]
    rays = rays[:: len(rays) // RAY_SAMPLES + 1]
    along = torch.lerp(starts[rays, None], points[rays, None], torch.linspace(0.1, 0.6, RAY_STEPS)[:, None])

    trees = [KDTree(voxels.centers_m) for voxels in (scene.voxels, scene.voxels[scene.voxels.seen])]
    recalled, recalled_by_seen = (_near(tree, points[hidden], RECALL_M) for tree in trees)
    blocked, blocked_by_seen = (_near(tree, along, BLOCKING_M).any(1).mean() for tree in trees)
    shares = {
        "Hidden": recalled.mean(),
        "Hidden, seen + flat": (recalled_by_seen | on_ground).mean(),
        "Off ground": recalled[~on_ground].mean(),
        "Off ground, seen": recalled_by_seen[~on_ground].mean(),
        "Newly blocked": blocked - blocked_by_seen,
        "Holes": holes_from_above(scene),
    }
    return {name: 100 * float(share) for name, share in shares.items()}


def holes_from_above(scene: Scene) -> float:
    """Looking straight down, the share of the near area in the photos' view that nothing covers."""
    fov_deg = 2 * math.degrees(math.atan(HOLES_RANGE_M / HOLES_ALTITUDE_M))
    pose = pose_from_angles((0, 0, HOLES_ALTITUDE_M), pitch_deg=-90)
    above = Camera.from_fov(HOLES_PIXELS, HOLES_PIXELS, fov_deg, pose)
    ground = above.unproject(torch.full((HOLES_PIXELS, HOLES_PIXELS), HOLES_ALTITUDE_M))
    in_view = torch.stack([view.camera.faces(ground) for view in scene.capture.views]).any(0)
    scored = in_view & (ground.norm(dim=-1) < HOLES_RANGE_M)
    return float((scene.render(above).alpha[scored] < 0.5).float().mean())


def _shows(view: View, points: Points) -> Bool[Tensor, " point"]:
    assert view.measured_depth_m is not None
    measured_m = view.measured_depth_m[::2, ::2]  # The size at which depth is stored.
    least_m = -dilate(-measured_m.where(measured_m > 0, torch.inf), 2)
    camera = view.camera.resized(measured_m.shape[1], measured_m.shape[0])
    pixels, depth_m = camera.project(points)
    inside = camera.contains(pixels, depth_m)
    columns, rows = pixels[inside].long().T
    return inside.masked_scatter(inside, depth_m[inside] <= HIDDEN_RATIO * least_m[rows, columns])


def _near(tree: KDTree, points: Tensor, distance_m: float) -> np.ndarray:
    return np.isfinite(tree.query(points, distance_upper_bound=distance_m)[0])
