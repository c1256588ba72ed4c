"""The fine level's denoiser: a sparse U-Net with one latent on each coarse voxel, told their classes."""

from dataclasses import dataclass

from jaxtyping import Int64
from torch import Tensor, nn

from scube.core.labels import Label
from scube.geometry.vae import Voxels
from scube.nn.diffusion import TimeGain, signal_and_noise, velocity
from scube.nn.network import Network
from scube.nn.sparse import Downsample, Features, SparseGrid, SparseResidual, Upsample

LATENT_SCALE = 0.7


@dataclass(frozen=True)
class FineConfig:
    steps: int = 4  # Of the sampler.
    latent_channels: int = 8
    channels: int = 32
    inner_channels: int = 56


class FineDenoiser(Network):
    name = "fine_diffusion"
    config_type = FineConfig

    def __init__(self, config: FineConfig) -> None:
        super().__init__(config)
        outer, inner = config.channels, config.inner_channels
        self.from_latents = nn.Linear(config.latent_channels, outer)
        self.from_labels = nn.Embedding(len(Label), outer)
        widths = (outer, inner, inner, outer, outer)
        self.blocks = nn.ModuleList(SparseResidual(width) for width in widths)
        self.gains = nn.ModuleList(TimeGain(2 * width) for width in widths)
        self.down, self.up = Downsample(outer, inner), Upsample(inner, outer)
        self.to_latents = nn.Sequential(
            nn.Linear(outer, 2 * outer), nn.SiLU(), nn.Linear(2 * outer, config.latent_channels)
        )

    def forward(self, noisy: Features, timestep: Int64[Tensor, ""], coarse: Voxels) -> Features:
        """v for each coarse voxel."""
        step = coarse.grid.coarsening

        def run(blocks: range, features: Features, grid: SparseGrid) -> Features:
            for index in blocks:
                features = self.blocks[index](features, grid, self.gains[index](timestep))
            return features

        features = self.from_latents(noisy * 2 * signal_and_noise(timestep)[0])
        features = run(
            range(1), features + 0.5 * self.from_labels(coarse.labels).to(features.dtype), coarse.grid
        )
        inner = run(range(1, 3), self.down(features, step), step.parents)
        features = run(range(3, 5), features + self.up(inner, step), coarse.grid)
        return velocity(noisy, self.to_latents(features), timestep)
