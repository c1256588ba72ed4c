"""The pinhole camera: OpenCV axes (x right, y down, z forward), pixel centres at +0.5."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics in pixels, and a rigid float32 pose in the scene frame (metres, z up, x forward)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    camera_to_scene: Float[Tensor, "4 4"]

    @classmethod
    def from_fov(
        cls, width: int, height: int, fov_deg: float, camera_to_scene: Float[Tensor, "4 4"]
    ) -> "Camera":
        """A centred camera with square pixels and this horizontal field of view."""
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2, camera_to_scene)

    @property
    def fov_deg(self) -> float:
        """The horizontal field of view."""
        return math.degrees(math.atan(self.cx / self.fx) + math.atan((self.width - self.cx) / self.fx))

    @property
    def position(self) -> Float[Tensor, "3"]:
        return self.camera_to_scene[:3, 3]

    @property
    def rotation(self) -> Float[Tensor, "3 3"]:
        """Columns are the camera's right, down and forward in the scene frame."""
        return self.camera_to_scene[:3, :3]

    @property
    def forward(self) -> Float[Tensor, "3"]:
        return self.camera_to_scene[:3, 2]

    @property
    def intrinsics(self) -> Float[Tensor, "3 3"]:
        return self.camera_to_scene.new_tensor([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def to(self, device: torch.device | str) -> "Camera":
        return replace(self, camera_to_scene=self.camera_to_scene.to(device))

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the same picture, resampled to another size."""
        across, down = width / self.width, height / self.height
        return Camera(
            width,
            height,
            self.fx * across,
            self.fy * down,
            self.cx * across,
            self.cy * down,
            self.camera_to_scene,
        )

    def local_rays(self) -> Float[Tensor, "height width 3"]:
        """Each pixel's ray in the camera's frame, with z = 1."""
        device = self.camera_to_scene.device
        x = (torch.arange(self.width, device=device) + 0.5 - self.cx) / self.fx
        y = (torch.arange(self.height, device=device) + 0.5 - self.cy) / self.fy
        x, y = torch.meshgrid(x, y, indexing="xy")
        return torch.stack([x, y, torch.ones_like(x)], dim=-1)

    def rays(self) -> Float[Tensor, "height width 3"]:
        """Each pixel's ray in the scene frame, so long that z-depth times it reaches the surface."""
        return self.local_rays() @ self.rotation.T

    def unproject(self, depth_m: Float[Tensor, "height width"]) -> Float[Tensor, "height width 3"]:
        """The scene point of each pixel, from its z-depth."""
        return self.position + self.rays() * depth_m[..., None]

    def project(
        self, points: Float[Tensor, "*point 3"]
    ) -> tuple[Float[Tensor, "*point 2"], Float[Tensor, "*point"]]:
        """Pixel coordinates (x, y) and z-depth of scene points. Depth is negative behind the camera."""
        homogeneous = (points - self.position) @ (self.rotation @ self.intrinsics.T)
        return homogeneous[..., :2] / homogeneous[..., 2:].clamp(min=1e-6), homogeneous[..., 2]

    def contains(
        self, pixels: Float[Tensor, "*point 2"], depth_m: Float[Tensor, "*point"]
    ) -> Bool[Tensor, "*point"]:
        """Which of `project`'s results fall in the picture."""
        x, y = pixels.unbind(-1)
        return (depth_m > 0) & (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def faces(self, points: Float[Tensor, "*point 3"], margin_m: float = 0) -> Bool[Tensor, "*point"]:
        """Seen from above, which points lie in the field of view, or within a margin of it."""
        x, y, _ = (points - self.position).unbind(-1)
        turn = torch.atan2(y, x) - torch.atan2(self.forward[1], self.forward[0])
        beyond = (turn.cos().acos() - math.radians(self.fov_deg / 2)).clamp(0, math.pi / 2)
        return torch.hypot(x, y) * beyond.sin() <= margin_m


def neighbours(cameras: Sequence[Camera], most: int = 14) -> list[list[int]]:
    """For each camera, the nearest others. Comparing only those keeps time linear in a drive's length."""
    positions = torch.stack([camera.position for camera in cameras])
    distances = torch.cdist(positions, positions).fill_diagonal_(torch.inf)
    return distances.argsort(dim=1, stable=True)[:, : min(most, len(cameras) - 1)].tolist()


def pose_from_angles(
    position: tuple[float, float, float], yaw_deg: float = 0, pitch_deg: float = 0, roll_deg: float = 0
) -> Float[Tensor, "4 4"]:
    """A camera-to-scene pose. Yaw 0 faces +x; positive angles turn left, look up and lean right."""
    yaw, pitch, roll = map(math.radians, (yaw_deg, pitch_deg, roll_deg))
    forward = torch.tensor(
        [math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), math.sin(pitch)]
    )
    level_right = torch.tensor([math.sin(yaw), -math.cos(yaw), 0])
    right = math.cos(roll) * level_right + math.sin(roll) * torch.linalg.cross(forward, level_right)
    pose = torch.eye(4)
    pose[:3] = torch.stack([right, torch.linalg.cross(forward, right), forward, torch.tensor(position)], 1)
    return pose
