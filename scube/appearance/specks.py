"""Specks: scraps of a depth edge or a wire, right in their photo but adrift when seen from the air.

They join the midground, which fades out as the camera rises.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import coo_array, csgraph

from scube.core.gaussians import Gaussians
from scube.core.labels import is_ground
from scube.core.voxels import COARSE_VOXEL_M
from scube.nn.sparse import SparseGrid

LEAST_SHARE = 4e-4  # Of a photo's pixels: a person at 50 m. Anything smaller that touches nothing is a speck.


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
    return replace(gaussians, midground=gaussians.midground.masked_scatter(standing, small))
