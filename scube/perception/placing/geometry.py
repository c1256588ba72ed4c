"""The unknowns of a photo's camera, and how far matched keypoints miss each other under them.

Depth is predicted, and so some 25% off. A match may therefore slide along its epipolar line by as much
as that explains, and hardly at all across it. This one error serves a walk, where depth gives the
distance walked, and a turn on the spot, where depth does not matter.
"""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from scube.core.camera import Camera

# The columns of the unknowns. At zero, a camera is level, faces +x and has the lens that it was read with.
TURN = slice(0, 3)  # A rotation vector, in the scene's axes.
POSITION = slice(3, 6)
LOG_DEPTH = 6  # Corrects the scale of the photo's predicted depth.
LOG_ZOOM = 7  # Corrects the focal length. Predicted depth grows with it.
SHIFT = 8  # Lowers the principal point, in focal lengths: the photo was cropped.
LENS = slice(LOG_ZOOM, SHIFT + 1)
UNKNOWNS = 9

LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], dtype=float)  # Camera to scene.
DEPTH_NOISE, DEPTH_NOISE_PER_M = 0.2, 0.005  # In log depth. Far things are judged the worst.
NEAREST_COSINE = 0.1  # What lies farther off a camera's axis is as good as behind it.

Cameras = Float[np.ndarray, "*camera unknown"]
Sights = Float[np.ndarray, "*camera match 4"]  # A ray's x and y, its depth, and its noise in those of x.


def rotations(cameras: Cameras) -> Float[np.ndarray, "*camera 3 3"]:
    """Camera to scene."""
    turns = Rotation.from_rotvec(cameras[..., TURN].reshape(-1, 3))
    return turns.as_matrix().reshape(*cameras.shape[:-1], 3, 3) @ LEVEL


def widest_turn_deg(cameras: Float[np.ndarray, "camera unknown"]) -> float:
    forwards = rotations(cameras)[..., 2]
    return float(np.degrees(np.arccos((forwards @ forwards.T).min().clip(-1, 1))))


def with_pose(cameras: Cameras, rotation: np.ndarray, position: np.ndarray) -> Cameras:
    posed = cameras.copy()
    posed[..., TURN], posed[..., POSITION] = Rotation.from_matrix(rotation @ LEVEL.T).as_rotvec(), position
    return posed


def to_camera(read_with: Camera, unknowns: Float[np.ndarray, " unknown"]) -> Camera:
    pose, zoom = np.eye(4), float(np.exp(unknowns[LOG_ZOOM]))
    pose[:3, :3], pose[:3, 3] = rotations(unknowns), unknowns[POSITION]
    return replace(
        read_with,
        fx=read_with.fx * zoom,
        fy=read_with.fy * zoom,
        cy=read_with.cy + float(unknowns[SHIFT]) * read_with.fy,
        camera_to_scene=torch.from_numpy(pose).float(),
    )


def local_points(cameras: Cameras, sights: Sights) -> Float[np.ndarray, "*camera match 3"]:
    """What each camera sees, in its own frame."""
    x, y, depth_m, _ = np.moveaxis(sights, -1, 0)
    rays = np.broadcast_arrays(x, y - cameras[..., SHIFT, None], np.exp(cameras[..., LOG_ZOOM, None]))
    return np.stack(rays, -1) * (depth_m * np.exp(cameras[..., LOG_DEPTH, None]))[..., None]


def misses(
    pairs: Float[np.ndarray, "*pair 2 unknown"], sights: Float[np.ndarray, "*pair 2 match 4"]
) -> Float[np.ndarray, "*pair match 4"]:
    """In standard deviations, how far each keypoint lands from its match in the other photo, both ways."""
    others, targets = pairs[..., ::-1, :], sights[..., ::-1, :, :]
    rotation = rotations(pairs)
    other_rotation = rotation[..., ::-1, :, :]
    arms = local_points(pairs, sights) @ (rotation.swapaxes(-1, -2) @ other_rotation)
    points = arms + (pairs[..., POSITION] - others[..., POSITION])[..., None, :] @ other_rotation
    x, y, z = np.moveaxis(points, -1, 0)
    z = np.maximum(z, NEAREST_COSINE * (np.abs(x) + np.abs(y) + np.abs(z)))
    x, y, zoom, noise = x / z, y / z, np.exp(others[..., LOG_ZOOM, None]), targets[..., 3]

    miss_x = (zoom * x - targets[..., 0]) / noise
    miss_y = (zoom * y + others[..., SHIFT, None] - targets[..., 1]) / noise
    reach = (DEPTH_NOISE + DEPTH_NOISE_PER_M * sights[..., 2]) * zoom / (z * noise)
    slide_x, slide_y = reach * (arms[..., 0] - x * arms[..., 2]), reach * (arms[..., 1] - y * arms[..., 2])
    spread = np.sqrt(1 + slide_x**2 + slide_y**2)
    excused = (miss_x * slide_x + miss_y * slide_y) / (spread * (1 + spread))
    errors = np.stack([miss_x - excused * slide_x, miss_y - excused * slide_y], -1)
    return np.concatenate([errors[..., 0, :, :], errors[..., 1, :, :]], -1) / np.sqrt(2)
