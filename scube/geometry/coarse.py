"""The coarse level's denoiser: a dense 3D U-Net over latent cells, told the lifted evidence."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float, Int64, UInt8
from torch import Tensor, nn

from scube.core.labels import Label
from scube.geometry import conditioning
from scube.geometry.layout import LATENT_SPAN
from scube.nn.diffusion import TimeGain, signal_and_noise, velocity
from scube.nn.network import Network
from scube.nn.sparse import Features, SparseGrid

Volume = Float[Tensor, "*scene x y z channel"]

# Neighbouring cells of a wall repeat each other, so noise hides a street late. Small latents make up for it.
LATENT_SCALE = 0.4
OCCUPIED = 3.0  # The extra channel's value, before scaling, in a cell that holds any voxel.
# The last channel's, in a cell that lies indoors. Nothing decodes it: a solid house stands out of the noise
# long before its thin walls do, so walls and roof get drawn round one body instead of each on its own.
INDOORS = 2.0


def to_dense(latents: Features, grid: SparseGrid, labels: UInt8[Tensor, "x y z"]) -> Volume:
    """For each cell its occupancy, the VAE's latents (zeros if it is empty), and its share indoors."""
    layers = torch.arange(labels.shape[2], device=labels.device, dtype=torch.uint8)
    roofs = ((labels == Label.BUILDING) * layers).amax(2, keepdim=True)
    floors = layers.masked_fill(labels == 0, len(layers)).amin(2, keepdim=True)
    indoors = F.avg_pool3d(((layers >= floors) & (layers < roofs)).float()[None], LATENT_SPAN)[0, ..., None]
    dense = indoors.new_zeros(*indoors.shape[:3], 1 + latents.shape[1])
    dense[tuple(grid.coordinates.T)] = F.pad(latents.float(), (1, 0), value=OCCUPIED)
    return LATENT_SCALE * torch.cat([dense, INDOORS * indoors], dim=-1)


def to_sparse(dense: Volume) -> tuple[Features, SparseGrid]:
    occupied = dense[..., 0] > LATENT_SCALE * OCCUPIED / 2
    return dense[occupied][:, 1:-1] / LATENT_SCALE, SparseGrid(occupied.nonzero())


@dataclass(frozen=True)
class CoarseConfig:
    steps: int = 12  # Of the sampler.
    guidance: float = 1.4  # Without it, a wall in a photo often gets no house behind it.
    latent_channels: int = 10
    channels: tuple[int, ...] = (32, 64, 112)
    blocks: tuple[int, ...] = (1, 2, 3)  # At each level on the way down, and again on the way up.


class Block(nn.Module):
    """A convolution and a per-cell layer, which start as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.convolve = nn.Conv3d(channels, 2 * channels, 3, padding=1)
        self.convolve.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.gain = TimeGain(2 * channels)
        self.mix = nn.Linear(2 * channels, channels)
        nn.init.zeros_(self.mix.weight)

    def forward(self, features: Volume, timesteps: Int64[Tensor, " scene"]) -> Volume:
        hidden = self.convolve(features.movedim(-1, 1)).movedim(1, -1)
        return features + self.mix(F.silu(hidden * self.gain(timesteps)[:, None, None, None]))


class Level(nn.Module):
    """One resolution of the U-Net, around all the coarser ones."""

    def __init__(self, channels: tuple[int, ...], blocks: tuple[int, ...]) -> None:
        super().__init__()
        self.before = nn.ModuleList(Block(channels[0]) for _ in range(blocks[0]))
        self.inner = Level(channels[1:], blocks[1:]) if channels[1:] else None
        if self.inner:
            self.down = nn.Linear(8 * channels[0], channels[1])
            self.up = nn.Linear(channels[1], 8 * channels[0])
            self.after = nn.ModuleList(Block(channels[0]) for _ in range(blocks[0]))

    def forward(self, features: Volume, timesteps: Int64[Tensor, " scene"]) -> Volume:
        for block in self.before:
            features = block(features, timesteps)
        if self.inner:
            fine, coarse = "scene (x i) (y j) (z k) channel", "scene x y z (i j k channel)"
            inner = self.inner(
                self.down(rearrange(features, f"{fine} -> {coarse}", i=2, j=2, k=2)), timesteps
            )
            features = features + rearrange(self.up(inner), f"{coarse} -> {fine}", i=2, j=2, k=2)
            for block in self.after:
                features = block(features, timesteps)
        return features


class CoarseDenoiser(Network):
    name = "coarse_diffusion"
    config_type = CoarseConfig

    def __init__(self, config: CoarseConfig) -> None:
        super().__init__(config)
        width = config.channels[0]
        self.from_latents = nn.Linear(config.latent_channels, width, bias=False)
        self.latent_gain = TimeGain(width)
        self.from_evidence = nn.Sequential(
            nn.Linear(conditioning.CHANNELS, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )
        self.unet = Level(config.channels, config.blocks)
        self.to_latents = nn.Sequential(
            nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, config.latent_channels)
        )

    def forward(self, noisy: Volume, timesteps: Int64[Tensor, " scene"], evidence: Volume) -> Volume:
        """v, for blocks whose sides are multiples of four cells."""
        per_scene = timesteps[:, None, None, None]
        features = self.from_latents(noisy * signal_and_noise(per_scene)[0][..., None]) * self.latent_gain(
            per_scene
        )
        clean = self.to_latents(self.unet(features + self.from_evidence(evidence), timesteps))
        return velocity(noisy, clean, per_scene[..., None])
