"""The sky: an equirectangular panorama at infinity."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64, UInt8
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Sky:
    """The whole sphere as seen from inside: +x in the middle, +y a quarter from the left, +z on top."""

    # sRGB, stored in half precision. It passes 1 where a darker photo shows what the first one burns out.
    brightness: Float[Tensor, "height width 3"]

    @property
    def panorama(self) -> UInt8[Tensor, "height width 3"]:
        """As a picture."""
        return (self.brightness.float().clamp(0, 1) * 255).round().byte()

    def colors(self, directions: Float[Tensor, "*ray 3"]) -> Float[Tensor, "*ray 3"]:
        """The sRGB colour along scene directions of any length."""
        x, y, z = directions.reshape(1, 1, -1, 3).unbind(-1)
        across = -torch.atan2(y, x) / math.pi
        down = -torch.atan2(z, torch.hypot(x, y)) / (math.pi / 2)
        texture = self.brightness.to(directions.device).permute(2, 0, 1)[None].float()
        grid = torch.stack([across, down], dim=-1)
        sampled = F.grid_sample(texture, grid, padding_mode="border", align_corners=False)
        return sampled[0, :, 0].T.reshape(directions.shape)


def panorama_directions(height: int) -> Float[Tensor, "height width 3"]:
    """The unit direction of each texel of a panorama twice as wide as it is high."""
    return texel_directions(height, torch.arange(height), torch.arange(2 * height))


def texel_directions(
    height: int, rows: Int64[Tensor, " row"], columns: Int64[Tensor, " column"]
) -> Float[Tensor, "row column 3"]:
    """The same for some of its rows and columns."""
    elevation = math.pi / 2 - (rows[:, None] + 0.5) * (math.pi / height)
    azimuth = math.pi - (columns + 0.5) * (math.pi / height)
    components = elevation.cos() * azimuth.cos(), elevation.cos() * azimuth.sin(), elevation.sin()
    return torch.stack(torch.broadcast_tensors(*components), dim=-1)
