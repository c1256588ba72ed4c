"""The last pixel or two of a match.

The network's features are a few pixels wide. They find the right surface, but put leaves and window frames
a little beside themselves in the next photo. So each cell tries small shifts along its epipolar lines, and
compares the photos' own grain.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View
from scube.nn.images import blur, resize, sample
from scube.perception.cells import Cells

PIXELS_PER_CELL = 4
MOST_SHIFT_PX = 6
MOST_CHANGE = 0.22  # Of inverse depth. Near the epipole, a pixel's shift would ask for far more.
GRAIN_RADIUS_PX, LEAST_CONTRAST = 3, 0.015
GAIN, SHIFT_DOUBT_PX = 25.0, 3.0  # From a correlation, and from a shift, to logits.


def polishing_factors(view: View, cells: Cells, others: Sequence[View]) -> Float[Tensor, "row column"]:
    """What to multiply the cells' depths by. It is 1 where the photos have no grain, or show other things."""
    (rows, columns), device = cells.depth_m.shape, cells.depth_m.device
    camera = cells.camera.resized(PIXELS_PER_CELL * columns, PIXELS_PER_CELL * rows)
    depth_m = 1 / resize(1 / cells.depth_m, camera.height, camera.width)
    cameras = [other.camera.resized(camera.width, camera.height).to(device) for other in others]
    lines = [_epipolar_lines(camera, depth_m, other) for other in cameras]
    speeds_px = torch.stack([direction.norm(dim=-1) * shown for _, direction, shown in lines]).amax(0)
    steps = (1 / blur(resize(speeds_px, rows, columns), 1)).clamp(max=MOST_CHANGE / MOST_SHIFT_PX)
    fine_steps = resize(steps, camera.height, camera.width)[..., None]

    shifts = torch.arange(-MOST_SHIFT_PX, MOST_SHIFT_PX + 1.0, device=device)
    ours, correlations = _grain(view, camera), depth_m.new_zeros(len(shifts), rows, columns)
    for other, (pixels, direction, shown) in zip(others, lines, strict=True):
        tried = pixels.addcmul(shifts[:, None, None, None], direction * fine_steps)
        correlations += F.avg_pool2d(sample(_grain(other, camera), tried).mul_(ours * shown), PIXELS_PER_CELL)
    logits = GAIN * blur(blur(correlations.movedim(0, -1), 1), 1) - shifts.abs() / SHIFT_DOUBT_PX
    return 1 / (1 + logits.softmax(-1) @ shifts * steps)


def _epipolar_lines(
    camera: Camera, depth_m: Float[Tensor, "height width"], other: Camera
) -> tuple[Tensor, Tensor, Tensor]:
    """Where another camera shows each point, its motion there per unit of log depth, and whether it does."""
    (pixels, their_depth_m), (nearer, _) = (other.project(camera.unproject(depth_m / by)) for by in (1, 1.05))
    shown = other.contains(pixels, their_depth_m)
    return pixels.where(shown[..., None], 0), ((nearer - pixels) / 0.05).where(shown[..., None], 0), shown


def _grain(view: View, size: Camera) -> Float[Tensor, "height width"]:
    """Fine detail at an even contrast, whatever the exposure."""
    image = view.image.to(size.position.device) / 255
    grey = resize(image.mean(-1), size.height, size.width).sqrt()
    detail = grey - blur(grey, GRAIN_RADIUS_PX)
    return detail / (blur(detail.square(), GRAIN_RADIUS_PX) + LEAST_CONTRAST**2).sqrt()
