"""The image-guided decoder: DINOv2 patches in, a depth distribution and a class per cell out.

A cell is a quarter of a patch across. The decoder reasons over whole patches, then doubles the
resolution twice, each time mixing in features of the photo itself so that edges land where they are.
Depth bins are even in log depth and scale with the focal length: what the encoder tells is how much
of the picture a thing fills, whatever its resolution, and that is its distance over the focal length.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.camera import Camera
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M
from scube.core.labels import Label
from scube.nn.network import Network
from scube.perception.encoder import LAYERS, PATCH_PIXELS

CELLS_PER_PATCH = 4
REFERENCE_FOCAL = 1.215  # Over the root of the picture's area. At this one, the bins cover the range below.
NEAREST_M, FARTHEST_M = 1.0, 250.0
MIDDLE_LOG_DEPTH = math.log(NEAREST_M * FARTHEST_M) / 2
GEOMETRY_CHANNELS = 8
# Trees come in all sizes, and one put too near blocks the view after a few steps, so they go past the median.
FOLIAGE_QUANTILE = 0.75
MEASURING_QUANTILE = 0.42  # The least relative error lies a little before the median.


@dataclass(frozen=True)
class DecoderConfig:
    encoder: str = "facebook/dinov2-small"
    encoder_channels: int = 384
    patch_channels: int = 160
    attention_layers: int = 3
    cell_channels: int = 32
    depth_bins: int = 48


@dataclass(frozen=True, eq=False)
class Prediction:
    """The decoder's output for a batch of photos."""

    depth_logits: Float[Tensor, "photo row column bin"]
    bin_log_depths: Float[Tensor, "photo 1 1 bin"]  # The centres, as log z-depth in metres.
    class_logits: Float[Tensor, "photo row column label"]

    @property
    def bin_width(self) -> float:
        return math.log(FARTHEST_M / NEAREST_M) / (self.depth_logits.shape[-1] - 1)

    def depth_and_spread(self, to_build: bool) -> tuple[Float[Tensor, "photo row column"], Tensor]:
        """The z-depth to build with or else to measure with, and the standard deviation of its logarithm."""
        foliage = self.class_logits.softmax(-1)[..., Label.VEGETATION, None]
        share = 0.5 + (FOLIAGE_QUANTILE - 0.5) * foliage if to_build else MEASURING_QUANTILE
        near_m, depth_m, far_m = self.depth_quantiles_m(0.16, share, 0.84)
        return depth_m, (far_m / near_m).log() / 2

    def depth_quantiles_m(self, *shares: float | Tensor) -> list[Float[Tensor, "photo row column"]]:
        """Quantiles of depth. At an edge the median picks a side, where the mean would float between."""
        mass = self.depth_logits.softmax(-1).clamp(min=1e-9)
        before = mass.cumsum(-1) - mass
        bins_passed = (((share - before) / mass).clamp(0, 1).sum(-1) for share in shares)
        return [(self.bin_log_depths[..., 0] + (bins - 0.5) * self.bin_width).exp() for bins in bins_passed]


