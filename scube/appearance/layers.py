"""A photo taken apart into the sky and what stands in front of it."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View
from scube.core.evidence import ViewEvidence
from scube.core.labels import is_ground
from scube.nn.images import dilate, fill

FAINTEST = 0.15  # Pixels less solid than this are left to the sky.
BURNT_OUT = 0.9  # From this level up, a camera is running into white.


@dataclass(frozen=True, eq=False)
class Layers:
    """Maps in scene colours: the photo's exposure is taken out."""

    camera: Camera
    exposure: Float[Tensor, "3"]
    image: Float[Tensor, "height width 3"]
    behind: Float[Tensor, "height width 3"]  # The sky, carried on behind trees and roofs.
    front: Float[Tensor, "height width 3"]  # The rest, with the sky taken out of its outline.
    opacity: Float[Tensor, "height width"]  # Of the front.
    pure_sky: Float[Tensor, "height width"]  # 1 where nothing else is mixed in.
    ground: Float[Tensor, "height width"]
    valid: Bool[Tensor, "height width"]
    owned: Bool[Tensor, "height width"]


def separate(view: View, evidence: ViewEvidence, exposure: Float[Tensor, "3"]) -> Layers:
    device = evidence.sky.device
    exposure, valid = exposure.to(device), view.valid.to(device)
    image = _in_scene_colors(view.image.to(device) / 255, exposure, is_ground(evidence.labels))
    solid = 1 - evidence.sky
    opacity = solid * (solid > FAINTEST) * valid
    pure_sky = ((dilate(opacity, 1) == 0) & valid).float()
    behind = fill(image, ((opacity == 0) & valid).float())

    # A leaf's edge is part sky. Left in, that sky would be a white fringe from every other viewpoint.
    front, mixed = image.clone(), (opacity > 0) & (opacity < 1)
    unmixed = behind[mixed] + (image[mixed] - behind[mixed]) / opacity[mixed][:, None]
    front[mixed] = unmixed.clamp(min=0).minimum(1 / exposure)
    camera, ground = view.camera.to(device), (is_ground(evidence.labels) & valid).float()
    return Layers(camera, exposure, image, behind, front, opacity, pure_sky, ground, valid, evidence.owned)


def burnt_out(levels: Tensor) -> Tensor:
    """From 0 to 1, how surely each of a photo's levels was clipped."""
    return ((levels - BURNT_OUT) / (1 - BURNT_OUT)).clamp(0, 1)


def _in_scene_colors(
    image: Float[Tensor, "height width 3"], exposure: Float[Tensor, "3"], ground: Bool[Tensor, "height width"]
) -> Tensor:
    """Burnt-out white stays at least white. Divided like the rest, it would turn grey or pink.

    A sunlit road is no brighter for having burnt out, and only loses the tint.
    """
    white = torch.where(ground, 1 / exposure.min().clamp(min=1), 1)[..., None]
    return image / exposure + burnt_out(image.amin(-1, keepdim=True)) * (white - 1 / exposure).clamp(min=0)
