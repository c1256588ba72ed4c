"""Random pieces of streets: blocks of coarse voxels with their evidence, and chunks of fine voxels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, UInt8
from rich.progress import track
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from scube.core.labels import UNLABELLED, Label
from scube.core.voxels import COARSE_VOXEL_M
from scube.geometry.conditioning import Glimpse, lift_evidence
from scube.geometry.layout import LATENT_CELL_M, LATENT_SHAPE, LATENT_SPAN
from scube.geometry.vae import Voxels
from scube.nn.sparse import SparseGrid
from scube.perception.perceiver import Perceiver
from scube.training.caching import unfinished
from scube.training.geometry.lidar_clips import clip_examples
from scube.training.geometry.sightings import perceive_site, read_glimpses, write_glimpses
from scube.training.geometry.symmetry import Symmetry
from scube.training.geometry.truth import (
    CHUNK_VOXELS,
    COARSE_CORNER_M,
    FINE_CHUNKS,
    FIRST_SEED,
    RADIUS_M,
    turn_about_z,
    write_truth,
)

SINGLE_PHOTO_SHARE = 0.45
CLIP_SHARE = 0.25  # Of the blocks, where the data has clips with LiDAR.
EXTRA_DEPTH_ERROR = 0.05  # In log depth: perception is that much worse on real streets than on ours.
SPACING = 1024  # Between the grids of a batch.


@dataclass(frozen=True, eq=False)
class Block:
    labels: UInt8[Tensor, "x y z"]  # Coarse voxels, 0 where empty.
    evidence: Float[Tensor, "cell_x cell_y cell_z channel"]
    known: Bool[Tensor, "cell_x cell_y cell_z"]  # Where the labels can be trusted.


@dataclass
class StreetPieces:
    folder: Path
    streets: int
    real_grids: list[UInt8[Tensor, "x y z"]] = field(default_factory=list)
    clips: list[str] = field(default_factory=list)

    def fill_truth(self) -> None:
        self._fill("truth", write_truth)

    def fill_glimpses(self, perceiver: Perceiver) -> None:
        self._fill("glimpses", lambda seed, path: write_glimpses(*perceive_site(seed, perceiver), path))

    def fill_clips(self, data: Path, perceiver: Perceiver) -> None:
        """Add every clip under a folder that has several LiDAR sweeps."""
        self.clips = []
        for transforms in sorted(data.rglob("transforms.json")):
            if len(list(transforms.parent.glob("lidar/*.npy"))) > 1:
                stem = "-".join(("clip", *transforms.parent.relative_to(data).parts))
                listing = (
                    self.folder / "glimpses" / f"{stem}.txt"
                )  # Written last, so it marks a finished clip.
                if not listing.exists():
                    names = []
                    for index, (capture, evidence, truth) in enumerate(clip_examples(transforms, perceiver)):
                        names.append(f"{stem}-{index}")
                        save_file(truth, self._path("truth", names[-1]))
                        write_glimpses(capture, evidence, self._path("glimpses", names[-1]))
                    listing.write_text("\n".join(names))
                self.clips += listing.read_text().splitlines()

    def read_real_grids(self, data: Path) -> None:
        self.real_grids = [_real_grid(path) for path in sorted(data.glob("voxels/**/*.npz"))]

    def coarse_voxels(self, rng: np.random.Generator, cells: int, real: bool) -> Voxels:
        """A square of a procedural street or, if asked for and there are any, of a real one."""
        side = cells * LATENT_SPAN
        if real and self.real_grids:
            grid = self.real_grids[rng.integers(len(self.real_grids))]
            x, y = (rng.integers(max(1, size - side)) for size in grid.shape[:2])
            labels = grid[x : x + side, y : y + side]
        else:
            with safe_open(self._path("truth", self._seed(rng)), "pt") as file:
                corner = rng.integers(8, LATENT_SHAPE[0] - cells - 8, size=2).tolist()
                labels = _square(file, int(rng.integers(2)), corner, cells)
        return Voxels.from_dense(Symmetry.random(rng).of_block(labels))

    def fine_voxels(self, rng: np.random.Generator) -> Voxels:
        with safe_open(self._path("truth", self._seed(rng)), "pt") as file:
            rows = file.get_tensor(f"fine{rng.integers(FINE_CHUNKS)}").long()
        coordinates = Symmetry.random(rng).of_indices(rows[:, :3], CHUNK_VOXELS)
        return Voxels(SparseGrid(coordinates), rows[:, 3])

    def block(self, rng: np.random.Generator, cells: int) -> Block:
        """A block that some of a rig's cameras look into, with what they make of it."""
        is_clip = bool(self.clips) and rng.random() < CLIP_SHARE
        name = self.clips[rng.integers(len(self.clips))] if is_clip else self._built_up_seed(rng)
        glimpses = read_glimpses(self._path("glimpses", name))
        if rng.random() < SINGLE_PHOTO_SHARE:
            glimpses = [glimpses[rng.integers(len(glimpses))]]
        camera = glimpses[rng.integers(len(glimpses))].camera
        centre_m = camera.forward * rng.uniform(5, 36) + torch.from_numpy(rng.normal(0, 6, 3)).float()

        with safe_open(self._path("truth", name), "pt") as file:
            headings = file.get_tensor("headings")
            heading = int(rng.integers(len(headings)))
            turn = turn_about_z(float(headings[heading]))
            corner = ((turn @ centre_m - COARSE_CORNER_M)[:2] / LATENT_CELL_M - cells / 2).round().long()
            x, y = corner.clamp(0, LATENT_SHAPE[0] - cells).tolist()
            labels = _square(file, heading, (x, y), cells)
            known = file.get_tensor("observed") if is_clip else _voxelised_cells(turn)

        symmetry, half_m = Symmetry.random(rng), cells * LATENT_CELL_M / 2
        middle_m = (COARSE_CORNER_M + torch.tensor([x, y, 0]) * LATENT_CELL_M + half_m) * torch.tensor(
            [1, 1, 0]
        )
        to_block = torch.eye(4)
        to_block[:3, :3], to_block[:3, 3] = symmetry.matrix @ turn, -symmetry.matrix @ middle_m
        glimpses = [
            _moved(glimpse if is_clip else _less_exact(glimpse, rng), to_block) for glimpse in glimpses
        ]
        corner_m = torch.tensor([-half_m, -half_m, COARSE_CORNER_M[2]])
        evidence = lift_evidence(glimpses, corner_m, (cells, cells, LATENT_SHAPE[2]))
        return Block(
            symmetry.of_block(labels), evidence, symmetry.of_block(known[x : x + cells, y : y + cells])
        )

    def _seed(self, rng: np.random.Generator) -> int:
        return FIRST_SEED + int(rng.integers(self.streets))

    def _built_up_seed(self, rng: np.random.Generator) -> int:
        """Buildings are the hardest part, so of two streets it takes the one whose photos show more."""

        def building_pixels(seed: int) -> int:
            glimpses = read_glimpses(self._path("glimpses", seed))
            return sum(int((glimpse.labels == Label.BUILDING).sum()) for glimpse in glimpses)

        return max(self._seed(rng), self._seed(rng), key=building_pixels)

    def _path(self, kind: str, name: int | str) -> Path:
        return self.folder / kind / f"{name}.safetensors"

    def _fill(self, kind: str, write: Callable[[int, Path], None]) -> None:
        (self.folder / kind).mkdir(parents=True, exist_ok=True)  # Clips go there too.
        for seed in track(range(FIRST_SEED, FIRST_SEED + self.streets), f"Making {kind}"):
            if not (path := self._path(kind, seed)).exists():
                with unfinished(path) as part:
                    write(seed, part)


