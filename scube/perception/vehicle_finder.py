"""Finding vehicles: each half patch that shows one votes for its place, heading and shape."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.nn.network import Network
from scube.perception.decoder import Residual
from scube.perception.encoder import LAYERS

VOTERS = (slice(1, None, 2), slice(1, None, 2))  # The cells that vote: one of each half patch.
# A shape is the logarithms of length, width, height and waist, then `cabin` and `glazed_from`.
USUAL_SHAPE = (*map(math.log, (4.5, 1.8, 1.55, 1.0)), 0.05, 0.18, 0.58, 0.76, 0.0)
USUAL_VOTER_M = 0.25  # The width that one voter covers.
OUTPUTS = (1, 3, 4, len(USUAL_SHAPE), 1)


@dataclass(frozen=True)
class VehicleConfig:
    encoder_channels: int = 384
    channels: int = 96


@dataclass(frozen=True, eq=False)
class Votes:
    """Directions are in each ray's level frame: away from the camera, left and up."""

    log_depths: Float[Tensor, "*voter 1"]  # Of the surface, judged from the vehicle's size alone.
    offsets_m: Float[Tensor, "*voter 3"]  # From the surface to the ground under the vehicle's middle.
    # The cosine and sine of the heading, and of twice that, which holds where front and back look alike.
    headings: Float[Tensor, "*voter 4"]
    shapes: Float[Tensor, "*voter 9"]
    log_errors: Float[Tensor, "*voter 1"]  # How wrong the vote expects to be.

    def __getitem__(self, selection: int | tuple[Tensor, ...]) -> "Votes":
        return Votes(*(column[selection] for column in vars(self).values()))


def level_frames(rays: Float[Tensor, "*voter 3"]) -> Float[Tensor, "*voter 3 3"]:
    """Columns are the axes of each ray's level frame."""
    x, y = F.normalize(rays[..., :2], dim=-1).unbind(-1)
    zero = torch.zeros_like(x)
    return torch.stack([x, -y, zero, y, x, zero, zero, zero, zero + 1], dim=-1).unflatten(-1, (3, 3))


class VehicleFinder(Network):
    name = "vehicles"
    config_type = VehicleConfig

    def __init__(self, config: VehicleConfig) -> None:
        super().__init__(config)
        wide, narrow = config.channels, config.channels // 2
        self.from_patches = nn.Conv2d(len(LAYERS) * config.encoder_channels, wide, 1)
        self.from_rays = nn.Conv2d(2, wide, 2, stride=2)
        self.reason = nn.Sequential(
            Residual(wide),
            Residual(wide),
            nn.Conv2d(wide, 4 * narrow, 1),
            nn.PixelShuffle(2),
            Residual(narrow),
        )
        self.vote = nn.Sequential(nn.Linear(narrow, wide), nn.SiLU(), nn.Linear(wide, sum(OUTPUTS)))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(
        self,
        patches: Float[Tensor, "photo feature patch_row patch_column"],
        rays: Float[Tensor, "photo row column 3"],
    ) -> Votes:
        """Given each voter's ray in the camera's frame."""
        features = self.from_patches(patches) + self.from_rays(rays[..., :2].permute(0, 3, 1, 2))
        outputs = self.vote(self.reason(features).permute(0, 2, 3, 1)).float()
        log_widths, offsets, headings, shapes, log_errors = outputs.split(OUTPUTS, dim=-1)
        spacing = rays[:, :1, 1:2, :1] - rays[:, :1, :1, :1]
        log_depths = log_widths + (USUAL_VOTER_M / spacing).log()
        return Votes(log_depths, offsets, headings, shapes / 4 + shapes.new_tensor(USUAL_SHAPE), log_errors)
