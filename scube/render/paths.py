"""The flight of the bird's-eye video: from the first photo's view up into an orbit of the scene."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.scene import SceneData
from scube.render.view import FADE_END_M, smoothstep

WIDTH, HEIGHT = 960, 540
FRAMES_PER_SECOND = 24
SECONDS = 6

ORBIT_FOV_DEG = 60.0
ORBIT_PITCH_DEG = -45.0  # Steep enough to show the layout, and flat enough to show the walls.
RISE_SHARE = 0.45  # Of the video's length.
SWING_DEG = 45.0  # To either side. Farther round, one would see the backs of surfaces that have none.

FRAMED_RANGE_M = 45.0  # Farther from the cameras, surfaces are too sparse to be worth framing.
OUTLIER_SHARE = 0.05
FRAMING_MARGIN = 1.3  # The frame is wider than it is high.
FRAMING_VOXELS = 50_000  # A sample of this many settles the framing.
# The length of the cameras' mean direction: 0.1 for a 360° rig, and 0.5 for five cameras over 180°.
SURROUND_MEAN_DIRECTION = 0.3
COMPLETED_SHARE = 0.3  # A scene with more imagined voxels than this has its far sides too.


def birds_eye_path(scene: SceneData) -> list[Camera]:
    """One camera per frame. It circles a scene that has all its sides, and swings behind any other."""
    photo = scene.capture.views[0].camera
    photo_angles = _angles_deg(photo)
    photo_lens = _lens_filling_frame(photo)
    orbit_lens = _lens_filling_frame(Camera.from_fov(WIDTH, HEIGHT, ORBIT_FOV_DEG, torch.eye(4)))
    center_m, distance_m = _framing(scene)
    progress = torch.linspace(0, 1, SECONDS * FRAMES_PER_SECOND).tolist()

    cameras = []
    for share, yaw_deg in zip(progress, _orbit_yaws_deg(scene, progress), strict=True):
        risen = smoothstep(0, RISE_SHARE, share)
        orbit_forward = pose_from_angles((0, 0, 0), yaw_deg, ORBIT_PITCH_DEG)[:3, 2]
        x, y, z = photo.position.lerp(center_m - distance_m * orbit_forward, risen).tolist()
        # The gaze drops ahead of the climb, or the street would sink out of the frame.
        turned = 1 - (1 - risen) ** 2
        angles = photo_angles.lerp(torch.tensor([yaw_deg, ORBIT_PITCH_DEG, 0]), turned)
        fx, fy, cx, cy = photo_lens.lerp(orbit_lens, risen).tolist()
        cameras.append(Camera(WIDTH, HEIGHT, fx, fy, cx, cy, pose_from_angles((x, y, z), *angles.tolist())))
    return cameras


def _orbit_yaws_deg(scene: SceneData, progress: list[float]) -> list[float]:
    """Which way the orbiting camera faces, starting within half a turn of the first photo."""
    cameras = [view.camera for view in scene.capture.views]
    photo_yaw_deg = float(_angles_deg(cameras[0])[0])
    x, y, _ = torch.stack([camera.forward for camera in cameras]).mean(dim=0).tolist()
    completed = (~scene.voxels.seen).sum() > COMPLETED_SHARE * len(scene.voxels)
    if completed or math.hypot(x, y) < SURROUND_MEAN_DIRECTION:
        return [photo_yaw_deg + 360 * smoothstep(0.1, 1, share) for share in progress]
    heading_deg = photo_yaw_deg + math.remainder(math.degrees(math.atan2(y, x)) - photo_yaw_deg, 360)
    # Out to the first photo's side while rising, then across to the other.
    swing_deg = math.copysign(SWING_DEG, photo_yaw_deg - heading_deg)
    return [
        heading_deg + swing_deg * (smoothstep(0, RISE_SHARE, share) - 2 * smoothstep(0.3, 1, share))
        for share in progress
    ]


def _framing(scene: SceneData) -> tuple[Float[Tensor, "3"], float]:
    """The point on the ground to orbit, and the distance from which what was seen nearby fills the frame."""
    positions_m = torch.stack([view.camera.position for view in scene.capture.views])
    points_m = scene.voxels.centers_m[scene.voxels.seen]
    points_m = points_m[:: len(points_m) // FRAMING_VOXELS + 1]
    near = torch.cdist(points_m, positions_m).amin(dim=1) < FRAMED_RANGE_M
    points_m = torch.cat([points_m[near], positions_m])
    low_m, high_m = points_m.quantile(torch.tensor([OUTLIER_SHARE, 1 - OUTLIER_SHARE]), dim=0)
    center_m = torch.cat([(low_m[:2] + high_m[:2]) / 2, low_m[2:]])

    radius_m = (points_m - center_m)[:, :2].norm(dim=1).quantile(1 - OUTLIER_SHARE)
    to_fit_m = FRAMING_MARGIN * radius_m / math.sin(math.radians(ORBIT_FOV_DEG / 2))
    # The orbit lies above the fade, where the midground and the sky are gone.
    climb_m = positions_m[:, 2].max() + FADE_END_M - center_m[2]
    return center_m, float(max(to_fit_m, climb_m / math.sin(math.radians(-ORBIT_PITCH_DEG))))


def _lens_filling_frame(camera: Camera) -> Float[Tensor, "4"]:
    """The fx, fy, cx and cy of the largest centred crop of a camera's picture that has the video's shape."""
    zoom = max(WIDTH / camera.width, HEIGHT / camera.height)
    cx = (camera.cx - camera.width / 2) * zoom + WIDTH / 2
    cy = (camera.cy - camera.height / 2) * zoom + HEIGHT / 2
    return torch.tensor([camera.fx * zoom, camera.fy * zoom, cx, cy], dtype=torch.float32)


def _angles_deg(camera: Camera) -> Float[Tensor, "3"]:
    """The yaw, pitch and roll from which `pose_from_angles` makes this camera's rotation."""
    right, down, forward = camera.rotation.T
    yaw = torch.atan2(forward[1], forward[0])
    pitch = torch.atan2(forward[2], forward[:2].norm())
    return torch.stack([yaw, pitch, torch.atan2(-right[2], -down[2])]).rad2deg()
