"""What makes a track's photos as unlike each other, and its poses as wrong, as real ones are."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float
from scipy.spatial.transform import Rotation
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View

SHARED_GAMMA, SHARED_GAIN, SHARED_BALANCE = 0.2, 0.2, 0.06  # Standard deviations of their logarithms.
OWN_SHARE = 0.4  # How much of those differs from photo to photo.
MOST_NOISE = 0.015
TYPICAL_MISAIM_DEG = 0.04  # Heavy-tailed, so that some poses are pixels off.


def mirrored(view: View) -> View:
    """The view of the mirrored street."""
    assert view.measured_depth_m is not None
    signs = torch.tensor([1, -1, 1, 1]).outer(torch.tensor([-1, 1, 1, 1]))
    camera = view.camera
    camera = replace(camera, cx=camera.width - camera.cx, camera_to_scene=camera.camera_to_scene * signs)
    return View(
        view.name, camera, view.image.flip(1), view.valid.flip(1), None, view.measured_depth_m.flip(1)
    )


def misaimed(camera: Camera, rng: np.random.Generator) -> Camera:
    turn = torch.eye(4)
    angles_deg = TYPICAL_MISAIM_DEG * rng.standard_t(3, 3)
    turn[:3, :3] = torch.from_numpy(Rotation.from_rotvec(angles_deg, degrees=True).as_matrix())
    return replace(camera, camera_to_scene=camera.camera_to_scene @ turn)


def reexposed(
    images: Float[Tensor, "view height width 3"], rng: np.random.Generator
) -> Float[Tensor, "view height width 3"]:
    """Another tone curve, exposure and white balance, partly each photo's own, and noise."""

    def factors(deviation: float, channels: int = 1) -> Tensor:
        own = rng.normal(0, OWN_SHARE * deviation, (len(images), 1, 1, channels))
        return images.new_tensor(own + rng.normal(0, deviation, channels)).exp()

    toned = (images.clamp(min=1e-3).log() * factors(SHARED_GAMMA)).exp()
    toned = toned * (factors(SHARED_GAIN) * factors(SHARED_BALANCE, 3))
    noise = images.new_tensor(rng.standard_normal((*images.shape[:3], 1), np.float32))
    return (toned + rng.uniform(0, MOST_NOISE) * noise).clamp(0, 1)
