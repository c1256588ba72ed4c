"""Operations on images and maps, laid out as height, width and channel."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64
from torch import Tensor

Image = Float[Tensor, "height width *channel"]


def resize(image: Image, height: int, width: int) -> Image:
    """Bilinear when enlarging, averaged when shrinking."""
    # torch antialiases wrongly into a single column.
    shrinking = (height < image.shape[0] or width < image.shape[1]) and width > 1
    return _unbatch(
        F.interpolate(_batch(image), (height, width), mode="bilinear", antialias=shrinking), image
    )


def blur(image: Image, radius: int) -> Image:
    """The mean over a square window. Adding shifted copies is many times faster than torch's pooling."""
    for axis in (0, 1):
        size, total = image.shape[axis], image.clone()
        for shift in range(1, min(radius + 1, size)):
            total.narrow(axis, shift, size - shift).add_(image.narrow(axis, 0, size - shift))
            total.narrow(axis, 0, size - shift).add_(image.narrow(axis, shift, size - shift))
        before = torch.arange(size, device=image.device).clamp(max=radius)
        image = total / (before + 1 + before.flip(0)).view(-1, *[1] * (image.dim() - 1 - axis))
    return image


def dilate(image: Image, radius: int) -> Image:
    """The maximum over a square window."""
    for axis in (0, 1):
        size = image.shape[axis]
        for _ in range(radius):
            pairs = torch.maximum(image.narrow(axis, 0, size - 1), image.narrow(axis, 1, size - 1))
            first, last = pairs.narrow(axis, 0, 1), pairs.narrow(axis, size - 2, 1)
            image = torch.maximum(torch.cat([first, pairs], axis), torch.cat([pairs, last], axis))
    return image


def sample(image: Image, pixels: Float[Tensor, "*point 2"]) -> Float[Tensor, "..."]:
    """Bilinear values at (x, y), with pixel centres at +0.5 and the border carried outwards."""
    grid = pixels.reshape(1, 1, -1, 2) * (2 / pixels.new_tensor([image.shape[1], image.shape[0]])) - 1
    values = F.grid_sample(_batch(image), grid, padding_mode="border", align_corners=False)
    return values[0, :, 0].T.reshape(*pixels.shape[:-1], *image.shape[2:])


def fill(image: Image, weights: Float[Tensor, "height width"]) -> Image:
    """Keep the image where its weight is 1, and spread it smoothly to where it is less (push-pull)."""
    height, width = weights.shape
    if height == width == 1:
        return image
    half = (height + 1) // 2, (width + 1) // 2
    per_channel = (..., *[None] * (image.dim() - 2))
    coarse_weights = resize(weights, *half)
    coarse = resize(image * weights[per_channel], *half) / coarse_weights.clamp(min=1e-20)[per_channel]
    spread = resize(fill(coarse, (2 * coarse_weights).clamp(max=1)), height, width)
    return torch.lerp(spread, image, weights[per_channel])


def plot(
    places: Int64[Tensor, "point 2"], values: Float[Tensor, "point channel"], size: Sequence[int]
) -> tuple[Image, Float[Tensor, "height width"]]:
    """The mean of the values at each (row, column), and 1 in the pixels that have any."""
    height, width = size
    sums = values.new_zeros(height * width, values.shape[1] + 1)
    sums = sums.index_add(0, places[:, 0] * width + places[:, 1], F.pad(values, (0, 1), value=1))
    totals, counts = sums.view(height, width, -1).split([values.shape[1], 1], dim=-1)
    return totals / counts.clamp(min=1), counts[..., 0].clamp(max=1)


def _batch(image: Image) -> Float[Tensor, "1 channel height width"]:
    return image.reshape(1, *image.shape[:2], -1).permute(0, 3, 1, 2)


def _unbatch(planes: Float[Tensor, "1 channel height width"], like: Image) -> Image:
    return planes[0].permute(1, 2, 0).reshape(*planes.shape[2:], *like.shape[2:])
