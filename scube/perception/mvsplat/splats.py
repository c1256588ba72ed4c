"""One Gaussian for each pixel.

The heads correct a plain one: of the pixel's colour, as wide as the pixel, and long enough along its ray to
reach its neighbours, so that a road seen at a low angle stays closed.
"""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from scipy.spatial.transform import Rotation
from torch import Tensor

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.perception.mvsplat.network import SPLAT_CHANNELS, Prediction

SIGMA_PIXELS = 0.5
MOST_GROWTH = 2.0  # In log scale, either way.
LONGEST_PIXELS = 25.0  # Along the ray. A longer step to both neighbours is an edge, not a slope.
TURN_GAIN, COLOR_GAIN = 0.1, 0.1


def pixel_gaussians(prediction: Prediction, colors: Float[Tensor, "height width 3"]) -> Gaussians:
    """A view's Gaussians, row by row. They have no class yet, and lie in no grid."""
    camera, depth_m = prediction.camera, prediction.depth_m
    growth, turn, tint = prediction.splats.float().split(SPLAT_CHANNELS, dim=-1)
    pixel_m = depth_m.detach() / camera.fx
    length_m = _depth_steps_m(depth_m.detach()).clamp(pixel_m, LONGEST_PIXELS * pixel_m)
    plain_m = SIGMA_PIXELS * torch.stack([pixel_m, pixel_m, length_m], dim=-1)

    x, y, z = F.normalize(camera.local_rays(), dim=-1).unbind(-1)
    along_ray = torch.stack([1 + z, -y, x, torch.zeros_like(z)], dim=-1)
    rotations = F.normalize(along_ray + TURN_GAIN * turn, dim=-1) @ _turn_to_scene(camera).T
    flags = torch.ones(depth_m.numel(), dtype=torch.bool, device=depth_m.device)
    return Gaussians(
        means_m=camera.unproject(depth_m).flatten(0, 1),
        scales_m=(plain_m * (MOST_GROWTH * (growth / MOST_GROWTH).tanh()).exp()).flatten(0, 1),
        rotations_wxyz=rotations.flatten(0, 1),
        opacities=prediction.opacities.flatten(),
        colors=(colors + COLOR_GAIN * tint).flatten(0, 1),
        labels=torch.full_like(flags, Label.OTHER, dtype=torch.uint8),
        seen=flags,
        midground=flags.clone(),
    )


def _depth_steps_m(depth_m: Float[Tensor, "height width"]) -> Float[Tensor, "height width"]:
    """The change of depth to the next pixel, taken on the side away from any edge."""
    padded = F.pad(depth_m[None], (1, 1, 1, 1), mode="reflect")[0]
    across, down = padded[1:-1].diff(dim=1).abs(), padded[:, 1:-1].diff(dim=0).abs()
    return across[:, 1:].minimum(across[:, :-1]).hypot(down[1:].minimum(down[:-1]))


def _turn_to_scene(camera: Camera) -> Float[Tensor, "4 4"]:
    """The matrix that multiplies a quaternion by the camera's own, from the left."""
    x, y, z, w = Rotation.from_matrix(camera.rotation.cpu().numpy()).as_quat().tolist()
    return camera.rotation.new_tensor([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
