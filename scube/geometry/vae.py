"""The sparse voxel VAE of SCube and XCube, one for each level.

The encoder halves the grid twice. The decoder subdivides twice, each time predicting which children exist
and pruning the rest, and ends with a class for each voxel. Latents are scaled to unit mean square, so
the diffusion needs no statistics of them, and a hesitant one still decodes to a definite shape.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64
from torch import Tensor, nn

from scube.core.labels import Label
from scube.nn.network import Network
from scube.nn.sparse import Downsample, Features, SparseGrid, SparseResidual, Subdivision, Upsample

LABEL_CHANNELS = 8


@dataclass(frozen=True)
class VaeConfig:
    latent_channels: int = 8
    channels: int = 48
    child_channels: int = 48


@dataclass(frozen=True, eq=False)
class Voxels:
    """A sparse grid with a `Label` for each voxel."""

    grid: SparseGrid
    labels: Int64[Tensor, " voxel"]

    @classmethod
    def from_dense(cls, labels: Tensor) -> "Voxels":
        """From a block of labels in which 0 is empty."""
        coordinates = labels.nonzero()
        return cls(SparseGrid(coordinates), labels[tuple(coordinates.T)].long())

    def __getitem__(self, selection: Tensor) -> "Voxels":
        return Voxels(SparseGrid(self.grid.coordinates[selection]), self.labels[selection])

    @property
    def latent_grid(self) -> SparseGrid:
        return self.grid.coarsening.parents.coarsening.parents

    def coarsened(self) -> "Voxels":
        """The voxels four times as large. Each takes its highest label, as those are the smaller things."""
        first = self.grid.coarsening
        parents = first.parents.coarsening.slots[first.slots >> 3] >> 3
        labels = self.labels.new_zeros(len(self.latent_grid)).scatter_reduce(0, parents, self.labels, "amax")
        return Voxels(self.latent_grid, labels)


class VoxelVae(Network):
    config_type = VaeConfig

    def __init__(self, config: VaeConfig) -> None:
        super().__init__(config)
        wide, narrow = config.channels, config.child_channels
        self.embed = nn.Embedding(len(Label), LABEL_CHANNELS)
        self.down = nn.ModuleList([Downsample(LABEL_CHANNELS, narrow), Downsample(narrow, 2 * wide)])
        self.narrow = nn.Linear(2 * wide, wide)
        self.encoder = SparseResidual(wide)
        self.to_latent = nn.Linear(wide, 2 * config.latent_channels)

        self.from_latent = nn.Sequential(
            nn.Linear(config.latent_channels, 2 * wide), nn.SiLU(), nn.Linear(2 * wide, wide)
        )
        self.decoder = SparseResidual(wide)
        self.widen = nn.Sequential(nn.Linear(wide, 4 * wide), nn.SiLU())
        self.up = nn.ModuleList([Upsample(4 * wide, narrow), Upsample(narrow, len(Label))])
        self.keep = nn.ModuleList([nn.Linear(4 * wide, 8), nn.Linear(narrow, 8)])
        self.refine = nn.Sequential(nn.SiLU(), nn.Linear(narrow, narrow), nn.SiLU())

    def encode(self, voxels: Voxels) -> tuple[Features, Features]:
        """The posterior's mean and log variance at each cell of `voxels.latent_grid`."""
        first = voxels.grid.coarsening
        features = F.silu(self.down[0](self.embed(voxels.labels), first))
        features = self.narrow(F.silu(self.down[1](features, first.parents.coarsening)))
        mean, log_variance = (
            self.to_latent(self.encoder(features, voxels.latent_grid)).float().chunk(2, dim=1)
        )
        return _unit(mean), log_variance - 4

    def decode(self, latents: Features, grid: SparseGrid) -> Voxels:
        features = self._expand(latents, grid)
        first = grid.subdivide(_at_least_one(self.keep[0](features)))
        features = self.refine(self.up[0](features, first))
        second = first.children.subdivide(_at_least_one(self.keep[1](features)))
        return Voxels(second.children, self.up[1](features, second)[:, 1:].argmax(1) + 1)

    def forward(self, voxels: Voxels, extra_noise: Float[Tensor, "cell 1"]) -> dict[str, Tensor]:
        """The losses of a round trip in which the decoder is told which children to keep."""
        mean, log_variance = self.encode(voxels)
        latents = mean + torch.randn_like(mean) * (log_variance.exp() + extra_noise.square()).sqrt()
        second = voxels.grid.coarsening
        first = second.parents.coarsening
        wide = self._expand(latents, first.parents)
        narrow = self.refine(self.up[0](wide, first))
        return {
            "occupancy": _keep_loss(self.keep[0](wide), first) + _keep_loss(self.keep[1](narrow), second),
            "classes": 0.3 * F.cross_entropy(self.up[1](narrow, second).float(), voxels.labels),
            "kl": 0.002 * (log_variance.exp() - log_variance).mean(),
        }

    def _expand(self, latents: Features, grid: SparseGrid) -> Features:
        return self.widen(self.decoder(self.from_latent(_unit(latents)), grid))


class CoarseVae(VoxelVae):
    name = "coarse_vae"


class FineVae(VoxelVae):
    name = "fine_vae"


def _unit(latents: Features) -> Features:
    return F.rms_norm(latents.float(), latents.shape[1:], eps=1e-6)


def _at_least_one(logits: Float[Tensor, "voxel 8"]) -> Tensor:
    """A voxel exists because one of its children does."""
    return (logits > 0) | (logits == logits.amax(1, keepdim=True))


def _keep_loss(logits: Float[Tensor, "voxel 8"], truth: Subdivision) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits.float(), truth.kept.float())
