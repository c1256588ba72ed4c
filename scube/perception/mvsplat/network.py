"""The MVSplat network: features, a cost volume for each view, its depth, and a Gaussian for each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.camera import Camera
from scube.nn.network import Network
from scube.perception.mvsplat.features import CELL_PIXELS, FeatureExtractor
from scube.perception.mvsplat.layers import CrossViewUNet, Maps, Partners, zeroed
from scube.perception.mvsplat.neighbours import Neighbours
from scube.perception.mvsplat.sweep import sweep_planes
from scube.perception.mvsplat.volume import VolumeRefiner, camera_hints, centred_log_depth

SIDE_MULTIPLE = 16  # Of a picture's width and height, so that its tokens split into windows.
SHARPENING = 2.0  # Of the softmax whose expectation is depth. Its tails would pull far things nearer.
SPLAT_CHANNELS = (3, 4, 3)  # Scale, rotation and colour.
UNTRAINED_SPREAD = 0.15
UNTRAINED_OPACITY_LOGIT = 1.5


@dataclass(frozen=True)
class MVSplatConfig:
    planes: int = 128
    feature_channels: int = 48
    matching_channels: int = 32
    transformer_channels: int = 64
    transformer_blocks: int = 2
    volume_channels: Sequence[int] = (48, 64, 96, 96)
    refiner_channels: Sequence[int] = (16, 32, 48, 64)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's output for one view."""

    camera: Camera
    inverse_depths: Float[Tensor, " plane"]
    logits: Float[Tensor, "row column plane"]
    matched: Float[Tensor, "row column plane"]  # The logits without the network's own guess.
    coarse_depth_m: Float[Tensor, "row column"]
    depth_m: Float[Tensor, "height width"]
    depth_spread: Float[Tensor, "height width"]  # The expected error of log depth.
    opacities: Float[Tensor, "height width"]
    splats: Float[Tensor, "height width channel"]  # Corrections to plain Gaussians: see `splats.py`.

    def read(
        self, volume: Float[Tensor, "row column plane"], depths_m: Float[Tensor, "row column depth"]
    ) -> Float[Tensor, "row column depth"]:
        """A volume over this view's planes, interpolated at several depths for each cell."""
        planes = self.inverse_depths
        place = ((1 / depths_m - planes[0]) / (planes[1] - planes[0])).clamp(0, len(planes) - 1.001)
        return volume.gather(-1, place.long()).lerp(volume.gather(-1, place.long() + 1), place.frac())


