"""The one differentiable function that draws Gaussians: gsplat on CUDA, Numba everywhere else."""

import functools
import os
import warnings

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.rendering import Rendering
from scube.render.conventions import DILATION_PX2, NEAR_PLANE_M, NEAR_PLANE_SIGMAS
from scube.render.cpu.autograd import rasterize_on_cpu


def rasterize(gaussians: Gaussians, camera: Camera) -> Rendering:
    """Draw Gaussians on their own device. Gradients reach everything but the camera."""
    on_gpu = renderer_name(gaussians.means_m.device) == "gsplat"
    channels = (_rasterize_with_gsplat if on_gpu else rasterize_on_cpu)(gaussians, camera)
    return Rendering(color=channels[..., :3], depth_m=channels[..., 3], alpha=channels[..., 4])


def renderer_name(device: torch.device | str) -> str:
    """What draws Gaussians that lie on this device: "gsplat" or "numba"."""
    return "gsplat" if torch.device(device).type == "cuda" and _gsplat_is_built() else "numba"


@functools.cache
def _gsplat_is_built() -> bool:
    """Load gsplat's CUDA code. The first time ever, that compiles it, if there is a CUDA toolkit."""
    if os.environ.get("SPACES_ZERO_GPU"):  # Compiling would outlast the seconds for which the GPU is lent.
        return False
    try:
        from gsplat.cuda._backend import _C
    except (ImportError, OSError, RuntimeError) as error:
        warnings.warn(f"gsplat could not be built, so scenes are drawn on the CPU: {error}", stacklevel=2)
        return False
    return _C is not None


def _rasterize_with_gsplat(gaussians: Gaussians, camera: Camera) -> Float[Tensor, "height width 5"]:
    from gsplat import rasterization

    device = gaussians.means_m.device
    scene_to_camera = torch.linalg.inv(camera.camera_to_scene).to(device)
    depths_m = gaussians.means_m @ scene_to_camera[2, :3] + scene_to_camera[2, 3]
    clear_of_camera = depths_m > NEAR_PLANE_SIGMAS * gaussians.scales_m.amax(dim=1)
    color_and_depth, alpha, _ = rasterization(
        means=gaussians.means_m,
        quats=gaussians.rotations_wxyz,
        scales=gaussians.scales_m,
        opacities=gaussians.opacities * clear_of_camera,
        colors=gaussians.colors,
        viewmats=scene_to_camera[None],
        Ks=camera.intrinsics.to(device)[None],
        width=camera.width,
        height=camera.height,
        near_plane=NEAR_PLANE_M,
        eps2d=DILATION_PX2,
        packed=False,
        render_mode="RGB+D",
    )
    return torch.cat([color_and_depth[0], alpha[0]], dim=-1)
