"""The plain PyTorch twin of the rasteriser, for tests and as the benchmark's baseline.

gsplat's reference code projects the Gaussians. Each tile then weighs all of its splats at all of its
pixels, and autograd supplies the gradients.
"""

import torch
from gsplat.cuda._torch_impl import _fully_fused_projection, _quat_scale_to_covar_preci
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.rendering import Rendering
from scube.render import conventions

TILE_PX = 16  # As in gsplat.


def rasterize_reference(gaussians: Gaussians, camera: Camera) -> Rendering:
    """What `rasterize` should return, worked out slowly."""
    _, depths_m = camera.project(gaussians.means_m)
    near_plane_m = conventions.NEAR_PLANE_SIGMAS * gaussians.scales_m.amax(dim=1)
    in_front = depths_m > near_plane_m.clamp(min=conventions.NEAR_PLANE_M)
    gaussians = gaussians[in_front]
    covariances, _ = _quat_scale_to_covar_preci(
        gaussians.rotations_wxyz, gaussians.scales_m, compute_preci=False
    )
    projected = _fully_fused_projection(
        gaussians.means_m,
        covariances,
        torch.linalg.inv(camera.camera_to_scene)[None],
        camera.intrinsics[None],
        camera.width,
        camera.height,
        eps2d=conventions.DILATION_PX2,
    )
    radii, centers, depths_m, conics = (column[0] for column in projected[:4])
    values = torch.column_stack([gaussians.colors, depths_m, torch.ones_like(depths_m)])
    near_to_far = depths_m.argsort(stable=True)

    def touching(splats: Tensor, axis: int, pixels: Tensor) -> Tensor:
        center, radius = centers[splats, axis], radii[splats, axis]
        return splats[(center + radius > pixels[0]) & (center - radius < pixels[-1])]

    rows = []
    for down in (torch.arange(camera.height) + 0.5).split(TILE_PX):
        in_row = touching(near_to_far, 1, down)
        tiles = []
        for across in (torch.arange(camera.width) + 0.5).split(TILE_PX):
            splats = touching(in_row, 0, across)
            weights = _weights(across, down, centers[splats], conics[splats], gaussians.opacities[splats])
            tiles.append(weights @ values[splats])
        rows.append(torch.cat(tiles, dim=1))
    image = torch.cat(rows)
    return Rendering(color=image[..., :3], depth_m=image[..., 3], alpha=image[..., 4])


def _weights(
    across: Float[Tensor, " width"],
    down: Float[Tensor, " height"],
    centers: Float[Tensor, "splat 2"],
    conics: Float[Tensor, "splat 3"],
    opacities: Float[Tensor, " splat"],
) -> Float[Tensor, "height width splat"]:
    """How much of each splat, given from near to far, shows in each pixel."""
    dx, dy = across[None, :, None] - centers[:, 0], down[:, None, None] - centers[:, 1]
    power = 0.5 * conics[:, 0] * dx * dx + conics[:, 1] * dx * dy + 0.5 * conics[:, 2] * dy * dy
    alpha = (opacities * torch.exp(-power)).clamp(max=conventions.MAX_ALPHA)
    alpha = alpha * (alpha >= conventions.MIN_ALPHA)
    light_after = torch.cumprod(1 - alpha, dim=-1)
    return alpha * light_after / (1 - alpha) * (light_after > conventions.MIN_TRANSMITTANCE)