def side_by_side(pieces: Sequence[Voxels], device: torch.device) -> Voxels:
    """A batch as one grid."""
    shifted = [
        piece.grid.coordinates + torch.tensor([index * SPACING, 0, 0]) for index, piece in enumerate(pieces)
    ]
    return Voxels(
        SparseGrid(torch.cat(shifted).to(device)), torch.cat([piece.labels for piece in pieces]).to(device)
    )


def _square(file: safe_open, heading: int, corner: Sequence[int], cells: int) -> UInt8[Tensor, "x y z"]:
    x, y = (slice(least * LATENT_SPAN, (least + cells) * LATENT_SPAN) for least in corner)
    return file.get_slice(f"coarse{heading}")[x, y]


def _voxelised_cells(turn: Float[Tensor, "3 3"]) -> Bool[Tensor, "cell_x cell_y cell_z"]:
    """A turned street leaves the grid's corners unfilled."""
    steps_m = (torch.arange(LATENT_SHAPE[0]) + 0.5) * LATENT_CELL_M - RADIUS_M
    inside = (torch.cartesian_prod(steps_m, steps_m) @ turn[:2, :2]).abs().amax(1) < RADIUS_M - 1
    return inside.view(*LATENT_SHAPE[:2], 1).expand(LATENT_SHAPE)


def _moved(glimpse: Glimpse, transform: Float[Tensor, "4 4"]) -> Glimpse:
    return replace(
        glimpse, camera=replace(glimpse.camera, camera_to_scene=transform @ glimpse.camera.camera_to_scene)
    )


def _less_exact(glimpse: Glimpse, rng: np.random.Generator) -> Glimpse:
    """Add a smooth error that spares the near ground, as real ones do."""
    knots = torch.from_numpy(rng.normal(0, EXTRA_DEPTH_ERROR * rng.uniform(0, 2), (1, 1, 2, 5))).float()
    error = F.interpolate(knots, glimpse.depth_m.shape, mode="bilinear")[0, 0]
    return replace(glimpse, depth_m=glimpse.depth_m * (error * (glimpse.depth_m / 25).clamp(max=1)).exp())


def _real_grid(path: Path) -> UInt8[Tensor, "x y z"]:
    """A real grid at the coarse size. What was never observed counts as empty, which a VAE can bear."""
    with np.load(path) as file:
        labels, span = torch.from_numpy(file["labels"]), round(COARSE_VOXEL_M / float(file["voxel_size"]))
    labels = labels.masked_fill(labels == UNLABELLED, 0).clamp(max=Label.OTHER)
    return F.max_pool3d(labels[None].float(), span)[0].byte()
