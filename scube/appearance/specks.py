"""Specks: scraps of a depth edge or a wire, and sky among leaves. They look right only from their photo.

They join the midground, which fades out as the camera rises.
"""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Bool, Float
from scipy.sparse import coo_array, csgraph
from torch import Tensor

from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.voxels import COARSE_VOXEL_M
from scube.nn.sparse import SparseGrid

LEAST_SHARE = 4e-4  # Of a photo's pixels: a person at 50 m. Anything smaller that touches nothing is a speck.
SKY_MARGIN = 0.08  # In sRGB blue, over that of the usual leaf.


def specks_to_midground(gaussians: Gaussians, photo_pixels: int) -> Gaussians:
    standing = gaussians.seen & ~gaussians.midground & ~is_ground(gaussians.labels)
    if not standing.any():
        return gaussians
    means_m = gaussians.means_m[standing]
    grid, rows = SparseGrid.around(((means_m - means_m.amin(0)) / COARSE_VOXEL_M).long())
    touching = grid.neighbours < len(grid)
    links = touching.nonzero()[:, 0].cpu().numpy(), grid.neighbours[touching].cpu().numpy()
    _, pieces = csgraph.connected_components(coo_array((np.ones(len(links[0]), bool), links)), directed=False)
    pieces = torch.from_numpy(pieces).to(rows.device)[rows]
    small = pieces.bincount()[pieces] < LEAST_SHARE * photo_pixels
    specks = small | _sky_among_leaves(gaussians.colors[standing], gaussians.labels[standing])
    return replace(gaussians, midground=gaussians.midground.masked_scatter(standing, specks))


def _sky_among_leaves(colors: Float[Tensor, "gaussian 3"], labels: Tensor) -> Bool[Tensor, " gaussian"]:
    """Leaves reflect little blue, and any sky has much of it."""
    foliage, (_, green, blue) = labels == Label.VEGETATION, colors.T
    usual = blue[foliage].median()
    return foliage & ((blue > 2 * usual + SKY_MARGIN) | (blue > green.maximum(usual + SKY_MARGIN)))
