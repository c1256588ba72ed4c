"""How well the simulated LiDAR repeats a real one, along the real rays."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View
from scube.export.world import scene_to_world, transformed
from scube.scene import Scene

SCORED_RANGE_M = 50.0


def score_lidar(scene: Scene, sweeps: Sequence[tuple[Camera, Float[Tensor, "point 3"]]]) -> dict[str, float]:
    """Percentages, from each step's front camera and the world points of its sweep.

    A ray runs from that camera to a point. It counts if the point is within 50 m and in some input's view.
    """
    to_world, units_per_m = scene_to_world(scene.capture)
    ends = torch.cat([points for _, points in sweeps]).double()
    starts = transformed(
        torch.cat([camera.position.expand_as(points) for camera, points in sweeps]), to_world
    )
    ends_m = transformed(ends, scene.capture.world_to_scene).float()
    real = (ends - starts).norm(dim=1)
    in_view = [view.camera.contains(*view.camera.project(ends_m)) for view in scene.capture.views]
    scored = torch.stack(in_view).any(0) & (real < SCORED_RANGE_M * units_per_m)

    simulated = scene.lidar().cast(torch.cat([starts, F.normalize(ends - starts)], dim=1)[scored]).ranges
    return {
        "Rays hit": 100 * float(simulated.isfinite().float().mean()),
        "Range error": 100 * float((simulated / real[scored] - 1).abs().nanmedian()),
    }


def sweep_in_depth(truth: View, scene: Scene) -> tuple[Camera, Float[Tensor, "point 3"]]:
    """For a clip that keeps its LiDAR only as depth maps: one view's points, as `score_lidar` takes them."""
    assert truth.measured_depth_m is not None
    to_world, _ = scene_to_world(scene.capture)
    points_m = truth.camera.unproject(truth.measured_depth_m)[truth.measured_depth_m > 0]
    return truth.camera, transformed(points_m, to_world)
