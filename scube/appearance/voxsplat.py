"""SCube's appearance network, which gives every voxel its Gaussians (VoxSplats).

A small CNN's feature at each pixel goes to the voxel that the pixel's ray hits first, and a sparse U-Net
carries it through the grid. Seen voxels have a Gaussian for each pixel, whose head samples the photo's
features again; imagined voxels have their own head. Both predict bounded corrections, which start at zero.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64
from torch import Tensor, nn

from scube.appearance.clues import MAP_CHANNELS, Clues, Look
from scube.appearance.imagined import grain_at
from scube.appearance.surfels import thickened
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.scene import MIDGROUND_RANGE_M
from scube.core.voxels import COARSE_VOXEL_M, GRID_BELOW_GROUND_M
from scube.nn.device import mixed_precision
from scube.nn.images import blur, sample
from scube.nn.network import Network
from scube.nn.sparse import Features, SparseGrid, SparseUNet

PIXEL_CHANNELS, IMAGINED_CHANNELS = 16, 16
MARGIN_VOXELS = 4 * round(MIDGROUND_RANGE_M / COARSE_VOXEL_M)  # Keeps the midground's coordinates positive.
MOST_SLIDE = 0.025  # Of a surfel's distance. The imagined voxels were made to fit where it is.
MOST_THICKNESS = 0.018  # Of its distance too. More would show as streaks from above.
MOST_SHIFT = 1.5  # In an imagined Gaussian's own widths.
SHRINKING, GROWTH = 1.4, 0.6  # The bounds of its log scale.


@dataclass(frozen=True)
class VoxSplatConfig:
    image_channels: int = 24
    channels: tuple[int, ...] = (24, 40, 64)  # Of the U-Net, from 0.4 m voxels up.
    head_channels: int = 48


class VoxSplat(Network):
    name = "appearance"
    config_type = VoxSplatConfig

    def __init__(self, config: VoxSplatConfig) -> None:
        super().__init__(config)
        wide, width = config.image_channels, config.channels[0]
        self.from_photo = nn.Sequential(
            nn.Conv2d(MAP_CHANNELS, wide, 3, padding=1),
            nn.SiLU(),
            nn.Conv2d(wide, wide, 3, padding=1),
            nn.SiLU(),
            nn.Conv2d(wide, PIXEL_CHANNELS, 1),
        )
        self.from_imagined = nn.Linear(len(Label) + 12, IMAGINED_CHANNELS)
        self.from_voxels = nn.Linear(PIXEL_CHANNELS + IMAGINED_CHANNELS + 2, width)
        self.unet = SparseUNet(config.channels)
        self.to_pixels = nn.Linear(width, PIXEL_CHANNELS)
        self.seen_head = _head(PIXEL_CHANNELS, PIXEL_CHANNELS, 3)
        self.imagined_head = _head(width + IMAGINED_CHANNELS, config.head_channels, 18)

    def forward(self, clues: Clues) -> tuple[list[Gaussians], Gaussians]:
        """The surfels of each photo, and the imagined Gaussians."""
        parts = [look.surfels for look in clues.looks] + [clues.imagined]
        places = (torch.cat([part.means_m for part in parts]) - clues.origin_m) / COARSE_VOXEL_M
        grid, rows = SparseGrid.around(places.floor().long() + MARGIN_VOXELS)
        *seen_rows, imagined_rows = rows.split([len(part) for part in parts])
        with torch.autocast(places.device.type, enabled=False):
            pixels = [look.camera.project(look.surfels.means_m)[0] for look in clues.looks]
        described = _describe(clues, places[len(places) - len(clues.imagined) :] % 1)

        with mixed_precision(places.device):
            maps = [
                self.from_photo(look.clues[None].movedim(-1, 1))[0].movedim(0, -1) for look in clues.looks
            ]
            seen = [_nearest(*pair) for pair in zip(maps, pixels, strict=True)]
            imagined = self.from_imagined(described)
            cast = _pool(torch.cat(seen), torch.cat(seen_rows), grid), _pool(imagined, imagined_rows, grid)
            features = self.unet(self.from_voxels(torch.cat(cast, dim=1)), grid)
            returned = self.to_pixels(features)
            changes = [
                self.seen_head(own + returned.index_select(0, own_rows)).float()
                for own, own_rows in zip(seen, seen_rows, strict=True)
            ]
            guesses = self.imagined_head(torch.cat([features.index_select(0, imagined_rows), imagined], 1))
        surfels = [_corrected(*photo) for photo in zip(clues.looks, pixels, changes, strict=True)]
        return surfels, _inferred(clues, guesses.float())


def _head(channels_in: int, channels: int, channels_out: int) -> nn.Sequential:
    last = nn.Linear(channels, channels_out, bias=False)
    nn.init.zeros_(last.weight)
    return nn.Sequential(nn.Linear(channels_in, channels), nn.SiLU(), last)


def _describe(clues: Clues, within_voxel: Float[Tensor, "gaussian 3"]) -> Float[Tensor, "gaussian channel"]:
    imagined, trust = clues.imagined, clues.echoes[:, 3:]
    return torch.cat(
        [
            F.one_hot(imagined.labels.long(), len(Label)),
            3 * imagined.colors - 1,
            3 * (clues.echoes[:, :3] - imagined.colors) * trust,
            2 * trust,
            4 * within_voxel - 2,
            ((imagined.means_m[:, 2:] - clues.origin_m[2] - GRID_BELOW_GROUND_M) / 6).tanh() * 2,
            imagined.scales_m[:, :1].log() + 2,
        ],
        dim=1,
    )


def _texels(picture: Tensor, pixels: Float[Tensor, "point 2"]) -> Int64[Tensor, " point"]:
    columns, rows = pixels.long().T
    return rows * picture.shape[1] + columns


def _nearest(picture: Float[Tensor, "row column channel"], pixels: Float[Tensor, "point 2"]) -> Features:
    return picture.flatten(0, 1).index_select(0, _texels(picture, pixels))


def _pool(features: Features, rows: Int64[Tensor, " point"], grid: SparseGrid) -> Features:
    """The mean feature in each voxel, and the logarithm of how many there are."""
    sums = features.new_zeros(len(grid), features.shape[1], dtype=torch.float32)
    counts = rows.bincount(minlength=len(grid))[:, None]
    return torch.cat([sums.index_add(0, rows, features.float()) / counts.clamp(min=1), counts.log1p() / 2], 1)


def _corrected(look: Look, pixels: Float[Tensor, "gaussian 2"], changes: Features) -> Gaussians:
    """Surfels slid along their rays, thickened and faded. The ground keeps its shape.

    Vehicles do not slide, or they would sink under their skins.
    """
    surfels, camera = look.surfels, look.camera
    standing = (~is_ground(surfels.labels)).float()
    sliding = standing * (surfels.labels != Label.VEHICLE)
    slide, thickness, fading = changes.T
    # Smoothed over the photo, or the voxels would show as steps.
    sums = slide.new_zeros(camera.height * camera.width, 2).index_add(
        0, _texels(look.clues, pixels), torch.stack([slide.tanh() * sliding, torch.ones_like(slide)], dim=1)
    )
    total, count = sample(blur(sums.view(camera.height, camera.width, 2), 2), pixels).T
    stretch = 1 + (MOST_SLIDE * sliding * total / count)[:, None]

    offsets_m = (surfels.means_m - camera.position) * stretch
    distances_m = offsets_m.detach().norm(dim=1)
    scales_m, rotations = thickened(
        surfels.scales_m * stretch,
        surfels.rotations_wxyz,
        offsets_m.detach() / distances_m[:, None],
        MOST_THICKNESS * distances_m * standing * (thickness - 1).sigmoid(),
    )
    return replace(
        surfels,
        means_m=camera.position + offsets_m,
        scales_m=scales_m,
        rotations_wxyz=rotations,
        opacities=surfels.opacities * (4 - fading).sigmoid(),
    )


def _inferred(clues: Clues, guesses: Features) -> Gaussians:
    """The imagined Gaussians, shaped and coloured. The ground keeps its shape, and so stays smooth."""
    start = clues.imagined
    shape, own_color, choice, grain = guesses.split([10, 3, 4, 1], dim=1)
    shift, size, turn, opacity = (shape * ~is_ground(start.labels)[:, None]).split([3, 3, 3, 1], dim=1)

    nearby, echo, own, gain = choice.split(1, dim=1)
    weights = [nearby.sigmoid(), (echo - 1).sigmoid() * clues.echoes[:, 3:], (own - 2).sigmoid()]
    candidates = [start.colors, clues.echoes[:, :3], 1.5 * clues.brightness * F.softplus(own_color)]
    colors = sum(weight * color for weight, color in zip(weights, candidates, strict=True)) / sum(weights)
    # A regressor can only give foliage its mean colour, so it also says how much leaves differ from that.
    leaves = (grain_at(start.means_m) * (start.labels == Label.VEGETATION))[:, None]
    return replace(
        start,
        means_m=start.means_m + MOST_SHIFT * start.scales_m * shift.tanh(),
        scales_m=start.scales_m * (size.tanh() * torch.where(size > 0, GROWTH, SHRINKING)).exp(),
        rotations_wxyz=F.normalize(F.pad(turn, (1, 0), value=1), dim=1),
        opacities=(start.opacities.logit() + 2 * opacity[:, 0].tanh()).sigmoid(),
        colors=colors * (gain.tanh() + leaves * (grain - 1).sigmoid()).exp(),
    )
