"""What a rasteriser returns. Stages that need one are handed it by the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass

from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians


@dataclass(frozen=True, eq=False)
class Rendering:
    """Sums over the Gaussians on each pixel's ray, each weighted by how much of it shows."""

    color: Float[Tensor, "height width 3"]  # Premultiplied: add (1 - alpha) times a background.
    alpha: Float[Tensor, "height width"]
    depth_m: Float[Tensor, "height width"]  # Premultiplied too: divide by alpha for the z-depth.


Rasterizer = Callable[[Gaussians, Camera], Rendering]
