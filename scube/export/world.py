"""`cameras.json` and `voxels.ply`: the files that go back into the frame and units of the user's poses.

All of this is float64, because a world frame can be a map grid with coordinates in the millions.
"""

import json
from pathlib import Path
from typing import Any

import torch
from jaxtyping import Float, Float64
from torch import Tensor

from scube.core.capture import Capture, View
from scube.core.scene import SceneData
from scube.export.ply import LABEL_COMMENTS, write_ply
from scube.export.splats import SCENE_TO_PLY

OPENCV_TO_OPENGL = torch.tensor([1, -1, -1, 1])  # The signs of a pose's columns.


def write_cameras(capture: Capture, path: Path) -> None:
    """Write the cameras as a nerfstudio `transforms.json`."""
    scene_to_splat = torch.block_diag(SCENE_TO_PLY, torch.ones(1)).double()
    content = {
        "camera_model": "OPENCV",
        "world_to_splat": (scene_to_splat @ capture.world_to_scene).tolist(),
        "frames": [_frame(view, capture) for view in capture.views],
    }
    path.write_text(json.dumps(content, indent=2) + "\n")


def write_voxels(scene: SceneData, path: Path) -> None:
    """Write each voxel's centre, edge, colour and class, and whether a photo showed it."""
    voxels = scene.voxels
    to_world, units_per_m = scene_to_world(scene.capture)
    columns = {
        "x y z": transformed(voxels.centers_m, to_world),
        "size": voxels.sizes_m * units_per_m,
        "red green blue": voxels.colors,
        "label": voxels.labels,
        "seen": voxels.seen.byte(),
    }
    write_ply(path, columns, LABEL_COMMENTS)


def _frame(view: View, capture: Capture) -> dict[str, Any]:
    camera = view.camera
    to_world, units_per_m = scene_to_world(capture)
    camera_to_world = to_world @ camera.camera_to_scene.double()
    camera_to_world[:3, :3] /= units_per_m
    return {
        "file_path": view.name,
        "camera": view.rig_camera or view.name,
        "w": int(camera.width),
        "h": int(camera.height),
        "fl_x": float(camera.fx),
        "fl_y": float(camera.fy),
        "cx": float(camera.cx),
        "cy": float(camera.cy),
        "transform_matrix": (camera_to_world * OPENCV_TO_OPENGL).tolist(),
    }


def scene_to_world(capture: Capture) -> tuple[Float64[Tensor, "4 4"], float]:
    """The similarity, and its scale in world units to the metre."""
    to_world = torch.linalg.inv(capture.world_to_scene)
    return to_world, float(to_world[:3, 0].norm())


def transformed(
    points: Float[Tensor, "*point 3"], matrix: Float64[Tensor, "4 4"]
) -> Float64[Tensor, "*point 3"]:
    """Points taken from one frame to another."""
    return points.double() @ matrix[:3, :3].T + matrix[:3, 3]
