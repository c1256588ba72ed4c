"""Specks: scraps of a depth edge or a wire, sky among leaves, and slivers of far ground between trunks.

They look right only from their photo, so they join the midground, which fades out as the camera rises.
"""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Bool, Float, Int64
from scipy.sparse import coo_array, csgraph
from torch import Tensor

from scube.appearance.surfels import SIGMA_PIXELS
from scube.core.gaussians import Gaussians
from scube.core.labels import Label, is_ground
from scube.core.voxels import COARSE_VOXEL_M
from scube.nn.images import blur
from scube.nn.plan import Plan
from scube.nn.sparse import SparseGrid

# Of a photo's pixels: a person at 50 m, and a car there. Anything smaller that touches nothing is a speck.
LEAST_SLENDER_SHARE, LEAST_SHARE = 4e-4, 3e-3
SLENDER = (Label.POLE, Label.PERSON)
# Ground surfels longer than this are slivers if, so many columns around, less than this share was seen.
SLIVER_M, SLIVER_COLUMNS, LEAST_COVER = 0.12, 4, 0.35
ISLAND_COVER = 0.12
SKY_MARGIN = 0.08  # In sRGB blue, over that of the usual leaf.


def specks_to_midground(gaussians: Gaussians, photo_pixels: int, plan: Plan) -> Gaussians:
    near, midground = gaussians.seen & ~gaussians.midground, gaussians.midground.clone()
    ground, standing = near & is_ground(gaussians.labels), near & ~is_ground(gaussians.labels)
    midground[ground] = _slivers(gaussians.means_m[ground], gaussians.scales_m[ground], plan)
    if standing.any():
        slender = torch.isin(gaussians.labels[standing], gaussians.labels.new_tensor(SLENDER))
        least = photo_pixels * torch.where(slender, LEAST_SLENDER_SHARE, LEAST_SHARE)
        small = _piece_sizes(gaussians.means_m[standing]) < least
        midground[standing] = small | sky_among_leaves(gaussians.colors[standing], gaussians.labels[standing])
    return replace(gaussians, midground=midground)


def _piece_sizes(means_m: Float[Tensor, "gaussian 3"]) -> Int64[Tensor, " gaussian"]:
    """How many Gaussians each one is joined to, through coarse voxels that touch."""
    grid, rows = SparseGrid.around(((means_m - means_m.amin(0)) / COARSE_VOXEL_M).long())
    touching = grid.neighbours < len(grid)
    links = touching.nonzero()[:, 0].cpu().numpy(), grid.neighbours[touching].cpu().numpy()
    _, pieces = csgraph.connected_components(coo_array((np.ones(len(links[0]), bool), links)), directed=False)
    pieces = torch.from_numpy(pieces).to(rows.device)[rows]
    return pieces.bincount()[pieces]


def _slivers(
    means_m: Float[Tensor, "gaussian 3"], scales_m: Float[Tensor, "gaussian 3"], plan: Plan
) -> Bool[Tensor, " gaussian"]:
    """Long surfels where little of the ground around was seen, and any where next to none was."""
    areas = scales_m[:, :2].prod(1, keepdim=True) / (SIGMA_PIXELS * COARSE_VOXEL_M) ** 2
    cover = plan.read(blur(plan.sums(means_m, areas), SLIVER_COLUMNS), means_m)[:, 0]
    return cover < torch.where(scales_m[:, 0] > SLIVER_M, LEAST_COVER, ISLAND_COVER)


def sky_among_leaves(colors: Float[Tensor, "gaussian 3"], labels: Tensor) -> Bool[Tensor, " gaussian"]:
    """Leaves reflect little blue, and any sky has much of it. Bare trees often pass for poles."""
    foliage, (red, green, blue) = labels == Label.VEGETATION, colors.T
    usual = blue[foliage].median()
    among_leaves = foliage & ((blue > 2 * usual + SKY_MARGIN) | (blue > green.maximum(usual + SKY_MARGIN)))
    return among_leaves | (labels == Label.POLE) & (blue > red + 2 * SKY_MARGIN)
