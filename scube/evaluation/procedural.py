"""Geometry scores on procedural streets that no training saw, where all the truth is known."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from scube.core.labels import Label
from scube.core.tensors import moved
from scube.core.voxels import VoxelGrid
from scube.evaluation.metrics import chamfer
from scube.geometry.vae import Voxels, VoxelVae
from scube.models import Models
from scube.nn.sparse import SparseGrid
from scube.pipeline import build_scene
from scube.training.geometry.sightings import photograph_site
from scube.training.geometry.truth import Site

FIRST_UNSEEN_SEED = 2_000_000
COARSE_RANGE_M = 50.0
FINE_RANGE_M = 15.0


@torch.no_grad()
def score_streets(count: int, models: Models) -> dict[str, float]:
    """Means over streets, each reconstructed from three posed photos with predicted depth."""
    scores = defaultdict(list)
    for seed in range(FIRST_UNSEEN_SEED, FIRST_UNSEEN_SEED + count):
        for name, value in _score_street(Site.of(seed), seed, models).items():
            scores[name].append(value)
    return {name: float(np.mean(values)) for name, values in scores.items()}


def iou(ours: Voxels, theirs: Voxels) -> float:
    shared = int(ours.grid.within(theirs.grid, 1).sum())
    return shared / max(1, len(ours.grid) + len(theirs.grid) - shared)


def _score_street(site: Site, seed: int, models: Models) -> dict[str, float]:
    made = build_scene(photograph_site(site, np.random.default_rng(seed)), models, "standard").voxels
    true = replace(site.street.voxels(site.origin_m + made.origin_m), origin_m=made.origin_m)
    coarse, true_coarse, evidence = (_coarse(grid, COARSE_RANGE_M) for grid in (made, true, made[made.seen]))
    fine, true_fine = (
        _voxels(grid[_within(grid, FINE_RANGE_M) & (grid.labels > Label.TERRAIN) & (grid.spans == 1)])
        for grid in (made, true)
    )
    present = true_coarse.labels.unique()
    class_ious = [
        iou(coarse[coarse.labels == label], true_coarse[true_coarse.labels == label]) for label in present
    ]
    return {
        "Coarse VAE IoU": _round_trip(models.completer.coarse_vae, true_coarse),
        "Fine VAE IoU": _round_trip(models.completer.fine_vae, _voxels(true[_within(true, FINE_RANGE_M)])),
        "Coarse IoU": iou(coarse, true_coarse),
        "Evidence IoU": iou(evidence, true_coarse),
        "Class mIoU": float(np.mean(class_ious)),
        "Fine IoU": iou(fine, true_fine),
        "Chamfer (voxels)": chamfer(coarse.grid.coordinates.float(), true_coarse.grid.coordinates.float()),
    }


def _within(grid: VoxelGrid, range_m: float) -> Tensor:
    return grid.centers_m[:, :2].norm(dim=1) < range_m


def _voxels(grid: VoxelGrid) -> Voxels:
    return Voxels(SparseGrid(grid.indices.long()), grid.labels.long())


def _coarse(grid: VoxelGrid, range_m: float) -> Voxels:
    return _voxels(grid[_within(grid, range_m)]).coarsened()


def _round_trip(vae: VoxelVae, voxels: Voxels) -> float:
    voxels = moved(voxels, next(vae.parameters()).device)
    return iou(vae.decode(vae.encode(voxels)[0], voxels.latent_grid), voxels)
