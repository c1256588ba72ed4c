"""Lifting pixels into the sparse, labelled 0.1 m grid."""

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.capture import Capture
from scube.core.evidence import Evidence
from scube.core.labels import Label
from scube.core.tiles import place_grid
from scube.core.voxels import FINE_VOXEL_M, GRID_SHAPE, VoxelGrid, grid_contains


def lift(capture: Capture, evidence: Evidence, origin_m: Float[Tensor, "3"] | None = None) -> VoxelGrid:
    """The voxels that pixels fall in, each with its pixels' mean colour and commonest class."""
    device = evidence[0].depth_m.device
    origin_m = (place_grid([view.camera for view in capture.views]) if origin_m is None else origin_m).to(
        device
    )
    pixels = []
    for view, maps in zip(capture.views, evidence, strict=True):
        points = view.camera.to(device).unproject(maps.depth_m)
        kept = (
            (maps.owned & (maps.labels != Label.SKY) & grid_contains(origin_m, points))
            .flatten()
            .nonzero()[:, 0]
        )
        columns = (points, view.image.to(device), maps.labels)
        pixels.append([column.flatten(0, 1).index_select(0, kept) for column in columns])
    points, colors, labels = map(torch.cat, zip(*pixels, strict=True))

    shape = torch.tensor(GRID_SHAPE, dtype=torch.int32, device=device)
    x, y, z = ((points - origin_m) / FINE_VOXEL_M).int().minimum(shape - 1).T
    keys, voxel_of_pixel, counts = ((x * shape[1] + y) * shape[2] + z).unique(
        return_inverse=True, return_counts=True
    )
    color_sums = torch.stack([voxel_of_pixel.bincount(channel.float()) for channel in colors.T], dim=-1)
    votes = (voxel_of_pixel * len(Label) + labels).bincount(minlength=len(keys) * len(Label))
    return VoxelGrid(
        origin_m=origin_m,
        indices=torch.stack(
            [keys // (shape[1] * shape[2]), keys // shape[2] % shape[1], keys % shape[2]], -1
        ).short(),
        spans=torch.ones_like(keys, dtype=torch.uint8),
        labels=votes.view(-1, len(Label)).argmax(-1).byte(),
        colors=(color_sums / counts[:, None]).round().byte(),
        seen=torch.ones_like(keys, dtype=torch.bool),
    )
