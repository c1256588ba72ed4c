"""The flights of the videos: up from the first photo into the air, along the street, and round it."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from scipy.interpolate import PchipInterpolator
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import is_ground
from scube.core.scene import SceneData
from scube.render.view import FADE_END_M, smoothstep

WIDTH, HEIGHT = 960, 540
FRAMES_PER_SECOND = 24
FRAMES = 6 * FRAMES_PER_SECOND

ORBIT_FOV_DEG = 68.0
ORBIT_PITCH_DEG = -45.0  # Steep enough to show the layout, and flat enough to show the walls.
STEEP_PITCH_DEG = -68.0  # From the sides and from behind, where imagined houses would hide the street.
RISE_SHARE = 0.45  # Of the video's length.
CIRCLE_FROM = 0.22  # Until then it rises straight back from the photo, and so stays over the street.
SWING_DEG = 45.0  # To either side. Farther round, one would see the backs of surfaces that have none.

FRAMED_RANGE_M = 45.0  # Farther from the cameras, surfaces are too sparse to be worth framing.
OUTLIER_SHARE = 0.05
FRAMING_MARGIN = 1.5  # The frame is wider than it is high.
FRAMING_VOXELS = 50_000  # A sample of this many settles the framing.
# The length of the cameras' mean direction: 0.1 for a 360° rig, and 0.5 for five cameras over 180°.
SURROUND_MEAN_DIRECTION = 0.3
COMPLETED_SHARE = 0.3  # A scene with more imagined voxels than this has its far sides too.

LOW_ORBIT_PITCH_DEG = -32.0  # Flatter than the bird's eye, to show the fronts of things.
DRIVE_M = 10.0  # Past the last photo. Farther on, too little of the view was photographed.
DRIVE_CLEARANCE_M = 0.8  # Round the camera, which stops short of anything as near to its line.
DRIVE_STOP_M = 3.0
SAME_SPOT_M = 2.5  # The cameras of one vehicle lie closer together than this.


def birds_eye_path(scene: SceneData) -> list[Camera]:
    """One camera per frame. It circles a scene that has all its sides, and swings behind any other."""
    photo = scene.capture.views[0].camera
    photo_angles = _angles_deg(photo)
    photo_lens = _lens_filling_frame(photo)
    orbit_lens = _lens_filling_frame(Camera.from_fov(WIDTH, HEIGHT, ORBIT_FOV_DEG, torch.eye(4)))
    center_m, distance_m = _framing(scene, ORBIT_PITCH_DEG)
    progress = torch.linspace(0, 1, FRAMES).tolist()

    cameras = []
    for share, yaw_deg in zip(progress, _orbit_yaws_deg(scene, progress), strict=True):
        risen = smoothstep(0, RISE_SHARE, share)
        aside = smoothstep(0, 90, abs(math.remainder(yaw_deg - float(photo_angles[0]), 360)))
        pitch_deg = ORBIT_PITCH_DEG + aside * (STEEP_PITCH_DEG - ORBIT_PITCH_DEG)
        orbit_forward = pose_from_angles((0, 0, 0), yaw_deg, pitch_deg)[:3, 2]
        x, y, z = photo.position.lerp(center_m - distance_m * orbit_forward, risen).tolist()
        # The gaze drops ahead of the climb, or the street would sink out of the frame.
        turned = 1 - (1 - risen) ** 2
        angles = photo_angles.lerp(torch.tensor([yaw_deg, pitch_deg, 0]), turned)
        fx, fy, cx, cy = photo_lens.lerp(orbit_lens, risen).tolist()
        cameras.append(Camera(WIDTH, HEIGHT, fx, fy, cx, cy, pose_from_angles((x, y, z), *angles.tolist())))
    return cameras


def orbit_path(scene: SceneData) -> list[Camera]:
    """A whole circle at one height, which loops."""
    center_m, distance_m = _framing(scene, LOW_ORBIT_PITCH_DEG)
    poses = [
        pose_from_angles((0, 0, 0), 360 * frame / FRAMES, LOW_ORBIT_PITCH_DEG) for frame in range(FRAMES)
    ]
    for pose in poses:
        pose[:3, 3] = center_m - distance_m * pose[:3, 2]
    return [Camera.from_fov(WIDTH, HEIGHT, ORBIT_FOV_DEG, pose) for pose in poses]


def drive_path(scene: SceneData) -> list[Camera]:
    """At the photos' height, through the places where they were taken and then a little farther."""
    stops = _forward_cameras(scene)
    ahead = F.normalize(stops[-1].forward * torch.tensor([1, 1, 0]), dim=0)
    end_m = stops[-1].position + ahead * _clear_way_m(scene, stops[-1].position, ahead)
    positions_m = torch.stack([*(camera.position for camera in stops), end_m]).numpy()
    angles_deg = np.unwrap(
        [_angles_deg(camera).numpy() for camera in [*stops, stops[-1]]], period=360, axis=0
    )
    along_m = np.cumsum([0, *np.linalg.norm(np.diff(positions_m, axis=0), axis=1)])
    # Unlike a plain cubic spline, this one never overshoots a stop.
    route = PchipInterpolator(along_m, np.hstack([positions_m, angles_deg]))
    places = route([along_m[-1] * smoothstep(0, FRAMES - 1, frame) for frame in range(FRAMES)]).tolist()
    fx, fy, cx, cy = _lens_filling_frame(stops[0]).tolist()
    return [
        Camera(WIDTH, HEIGHT, fx, fy, cx, cy, pose_from_angles((x, y, z), *angles))
        for x, y, z, *angles in places
    ]


