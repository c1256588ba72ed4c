"""Making the rig's views agree where they overlap."""

import itertools
from collections.abc import Sequence

import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera

# A view's say grows with this power of the distance from its side. Broad blends would wash out detail.
SEAM_SHARPNESS = 4


class Seams:
    """For cameras at one spot, given from left to right."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        pairs = [*itertools.pairwise(range(len(cameras)))]
        self.overlaps = []
        for own, other in pairs + [pair[::-1] for pair in pairs]:
            camera, neighbour = cameras[own], cameras[other]
            pixels, depth_m = neighbour.project(camera.position + camera.rays())
            inside = neighbour.contains(pixels, depth_m)
            places = 2 * pixels[inside] / pixels.new_tensor([neighbour.width, neighbour.height]) - 1
            own_places = 2 * (inside.nonzero()[:, 1] + 0.5) / camera.width - 1
            own_say, say = ((1 - across.abs()) ** SEAM_SHARPNESS for across in (own_places, places[:, 0]))
            self.overlaps.append((own, other, inside, places, (say / (say + own_say))[:, None]))

    def neighbours(self, views: Float[Tensor, "view row column layer"]) -> list[Float[Tensor, "pixel layer"]]:
        """For each overlap, what the other view shows at its pixels."""
        planes = views.permute(0, 3, 1, 2)
        return [
            F.grid_sample(planes[other, None], places[None, None], "bicubic", "border", False)[0, :, 0].T
            for _, other, _, places, _ in self.overlaps
        ]

    def joined(self, views: Float[Tensor, "view row column layer"]) -> Float[Tensor, "view row column layer"]:
        """The views, each giving way to its neighbours towards its sides."""
        joined = views.clone()
        for (own, _, inside, _, share), theirs in zip(self.overlaps, self.neighbours(views), strict=True):
            joined[own][inside] = views[own][inside].lerp(theirs, share)
        return joined
