"""The geometry stage: sample coarse voxels, refine those that show, and let the photos win."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from scipy import ndimage
from torch import Tensor

from scube.core.capture import Capture
from scube.core.evidence import Evidence, vehicles_of
from scube.core.labels import Label, is_ground
from scube.core.voxels import COARSE_SPAN, COARSE_VOXEL_M, GRID_BELOW_GROUND_M, VoxelGrid
from scube.geometry.coarse import CoarseDenoiser, to_sparse
from scube.geometry.conditioning import Glimpse, lift_evidence, without_photos
from scube.geometry.fine import FineDenoiser
from scube.geometry.layout import COARSE_SHAPE, FLOOR, LATENT_CELL_M, LATENT_SHAPE, LAYERS
from scube.geometry.vae import CoarseVae, FineVae, Voxels
from scube.geometry.vehicles import vehicle_voxels
from scube.nn.device import mixed_precision
from scube.nn.diffusion import TIMESTEPS, sample
from scube.nn.images import blur, dilate, fill
from scube.nn.plan import Plan
from scube.nn.sparse import SparseGrid

FINE_RANGE_M = 25.0  # Farther from every camera, a coarse voxel is usually fine enough.
MOST_REFINED = 20_000  # Coarse voxels, nearest first, which bounds time and the number of Gaussians.
SIDE_MARGIN_M = 6.0  # Imagining goes this far past the sides of the photos.
LEAST_PAVED_VOXELS = 200  # Photos that show less paving are of no street, and none is invented for them.
TEMPERATURE = 0.87  # At 1, what lies far from all evidence is more varied, and more ragged.
GUIDED_FROM = 0.55  # Of the noise schedule. By then the layout is settled, and guidance would only cost time.
GROUND_LAYER = int(GRID_BELOW_GROUND_M / COARSE_VOXEL_M)
SMALLEST_PIECE = 30  # In coarse voxels. Anything smaller that touches nothing else is a scrap in the air.


class Completer:
    """The geometry networks, loaded onto a device."""

    def __init__(self, device: torch.device, weights: Path | None = None) -> None:
        self.device = device
        self.coarse_vae, self.fine_vae = CoarseVae.load(weights).to(device), FineVae.load(weights).to(device)
        self.coarse, self.fine = (
            CoarseDenoiser.load(weights).to(device),
            FineDenoiser.load(weights).to(device),
        )

    @torch.no_grad()
    def complete(
        self, capture: Capture, evidence: Evidence, seen: VoxelGrid, seed: int, everywhere: bool = False
    ) -> VoxelGrid:
        """The seen voxels, and after them imagined ones, which are fine near the cameras or `everywhere`."""
        if ((seen.labels == Label.ROAD) | (seen.labels == Label.SIDEWALK)).sum() < LEAST_PAVED_VOXELS:
            return seen
        generator = torch.Generator().manual_seed(seed)  # On the CPU, so that all devices draw alike.
        glimpses = [Glimpse.of(view.camera, maps) for view, maps in zip(capture.views, evidence, strict=True)]
        coarse = _on_seen_ground(self.sample_coarse(glimpses, seen.origin_m, generator), seen)
        centres_m = _centres_m(coarse, seen.origin_m)
        in_view = torch.stack([glimpse.camera.faces(centres_m, SIDE_MARGIN_M) for glimpse in glimpses]).any(0)
        coarse = _cut_out(coarse, in_view)
        coarse = coarse[coarse.labels != Label.VEHICLE]
        coarse = _without_scraps(coarse[~_seen_through(glimpses, coarse, _centres_m(coarse, seen.origin_m))])

        positions_m = torch.stack([glimpse.camera.position for glimpse in glimpses])
        distances_m = torch.cdist(_centres_m(coarse, seen.origin_m), positions_m).amin(1)
        near = everywhere | (distances_m < FINE_RANGE_M) & (distances_m.argsort().argsort() < MOST_REFINED)
        refined = near & ~is_ground(coarse.labels)
        parts = [(coarse[~refined], COARSE_SPAN)]
        if refined.any():
            # The ground is refined too, as the things on it need it for context, but stays coarse.
            detail = self.sample_fine(coarse[near], generator)
            parts.append((detail[detail.grid.within(coarse[refined].grid, COARSE_SPAN)], 1))
        if vehicles := vehicles_of(evidence):
            parts.append((vehicle_voxels(vehicles, seen.origin_m), 1))
        return _joined(seen, parts)

    def sample_coarse(
        self, glimpses: Sequence[Glimpse], origin_m: Float[Tensor, "3"], generator: torch.Generator
    ) -> Voxels:
        floor = origin_m.new_tensor([0, 0, FLOOR])
        evidence = lift_evidence(glimpses, origin_m + floor * COARSE_VOXEL_M, LATENT_SHAPE)[None]
        # Most of a grid lies outside every photo, so the network has learnt to do without evidence too.
        no_evidence = without_photos(evidence)
        config = self.coarse.config

        def draw_noise() -> Tensor:
            """It belongs to the place, so that where two tiles overlap they imagine the same things."""
            noise = TEMPERATURE * torch.randn(1, *LATENT_SHAPE, config.latent_channels, generator=generator)
            return noise.roll((-origin_m[:2] / LATENT_CELL_M).round().long().tolist(), (1, 2)).to(self.device)

        def denoise(latents: Tensor, timestep: Tensor) -> Tensor:
            with mixed_precision(self.device):
                informed = self.coarse(latents, timestep[None], evidence)
                if not config.guidance or timestep < GUIDED_FROM * TIMESTEPS:
                    return informed
                blind = self.coarse(latents, timestep[None], no_evidence)
            return informed + config.guidance * (informed - blind)

        latents, grid = to_sparse(sample(denoise, draw_noise, config.steps, eta=1)[0])
        voxels = self.coarse_vae.decode(latents, grid)
        return Voxels(SparseGrid(voxels.grid.coordinates + floor.long()), voxels.labels)

    def sample_fine(self, coarse: Voxels, generator: torch.Generator) -> Voxels:
        def draw_noise() -> Tensor:
            return torch.randn(len(coarse.grid), self.fine.config.latent_channels, generator=generator).to(
                self.device
            )

        def denoise(latents: Tensor, timestep: Tensor) -> Tensor:
            with mixed_precision(self.device):
                return self.fine(latents, timestep, coarse)

        return self.fine_vae.decode(sample(denoise, draw_noise, self.fine.config.steps), coarse.grid)


def _centres_m(coarse: Voxels, origin_m: Float[Tensor, "3"]) -> Float[Tensor, "voxel 3"]:
    return origin_m + (coarse.grid.coordinates + 0.5) * COARSE_VOXEL_M


def _on_seen_ground(coarse: Voxels, seen: VoxelGrid) -> Voxels:
    """Raise or lower each column of voxels, so that the imagined ground meets the seen one."""
    plan, coordinates = Plan(seen.origin_m), coarse.grid.coordinates
    centres_m = _centres_m(coarse, seen.origin_m)
    imagined_m, seen_m = centres_m[is_ground(coarse.labels)], seen.centers_m[is_ground(seen.labels)]
    heights_m, weights = plan.draw(seen_m, seen_m[:, 2:])
    offsets_m = blur(fill(heights_m - fill(*plan.draw(imagined_m, imagined_m[:, 2:])), weights), 2)
    # Rounded a little downwards: ground that is too low stays hidden, and ground that is too high does not.
    layers = (plan.read(offsets_m, centres_m) / COARSE_VOXEL_M + 0.25).floor().long()
    shifted = Voxels(SparseGrid(coordinates + F.pad(layers, (2, 0))), coarse.labels)
    z = shifted.grid.coordinates[:, 2]
    return shifted[(z >= 0) & (z < FLOOR + LAYERS)]


def _cut_out(coarse: Voxels, kept: Bool[Tensor, " voxel"]) -> Voxels:
    """The kept voxels. A house that the cut runs through gets a wall there, as in a model of a town."""
    x, y, z = coarse.grid.coordinates.T
    labels = coarse.labels.new_zeros(*COARSE_SHAPE[:2], FLOOR + LAYERS)
    labels[x[kept], y[kept], z[kept]] = coarse.labels[kept]
    dropped = torch.zeros_like(labels[..., 0])
    dropped[x[~kept], y[~kept]] = 1
    at_cut = dilate(dropped, 1) > 0
    columns = labels[at_cut]
    under_roof = (columns == Label.BUILDING).flip(1).cummax(1).values.flip(1)
    floor = (columns > 0).cummax(1).values | (torch.arange(FLOOR + LAYERS, device=z.device) >= GROUND_LAYER)
    labels[at_cut] = columns.masked_fill(under_roof & floor & (columns == 0), Label.BUILDING)
    return Voxels.from_dense(labels)


def _seen_through(
    glimpses: Sequence[Glimpse], coarse: Voxels, centres_m: Float[Tensor, "voxel 3"]
) -> Bool[Tensor, " voxel"]:
    """Which voxels lie in space that a photo shows to be empty, however wrong its depth."""
    clearance_m = torch.stack([glimpse.clearance_m(centres_m) for glimpse in glimpses]).amax(0)
    # Rays graze the ground, so ground that is one voxel too high lies metres in front of the seen ground.
    return clearance_m.isposinf() | (clearance_m > 2 * COARSE_VOXEL_M) & ~is_ground(coarse.labels)


def _without_scraps(coarse: Voxels) -> Voxels:
    indices = tuple(coarse.grid.coordinates.T.cpu().numpy())
    occupied = np.zeros((*COARSE_SHAPE[:2], FLOOR + LAYERS), bool)
    occupied[indices] = True
    pieces = ndimage.label(occupied, np.ones((3, 3, 3)))[0][indices]
    return coarse[torch.from_numpy(np.bincount(pieces)[pieces] >= SMALLEST_PIECE)]


def _joined(seen: VoxelGrid, parts: Sequence[tuple[Voxels, int]]) -> VoxelGrid:
    """Add imagined voxels of each span, except where there are fine ones already. They have no colour yet."""
    grids = [seen]
    for voxels, span in parts:
        occupied = SparseGrid(torch.cat([grid.indices[grid.spans == 1] for grid in grids]).long() // span)
        voxels = voxels[~voxels.grid.within(occupied, 1)]
        labels = voxels.labels.byte()
        indices, spans = (voxels.grid.coordinates * span).short(), torch.full_like(labels, span)
        grids.append(
            VoxelGrid(seen.origin_m, indices, spans, labels, labels.new_zeros(len(labels), 3), labels == 0)
        )
    return VoxelGrid.concatenate(grids)
