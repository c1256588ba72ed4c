"""A finished picture of a scene: its Gaussians in front of its sky.

The midground and the sky are right only from near the ground, and streak when seen from the air. So as
the camera rises above the photos, the midground fades out and the sky fades to a plain backdrop.
Things that a photo shows are drawn out along its rays, which closes them up from the street and streaks from
the air, so they shorten too.
"""

import functools
import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from jaxtyping import Float, UInt8
from torch import Tensor

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.rendering import Rendering
from scube.core.scene import SceneData
from scube.core.sky import Sky
from scube.nn.device import mixed_precision
from scube.render.rasterize import rasterize, renderer_name
from scube.render.refiner import Refiner

# Heights above the highest input camera. The browser viewer follows the same rule.
FADE_START_M = 4.0
FADE_END_M = 16.0
BACKDROP_SRGB = (0.11, 0.13, 0.16)
# The most that a seen, standing Gaussian keeps, in multiples of its middle axis. A wall that was seen at a
# grazing angle needs more, or it would fall into stripes.
AERIAL_LENGTH, AERIAL_WALL_LENGTH = 2.0, 6.0

SURFACE_ALPHA = 0.15  # A pixel with less cover than this is sky, and has no depth. Twigs cover little more.
SKY_LOOKUPS_PER_TEXEL = 1.5  # Enough that enlarging the lookups adds little blur to the panorama.


@dataclass(frozen=True, eq=False)
class Frame:
    """What a camera sees, on the device that drew it."""

    image: Float[Tensor, "height width 3"]  # sRGB from 0 to 1.
    depth_m: Float[Tensor, "height width"]  # z-depth; inf for the sky.
    alpha: Float[Tensor, "height width"]

    def pixels(self) -> UInt8[Tensor, "height width 3"]:
        """The image in bytes, on the CPU."""
        return (self.image * 255).round_().byte().contiguous().cpu()

    @torch.no_grad()
    def refined(self, refiner: Refiner) -> "Frame":
        """The same frame, cleaned on the refiner's device."""
        device = next(refiner.parameters()).device
        with mixed_precision(device):
            image = refiner(*(part[None].to(device) for part in (self.image, self.depth_m, self.alpha)))[0]
        return replace(self, image=image.clamp(0, 1).to(self.image.device))


class SceneRenderer:
    """Draws one scene from many cameras. The scene moves to the GPU once, if gsplat works there."""

    def __init__(
        self, scene: SceneData, device: torch.device | str = "cpu", refiner: Refiner | None = None
    ) -> None:
        self._refiner = refiner
        self._device = torch.device(device if renderer_name(device) == "gsplat" else "cpu")
        self._gaussians = scene.gaussians.to(self._device)
        self._sky = Sky(scene.sky.brightness.to(self._device, torch.float32))
        self._photo_height_m = max(float(view.camera.position[2]) for view in scene.capture.views)

    def render(self, camera: Camera, exposure: Float[Tensor, "3"] | None = None) -> Frame:
        """The view from a camera. With a row of `scene.exposures`, it is as bright as that photo."""
        fade = smoothstep(FADE_START_M, FADE_END_M, float(camera.position[2]) - self._photo_height_m)
        drawn = rasterize(self._faded(fade), camera)

        background = torch.tensor(BACKDROP_SRGB, device=self._device)
        if fade < 1:
            background = torch.lerp(self._sky_colors(camera), background, fade)
        image = torch.addcmul(drawn.color, (1 - drawn.alpha)[..., None], background)
        if exposure is not None:
            image = image * exposure.to(self._device)
        frame = Frame(image.clamp(0, 1), surface_depth_m(drawn), drawn.alpha)
        return frame.refined(self._refiner) if self._refiner else frame

    def _faded(self, fade: float) -> Gaussians:
        if fade in (0, 1):
            return self._aerial if fade else self._gaussians
        low, high = self._gaussians, self._aerial
        return replace(
            low,
            scales_m=low.scales_m.lerp(high.scales_m, fade),
            opacities=low.opacities.lerp(high.opacities, fade),
        )

    @functools.cached_property
    def _aerial(self) -> Gaussians:
        gaussians = self._gaussians
        lengths = torch.where(gaussians.labels == Label.BUILDING, AERIAL_WALL_LENGTH, AERIAL_LENGTH)[:, None]
        shortened_m = gaussians.scales_m.minimum(lengths * gaussians.scales_m.median(1, True).values)
        standing = gaussians.seen & ~is_ground(gaussians.labels)
        return replace(
            gaussians,
            scales_m=shortened_m.where(standing[:, None], gaussians.scales_m),
            opacities=gaussians.opacities * ~gaussians.midground,
        )

    def _sky_colors(self, camera: Camera) -> Float[Tensor, "height width 3"]:
        """The sky behind each pixel, looked up no more finely than the panorama can answer."""
        texels_per_radian = len(self._sky.brightness) / math.pi
        shrink = min(1.0, SKY_LOOKUPS_PER_TEXEL * texels_per_radian / camera.fx)
        coarse = camera.resized(math.ceil(camera.width * shrink), math.ceil(camera.height * shrink))
        colors = self._sky.colors(coarse.to(self._device).rays()).permute(2, 0, 1)[None]
        return F.interpolate(colors, (camera.height, camera.width), mode="bilinear")[0].permute(1, 2, 0)


def surface_depth_m(drawn: Rendering) -> Float[Tensor, "height width"]:
    return torch.where(drawn.alpha < SURFACE_ALPHA, torch.inf, drawn.depth_m / drawn.alpha)


def smoothstep(start: float, end: float, value: float) -> float:
    """0 up to `start` and 1 from `end`, with an S-curve between, as in GLSL."""
    share = min(max((value - start) / (end - start), 0.0), 1.0)
    return share * share * (3 - 2 * share)
