"""Correcting surfels by what a render lacks against their photo.

Gaussians overlap, so a render is softer than the photo, and on a slope each shows mostly beside its
centre, past the edge of its nearer neighbour. Drawing their own pixel coordinates as colours tells where.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.appearance.layers import Layers
from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.rendering import Rasterizer
from scube.nn.images import sample

LEAST_OPACITY, MOST_OPACITY = 0.02, 0.9
MOST_FINAL_OPACITY = 0.8  # With others behind them, surfels can be a little softer at their edges.
ROUNDS, FINAL_ROUNDS = 2, 4  # Alone, and among the others.
OVERDOING = 1.6  # A correction is blurred like the colours it corrects.


def sharpen(
    surfels: Gaussians, photo: Layers, rasterize: Rasterizer, others: Sequence[Gaussians] = ()
) -> Gaussians:
    """A photo's surfels, corrected also for the `others` that show through them."""
    shows_at, own_alpha = _shows_at(surfels, photo.camera, rasterize)
    owned, opacity = photo.owned[..., None], photo.opacity[..., None]
    scene = Gaussians.concatenate([surfels, *others])
    surfels = scene[: len(surfels)]  # A view, so that correcting it corrects the scene.
    for _ in range(FINAL_ROUNDS if others else ROUNDS):
        drawn = rasterize(scene, photo.camera)
        alpha = drawn.alpha[..., None]
        # Against the sky, it is opacity that is corrected. Colour would do it by painting outlines white.
        # Only where other things hide the sky that a pixel shows must its surfel make up for that.
        hidden = (alpha - own_alpha.maximum(opacity)).clamp(min=0) * bool(others)
        wanted = (alpha - hidden) * photo.front + hidden * photo.behind
        lacks = torch.cat([(wanted - drawn.color) * (opacity + hidden), opacity + hidden - alpha], dim=-1)
        lack = OVERDOING * sample(lacks * owned, shows_at)
        surfels.colors.add_(lack[:, :3]).clamp_(min=0)
        surfels.opacities.add_(lack[:, 3]).clamp_(
            LEAST_OPACITY, MOST_FINAL_OPACITY if others else MOST_OPACITY
        )
    return surfels[torch.arange(len(surfels))] if others else surfels


def _shows_at(
    surfels: Gaussians, camera: Camera, rasterize: Rasterizer
) -> tuple[Float[Tensor, "gaussian 2"], Tensor]:
    """The pixel where each surfel shows most, and the alpha of them all."""
    centres, _ = camera.project(surfels.means_m)
    coordinates = rasterize(replace(surfels, colors=F.pad(centres, (0, 1))), camera)
    alpha = coordinates.alpha[..., None]
    own_coordinates = camera.local_rays() @ camera.intrinsics[:2].T
    shift = (alpha * own_coordinates - coordinates.color[..., :2]) / alpha.clamp(min=0.5)
    return centres + sample(shift, centres), alpha