FLIGHTS = {"birds_eye": birds_eye_path, "drive": drive_path, "orbit": orbit_path}


def _forward_cameras(scene: SceneData) -> list[Camera]:
    """From each spot where photos were taken, in their order, the camera that faces most nearly onwards."""
    spots: list[list[Camera]] = []
    for view in scene.capture.views:
        if not spots or view.camera.position.dist(spots[-1][0].position) > SAME_SPOT_M:
            spots.append([])
        spots[-1].append(view.camera)
    chosen: list[Camera] = []
    for spot in spots:
        onwards = chosen[-1].forward if chosen else torch.tensor([1.0, 0, 0])
        chosen.append(spot[int((torch.stack([camera.forward for camera in spot]) @ onwards).argmax())])
    return chosen


def _clear_way_m(scene: SceneData, start_m: Float[Tensor, "3"], ahead: Float[Tensor, "3"]) -> float:
    """How far the drive can go on. Even towards a wall it goes a third of the way."""
    offsets_m = scene.voxels.centers_m[~is_ground(scene.voxels.labels)] - start_m
    along_m = offsets_m @ ahead
    in_the_way = (along_m > 0) & ((offsets_m - along_m[:, None] * ahead).norm(dim=1) < DRIVE_CLEARANCE_M)
    free_m = min([DRIVE_M + DRIVE_STOP_M, *along_m[in_the_way].tolist()])
    return max(free_m - DRIVE_STOP_M, free_m / 3)


def _orbit_yaws_deg(scene: SceneData, progress: list[float]) -> list[float]:
    """Which way the orbiting camera faces, starting within half a turn of the first photo."""
    cameras = [view.camera for view in scene.capture.views]
    photo_yaw_deg = float(_angles_deg(cameras[0])[0])
    x, y, _ = torch.stack([camera.forward for camera in cameras]).mean(dim=0).tolist()
    completed = (~scene.voxels.seen).sum() > COMPLETED_SHARE * len(scene.voxels)
    if completed or math.hypot(x, y) < SURROUND_MEAN_DIRECTION:
        return [photo_yaw_deg + 360 * smoothstep(CIRCLE_FROM, 1, share) for share in progress]
    heading_deg = photo_yaw_deg + math.remainder(math.degrees(math.atan2(y, x)) - photo_yaw_deg, 360)
    # Out to the first photo's side while rising, then across to the other.
    swing_deg = math.copysign(SWING_DEG, photo_yaw_deg - heading_deg)
    return [
        heading_deg + swing_deg * (smoothstep(0, RISE_SHARE, share) - 2 * smoothstep(0.3, 1, share))
        for share in progress
    ]


def _framing(scene: SceneData, pitch_deg: float) -> tuple[Float[Tensor, "3"], float]:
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
    # The orbit lies above the fade, where the midground and the sky are gone, and clear of imagined roofs.
    roofs_m = torch.cat([scene.voxels.centers_m[~scene.voxels.seen], positions_m])[:, 2].max()
    climb_m = roofs_m + FADE_END_M - center_m[2]
    return center_m, float(max(to_fit_m, climb_m / math.sin(math.radians(-pitch_deg))))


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