class MVSplat(Network):
    name = "mvsplat"
    config_type = MVSplatConfig

    def __init__(self, config: MVSplatConfig) -> None:
        super().__init__(config)
        wide, narrow = config.volume_channels[0], config.refiner_channels[0]
        self.features = FeatureExtractor(
            config.feature_channels,
            config.transformer_channels,
            config.transformer_blocks,
            config.matching_channels,
        )
        self.volume = VolumeRefiner(config.planes, config.feature_channels, config.volume_channels)
        self.upsampler = Upsampler(wide + config.feature_channels)
        # The refiner and the heads take and give the four pixels of each 2x2 block as channels.
        self.from_pixels = nn.Conv2d(7, narrow, 4, stride=2, padding=1)
        self.from_cells = nn.Conv2d(wide, narrow, 1)
        self.refiner = CrossViewUNet(config.refiner_channels)
        self.depth_head = zeroed(nn.Conv2d(narrow, 4 * 2, 3, padding=1))
        self.splat_head = nn.Sequential(
            nn.Conv2d(narrow, 2 * narrow, 3, padding=1),
            nn.ReLU(),
            zeroed(nn.Conv2d(2 * narrow, 4 * sum(SPLAT_CHANNELS), 1)),
        )
        self.opacity_head = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), zeroed(nn.Linear(8, 1)))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(
        self,
        images: Float[Tensor, "view height width 3"],
        cameras: Sequence[Camera],
        neighbours: Neighbours,
        height_m: float,
    ) -> list[Prediction]:
        """Match sRGB images from 0 to 1, taken about so high above the ground, with their neighbours."""
        images, partners = images.permute(0, 3, 1, 2), _partners(neighbours).to(images.device)
        features, matching = self.features(images, partners)
        cells = [camera.resized(features.shape[3], features.shape[2]) for camera in cameras]
        sweeps, hints, tables = [], [], matching.unbind()
        with torch.autocast(images.device.type, enabled=False):
            for camera, table, others in zip(cells, tables, neighbours, strict=True):
                pairs = [(cells[other], tables[other]) for other in others]
                sweeps.append(sweep_planes(camera, table, pairs, self.config.planes))
                hints.append(camera_hints(camera, [cells[other] for other in others], height_m))
        logits, matched, hidden = self.volume(sweeps, features, torch.stack(hints), partners)

        planes = torch.stack([sweep.inverse_depths for sweep in sweeps])
        shares = (SHARPENING * logits).softmax(-1)
        coarse = (shares * planes[:, None, None]).sum(-1)
        summary = torch.stack([coarse, shares.detach().amax(-1)], dim=1)
        inverse_depth, peak = self.upsampler(summary, torch.cat([hidden, features], dim=1)).unbind(1)
        maps = self._refine(images, inverse_depth, peak, hidden, partners)
        return [
            Prediction(*view)
            for view in zip(cameras, planes, logits, matched, 1 / coarse, *maps, strict=True)
        ]

    def _refine(
        self, images: Maps, inverse_depth: Tensor, peak: Tensor, hidden: Maps, partners: Partners
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each pixel's depth, its spread, its opacity and its Gaussian's corrections."""
        log_depth = centred_log_depth(inverse_depth.detach())
        # Differences are given outright: in bfloat16 they would be lost against the depth itself.
        slopes = [(20 * slope).tanh() for slope in torch.gradient(log_depth, dim=(1, 2))]
        pixels = torch.stack([*(4 * images - 2).unbind(1), log_depth, peak, *slopes], dim=-1)
        inputs = self.from_pixels(pixels.permute(0, 3, 1, 2))
        inputs = inputs + F.interpolate(self.from_cells(hidden), scale_factor=2, mode="bilinear")
        refined = self.refiner(inputs, partners)
        shift, log_spread = _to_pixels(self.depth_head(refined)).float().unbind(-1)
        sureness = torch.stack([peak, log_spread], dim=-1).detach()
        opacities = (self.opacity_head(sureness)[..., 0].float() + UNTRAINED_OPACITY_LOGIT).sigmoid()
        splats = _to_pixels(self.splat_head(refined))
        return (0.1 * shift).exp() / inverse_depth, UNTRAINED_SPREAD * log_spread.exp(), opacities, splats


class Upsampler(nn.Module):
    """Each pixel takes a learnt mix of the nine cells around it.

    The mix is linear, so mixing the cells' expectations is the same as taking the expectation of their mixed
    distributions, and the volume need never be stored at full resolution.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weights = nn.Sequential(
            nn.Conv2d(channels, 64, 3, padding=1), nn.ReLU(), zeroed(nn.Conv2d(64, 9 * CELL_PIXELS**2, 1))
        )
        offsets = (torch.arange(CELL_PIXELS) + 0.5) / CELL_PIXELS - 0.5
        tents = (1 - (offsets - torch.arange(-1, 2)[:, None]).abs()).clamp(min=0.02)
        bilinear = (tents[:, None, :, None] * tents[None, :, None, :]).log().flatten()
        self.register_buffer("bilinear", bilinear, persistent=False)

    def forward(self, values: Maps, guide: Maps) -> Float[Tensor, "view value height width"]:
        logits = self.weights(guide).contiguous() + self.get_buffer("bilinear")[:, None, None]
        pattern = "view (around pixel) row column -> view around pixel (row column)"
        weights = rearrange(logits, pattern, around=9).softmax(1)
        around = F.unfold(F.pad(values, (1, 1, 1, 1), mode="replicate"), 3).split(9, dim=1)
        mixed = torch.cat([(value[:, :, None] * weights).sum(1) for value in around], dim=1)
        return F.pixel_shuffle(mixed.unflatten(2, values.shape[2:]), CELL_PIXELS)


def _to_pixels(blocks: Maps) -> Float[Tensor, "view height width channel"]:
    pattern = "view (down across channel) row column -> view (row down) (column across) channel"
    return rearrange(blocks, pattern, down=2, across=2)


def _partners(neighbours: Neighbours) -> Partners:
    """As many for every view: one with few repeats them, and one with none attends to itself."""
    count = max(1, *map(len, neighbours))
    return torch.tensor([((others or [index]) * count)[:count] for index, others in enumerate(neighbours)])
