"""How far a camera moved, in camera heights, from how the road slides past under it.

Predicted depth can be off by half for far things, and roads have too few corners to match. But once the
direction of travel is known, only the distance is left open in how one photo's road maps onto the next.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View
from scube.nn.images import blur, resize, sample
from scube.perception.cells import Cells

FACTORS = torch.logspace(-1.2, 2, 112, base=2)  # In steps of 2%.
LEAST_STRIDE, MOST_STRIDE = 0.3, 8.0  # In camera heights.
SAME_WAY_COSINE = 0.9
RANGE_HEIGHTS = 14.0  # Farther out, the road is too flat in the picture.
FOCAL_PX = 280  # Coarse enough to forgive a small error in the cameras.
GRAIN_PX = 3  # Anything broader is shading.
LEAST_POINTS = 200
MOST_POINTS, MOST_PAIRS = 3000, 24  # Half a dozen pairs can be outvoted by one long shadow.
LEAST_SIGNIFICANCE = 5.0  # In standard deviations of a correlation by chance.
# The best peak must be so many times as high as any other rises from the valley between them. Its own flank
# is no rival: shadows and lane marks make that broad.
LEAST_LEAD = 2.5

Sight = tuple[View, Cells]
Road = tuple[Camera, Float[Tensor, "height width 2"]]  # For each pixel, its grain and whether it is ground.


def stride_factor(sights: Sequence[Sight], height_m: float) -> float | None:
    """By how much the distances between upright cameras must grow, or None if the road does not tell."""
    pairs = _strides([view.camera for view, _ in sights], height_m)
    if not pairs:
        return None
    sampled = pairs[:: math.ceil(len(pairs) / MOST_PAIRS)]
    roads = [[_road(*sights[index]) for index in pair] for pair in sampled]
    agreements = [_agreement(one, other, height_m) for pair in roads for one, other in (pair, pair[::-1])]
    agreement = torch.stack(agreements).sum(0) / len(agreements) ** 0.5
    agreement -= agreement.median()
    best = int(agreement.argmax())
    flanks = agreement[best:], agreement[: best + 1].flip(0)
    rival = max((flank - flank.cummin(0).values.clamp(min=0)).max() for flank in flanks)
    clear = agreement[best] > max(LEAST_SIGNIFICANCE, LEAST_LEAD * rival)
    return float(FACTORS[best]) if clear and 0 < best < len(FACTORS) - 1 else None


def _strides(cameras: Sequence[Camera], height_m: float) -> list[tuple[int, int]]:
    """Each camera with the nearest that faces the same way from another spot. Those share the most road."""
    positions = torch.stack([camera.position for camera in cameras])
    forwards = torch.stack([camera.forward for camera in cameras])
    strides = torch.cdist(positions, positions) / height_m
    usable = (forwards @ forwards.T > SAME_WAY_COSINE) & (strides > LEAST_STRIDE) & (strides < MOST_STRIDE)
    nearest = enumerate(strides.where(usable, torch.inf).argmin(1).tolist())
    return sorted({(min(pair), max(pair)) for pair in nearest if usable[pair]})


def _agreement(source: Road, target: Road, height_m: float) -> Float[Tensor, " factor"]:
    """For each factor, the correlation of one photo's road with the other's, times its significance."""
    (camera, road), (other, other_road) = source, target
    travel = other.position - camera.position
    along = F.normalize(travel, dim=0)
    down = F.normalize(along * along[2] - torch.tensor([0, 0, 1.0]), dim=0)  # The road runs along the travel.
    rays = camera.rays()
    descent = rays @ down
    near = (descent > 1 / RANGE_HEIGHTS) & (road[..., 1] > 0.5)
    near = near.flatten().nonzero()[:: 1 + int(near.sum()) // MOST_POINTS, 0]
    points = camera.position + (rays * height_m / descent[..., None]).flatten(0, 1)[near]
    pixels, depth_m = other.project(points - travel * (FACTORS[:, None, None] - 1))
    grain, ground = sample(other_road, pixels).unbind(-1)
    shared = other.contains(pixels, depth_m) & (ground > 0.5)
    # A line along the road matches at any distance, so only what changes with the factor counts.
    grain = grain - (grain * shared).sum(0) / shared.sum(0).clamp(min=1)
    mine, theirs, count = road[..., 0].take(near) * shared, grain * shared, shared.sum(1)
    return F.cosine_similarity(mine, theirs, dim=1) * count.sqrt() * (count > LEAST_POINTS)


def _road(view: View, cells: Cells) -> Road:
    shrink = min(1, FOCAL_PX / view.camera.fx)
    camera = view.camera.resized(*(max(2, round(side * shrink)) for side in view.valid.shape[::-1]))
    grey = resize(view.image.float().mean(-1), camera.height, camera.width)
    grain = grey - blur(grey, GRAIN_PX)
    grain = grain / (blur(grain.square(), 2 * GRAIN_PX) + 1).sqrt()
    return camera, torch.stack([grain, resize(cells.ground.cpu(), camera.height, camera.width)], -1)
