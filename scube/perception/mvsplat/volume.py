"""From cost volumes to distributions over depth, through a U-Net with cross-view attention.

As in the paper, the U-Net reads planes as channels and adds a residual. That alone must learn each plane
anew, so it also steers two terms that treat all planes alike: a mix of the volume averaged over several
windows, and one movable peak, which is its guess where nothing matches.
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.camera import Camera
from scube.perception.mvsplat.layers import CrossViewUNet, Maps, Partners, zeroed
from scube.perception.mvsplat.sweep import Sweep

Volume = Float[Tensor, "view row column plane"]

WINDOWS = 5
STRIP_CELLS = 9
COST_GAIN = 5.0  # Logits per unit of cosine in each window, before training.
SUMMARY_GAIN = 20.0
TYPICAL_DEPTH_M = 15.0
HINT_CHANNELS = 6


class VolumeRefiner(nn.Module):
    def __init__(self, planes: int, feature_channels: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.from_volume = nn.Linear(planes, channels[0])
        self.from_features = nn.Conv2d(feature_channels, channels[0], 1)
        self.from_hints = nn.Sequential(
            nn.Conv2d(HINT_CHANNELS + 4 * (WINDOWS - 1), channels[0], 1),
            nn.ReLU(),
            nn.Conv2d(channels[0], channels[0], 3, padding=1),
        )
        self.unet = CrossViewUNet(channels)
        self.residual = zeroed(nn.Linear(channels[0], planes))
        self.steering = zeroed(nn.Linear(channels[0], WINDOWS + 4))

    def forward(
        self,
        sweeps: Sequence[Sweep],
        features: Maps,
        hints: Float[Tensor, "view row column hint"],
        partners: Partners,
    ) -> tuple[Volume, Volume, Maps]:
        """The logits of depth, the part of them that comes from matching alone, and the U-Net's features."""
        cost, seen = (
            torch.stack(part) for part in zip(*((one.cost, one.seen) for one in sweeps), strict=True)
        )
        log_depths = centred_log_depth(torch.stack([one.inverse_depths for one in sweeps]))[:, None, None]
        averages = _window_averages(cost)
        summaries = [_summary(average.detach(), log_depths) for average in averages[1:]]
        hints = torch.cat([hints, seen.mean(-1, keepdim=True), *summaries], dim=-1)
        inputs = self.from_features(features) + self.from_hints(hints.permute(0, 3, 1, 2))
        hidden = self.unet(inputs + self.from_volume(averages[1].detach()).permute(0, 3, 1, 2), partners)

        cells = hidden.permute(0, 2, 3, 1)
        with torch.autocast(cells.device.type, enabled=False):
            *gains, unseen, centre, on_ground, sharpness = self.steering(cells.float()).split(1, dim=-1)
        matched = (1 - seen) * 3 * unseen
        for gain, average in zip(gains, averages, strict=True):
            matched = torch.addcmul(matched, COST_GAIN * 2 * gain.sigmoid(), average)
        ground, sees_ground = hints[..., :1], hints[..., 1:2]
        centre = centre.lerp(ground, on_ground.sigmoid() * sees_ground)
        peak = ((log_depths - centre).square() + 0.002).sqrt() * (-4 * F.softplus(2 * sharpness))
        # Adding log depth weighs each plane by the range of log depth that it stands for.
        return matched + peak + log_depths + self.residual(cells), matched, hidden


def centred_log_depth(inverse_depth: Tensor) -> Tensor:
    return -inverse_depth.log() - math.log(TYPICAL_DEPTH_M)


def camera_hints(camera: Camera, others: Sequence[Camera], height_m: float) -> Tensor:
    """What the cameras alone say about each cell: where level ground would be, and the parallax."""
    rays = camera.rays()
    ground = -rays[..., 2] / height_m
    sideways_m = torch.zeros_like(ground)
    for other in others:
        baseline = (other.position - camera.position).expand_as(rays)
        sideways_m = sideways_m.maximum(torch.linalg.cross(F.normalize(rays, dim=-1), baseline).norm(dim=-1))
    channels = (
        centred_log_depth(ground.clamp(min=0.004)),
        (ground * 100).clamp(0, 1),
        3 * rays[..., 2],
        (sideways_m * camera.fx / TYPICAL_DEPTH_M).log1p() - 1,
        torch.full_like(ground, math.log(camera.fx / 80)),
    )
    return torch.stack(channels, dim=-1)


def _window_averages(cost: Volume) -> list[Volume]:
    """No window, a small square, strips along which a road or a wall keeps its depth, and a large square."""

    def along(axis: int, cells: int, volume: Volume) -> Volume:
        steps = torch.arange(volume.shape[axis], device=volume.device)
        band = F.normalize(((steps - steps[:, None]).abs() <= cells // 2).float(), p=1)
        with torch.autocast(volume.device.type, enabled=False):
            return (band @ volume.flatten(axis + 1)).view_as(volume)

    rows = along(2, STRIP_CELLS, cost)
    return [
        cost,
        along(1, 3, along(2, 3, cost)),
        rows,
        along(1, STRIP_CELLS, cost),
        along(1, STRIP_CELLS, rows),
    ]


def _summary(cost: Volume, log_depths: Tensor) -> Float[Tensor, "view row column 4"]:
    """How good each cell's best match is, where it lies, and how alone."""
    shares = (SUMMARY_GAIN * cost).softmax(-1)
    weighted = shares * log_depths
    mean, square = weighted.sum(-1), weighted.mul_(log_depths).sum(-1)
    spread = (square - mean.square()).clamp(min=1e-4).sqrt()
    return torch.stack([3 * cost.amax(-1), mean, spread.log() / 2 + 1, 2 * shares.amax(-1)], dim=-1)
