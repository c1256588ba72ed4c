"""The sky as a sphere of Gaussians, for viewers that draw nothing but splats."""

import math

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.scene import MIDGROUND_RANGE_M, SceneData

MAX_DISCS = 65_536  # 0.8° apart: enough for clouds, and under 4 MB of PLY.
CLEARANCE_M = 10.0  # Between the farthest midground and the dome.
DISC_SIGMA = 0.8  # In spacings. Smaller discs let the viewer's background through; larger ones blur.
DISC_FLATNESS = 0.05
DISC_OPACITY = 0.95


def sky_dome(scene: SceneData) -> Gaussians:
    """Discs that face the origin from beyond everything else, no finer than the panorama."""
    count = min(MAX_DISCS, scene.sky.brightness[..., 0].numel())
    farthest_camera_m = max(float(view.camera.position.norm()) for view in scene.capture.views)
    radius_m = farthest_camera_m + MIDGROUND_RANGE_M + CLEARANCE_M
    sigma_m = DISC_SIGMA * radius_m * math.sqrt(4 * math.pi / count)
    directions = _fibonacci_sphere(count)
    x, y, z = directions.unbind(dim=1)
    from_z_to_direction = F.normalize(torch.stack([1 + z, -y, x, torch.zeros(count)], dim=1))
    return Gaussians(
        means_m=radius_m * directions,
        scales_m=torch.tensor([sigma_m, sigma_m, DISC_FLATNESS * sigma_m]).expand(count, 3),
        rotations_wxyz=from_z_to_direction,
        opacities=torch.full((count,), DISC_OPACITY),
        colors=scene.sky.colors(directions).clamp(max=1),
        labels=torch.full((count,), Label.SKY, dtype=torch.uint8),
        seen=torch.zeros(count, dtype=torch.bool),
        midground=torch.ones(count, dtype=torch.bool),
    )


def _fibonacci_sphere(count: int) -> Float[Tensor, "count 3"]:
    """Evenly spread unit vectors: equal steps in height, a golden angle apart."""
    steps = torch.arange(count, dtype=torch.float64)
    z = 1 - (2 * steps + 1) / count
    azimuth = steps * math.pi * (3 - math.sqrt(5))
    ring = (1 - z * z).sqrt()
    return torch.stack([ring * azimuth.cos(), ring * azimuth.sin(), z], dim=1).float()