def cell_camera(camera: Camera) -> Camera:
    """The camera whose pixels are the cells of a picture at the encoder's size."""
    return camera.resized(*(side // PATCH_PIXELS * CELLS_PER_PATCH for side in (camera.width, camera.height)))


class Residual(nn.Module):
    """Two convolutions that start as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(F.relu(self.first(features)))


class Context(nn.Module):
    """Attention across the photo at half resolution: a roof learns its distance from the wall's foot."""

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    channels, channels // 32, 3 * channels, dropout=0, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            ),
            nn.LayerNorm(channels),
            nn.Linear(channels, channels),
        )

    def forward(self, features: Tensor) -> Tensor:
        pooled = F.avg_pool2d(features, 2, ceil_mode=True)
        tokens = self.layers(rearrange(pooled, "photo channel row column -> photo (row column) channel"))
        context = rearrange(
            tokens, "photo (row column) channel -> photo channel row column", row=pooled.shape[2]
        )
        return features + F.interpolate(context, features.shape[2:], mode="bilinear")


class GuidedUpsampling(nn.Module):
    """Doubles the resolution under the guidance of the photo's own features."""

    def __init__(self, channels_in: int, channels: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(channels_in, channels, 1)
        self.blend = Residual(channels)

    def forward(self, features: Tensor, guide: Tensor) -> Tensor:
        return self.blend(F.interpolate(self.narrow(features), scale_factor=2, mode="bilinear") + guide)


class Decoder(Network):
    name = "perception"
    config_type = DecoderConfig

    def __init__(self, config: DecoderConfig) -> None:
        super().__init__(config)
        wide, narrow = config.patch_channels, config.cell_channels
        self.from_patches = nn.Conv2d(len(LAYERS) * config.encoder_channels, wide, 1)
        self.from_geometry = nn.Sequential(
            nn.Conv2d(GEOMETRY_CHANNELS, wide, 1), nn.ReLU(), nn.Conv2d(wide, wide, 1)
        )
        self.reason = nn.Sequential(Residual(wide), Context(wide, config.attention_layers), Residual(wide))
        self.cell_guide = nn.Sequential(
            nn.Conv2d(4 * 3 + 4, narrow, 3, padding=1), nn.ReLU(), nn.Conv2d(narrow, narrow, 1)
        )
        self.half_guide = nn.Conv2d(narrow, 2 * narrow, 2, stride=2)
        self.to_half = GuidedUpsampling(wide, 2 * narrow)
        self.to_cells = GuidedUpsampling(2 * narrow, narrow)
        self.depth_bins = nn.Linear(narrow, config.depth_bins)
        self.depth_peak = nn.Linear(narrow, 3)
        self.classes = nn.Linear(narrow, len(Label))
        nn.init.zeros_(self.depth_bins.weight)
        nn.init.zeros_(self.depth_peak.weight)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(
        self,
        patches: Float[Tensor, "photo feature patch_row patch_column"],
        images: Float[Tensor, "photo 3 height width"],
        rays: Float[Tensor, "photo row column 3"],
        grounds: Float[Tensor, "photo 3"],
    ) -> Prediction:
        """Decode photos, given each cell's ray and each photo's ground plane (zero where unknown).

        Rays and planes are in the camera's frame; `scube.perception.ground` says how planes are written.
        """
        focal_cells = 1 / (rays[:, :1, 1:2, 0] - rays[:, :1, :1, 0])
        log_zoom = (focal_cells / (REFERENCE_FOCAL * math.sqrt(rays.shape[1] * rays.shape[2]))).log()
        geometry = describe_geometry(rays, grounds, log_zoom)
        pixels = F.interpolate(
            images, [2 * side for side in rays.shape[1:3]], mode="bilinear", antialias=True
        )
        guide = torch.cat([F.pixel_unshuffle(pixels * 4 - 2, 2), geometry[:, :4]], dim=1)
        guide = self.cell_guide(guide.contiguous(memory_format=torch.channels_last))

        features = self.from_patches(patches) + self.from_geometry(F.avg_pool2d(geometry, CELLS_PER_PATCH))
        features = self.to_half(self.reason(features), self.half_guide(guide))
        cells = self.to_cells(features, guide).permute(0, 2, 3, 1)

        bins = torch.linspace(
            math.log(NEAREST_M), math.log(FARTHEST_M), self.config.depth_bins, device=rays.device
        )
        depth_logits = self.depth_bins(cells) + self.peak_logits(cells, geometry, bins - MIDDLE_LOG_DEPTH)
        return Prediction(depth_logits, bins + log_zoom[..., None], self.classes(cells).float())

    def peak_logits(
        self, cells: Tensor, geometry: Tensor, bins: Tensor
    ) -> Float[Tensor, "photo row column bin"]:
        """One movable peak over the bins, which a gate can pin to the ground plane.

        Free logits alone take long to learn that neighbouring bins are alike, and leave ripples on roads.
        """
        with torch.autocast(cells.device.type, enabled=False):
            centre, gate, sharpness = self.depth_peak(cells.float()).unbind(-1)
        ground_log_depth, sees_ground = geometry[:, 0], geometry[:, 1]
        centre = torch.lerp(centre, ground_log_depth, gate.sigmoid() * sees_ground)
        # A hyperbola: straight flanks like a Laplace density, and a top round enough to slide smoothly.
        distance = ((bins - centre[..., None]).square() + 0.01).sqrt()
        return distance * -4 * F.softplus(sharpness)[..., None]


def describe_geometry(
    rays: Float[Tensor, "photo row column 3"],
    grounds: Float[Tensor, "photo 3"],
    log_zoom: Float[Tensor, "photo 1 1"],
) -> Float[Tensor, "photo channel row column"]:
    """What the camera alone says about each cell, in channels of about unit size."""
    inverse_height = grounds.norm(dim=-1)[:, None, None]
    known = (inverse_height > 0).float()
    inverse_depth = (rays * grounds[:, None, None]).sum(-1)
    ground_log_depth = -inverse_depth.clamp(min=1 / FARTHEST_M).log() - log_zoom - MIDDLE_LOG_DEPTH
    channels = (
        ground_log_depth * known,
        (inverse_depth * FARTHEST_M - 1).clamp(0, 1),
        (inverse_depth * 8).tanh(),
        known,
        (inverse_height * TYPICAL_CAMERA_HEIGHT_M - 1) * known * 3,
        log_zoom * 2,
        rays[..., 0],
        rays[..., 1],
    )
    return torch.stack(torch.broadcast_tensors(*channels), dim=-1).permute(0, 3, 1, 2)
