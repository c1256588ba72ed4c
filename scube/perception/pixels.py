"""From cells to pixels, with depth edges that follow the photo's own.

On smooth surfaces a pixel interpolates its cells. At an edge that would hang it in the air between near
and far, so there it joins the one nearby cell that is most like it.
"""

import torch
from jaxtyping import Bool, Float, Int64
from torch import Tensor

from scube.core.evidence import ViewEvidence
from scube.core.labels import GROUND, Label
from scube.nn.images import blur, dilate, fill, resize
from scube.perception.cells import Cells

EDGE_BEND = 0.03  # Inverse depth is linear on any plane. Bending by this share marks an edge.
SEARCH_CELLS = 2
# In log depth, across a cell. Cutting gentle ramps parts one tree from the next, but tears signs and cars.
RAMP_JUMP, FOLIAGE_RAMP_JUMP = 0.35, 0.15
# Doubts go to the near side: a thing a little too wide is a smaller error than a piece of it far away.
NEAR_FROM = 0.4
# What makes a cell a poor choice, against a cost of 1 for being one cell away.
COLOR_COST = 60.0  # Per squared sRGB difference.
SLOPE_COST = 2.5  # For a cell that is itself on the way from near to far.
SKY_COST = 4.0
FAR_COST = 4.0  # Per unit of log depth, where that is a guess.


def to_pixels(
    cells: Cells,
    image: Float[Tensor, "height width 3"],
    sky: Float[Tensor, "height width"],
    owned: Bool[Tensor, "height width"],
) -> ViewEvidence:
    size = image.shape[:2]
    # Under the sky the decoder's depth means nothing, so twigs that the matte finds take their tree's.
    inverse_depth = fill(1 / cells.depth_m, (cells.solid * 4 - 0.5).clamp(1e-4, 1))
    inverse_depth = _without_ramps(inverse_depth, cells)
    surfaces = cells.classes[..., Label.SKY + 1 :]
    labels = (resize(surfaces, *size).max(-1).indices + Label.SKY + 1).byte()
    depth_m = 1 / resize(inverse_depth, *size)

    on_edge = resize(_edges(inverse_depth).float(), *size) > 0.5
    chosen = _likest_cells(cells, inverse_depth, image, on_edge.nonzero())
    depth_m[on_edge] = 1 / inverse_depth.flatten()[chosen]
    labels[on_edge] = (surfaces.flatten(0, 1).argmax(-1) + Label.SKY + 1).byte()[chosen]
    labels[sky > 0.5] = Label.SKY
    return ViewEvidence(depth_m, resize(cells.depth_spread, *size), labels, sky, owned, cells.vehicles)


def _without_ramps(inverse_depth: Float[Tensor, "row column"], cells: Cells) -> Float[Tensor, "row column"]:
    """Move each cell of a guessed ramp between two surfaces to the closer of them."""
    ground, level = cells.classes[..., GROUND].sum(-1) > 0.5, inverse_depth.log()
    # The ground runs on behind what stands on it, so it is neither end of a ramp.
    nearest, farthest = (sign * dilate((sign * level).masked_fill(ground, -torch.inf), 1) for sign in (1, -1))
    jumps = torch.where(cells.classes[..., Label.VEGETATION] > 0.5, FOLIAGE_RAMP_JUMP, RAMP_JUMP)
    on_ramp = cells.guessed & ~ground & (nearest - farthest > jumps)
    return nearest.where(level > farthest.lerp(nearest, NEAR_FROM), farthest).where(on_ramp, level).exp()


def _edges(inverse_depth: Float[Tensor, "row column"]) -> Bool[Tensor, "row column"]:
    bend = (blur(inverse_depth, 1) / inverse_depth - 1).abs()
    bend[[0, -1]] = bend[:, [0, -1]] = 0  # The window is lopsided there.
    return dilate(bend, 1) > EDGE_BEND


def _likest_cells(
    cells: Cells,
    inverse_depth: Float[Tensor, "row column"],
    image: Float[Tensor, "height width 3"],
    pixels: Int64[Tensor, "pixel 2"],
) -> Int64[Tensor, " pixel"]:
    """The flat index of the cell that each pixel, given as (row, column), joins."""
    rows, columns = inverse_depth.shape
    log_depth = -inverse_depth.log()
    # On a slope between two surfaces, a cell is far from both the nearest and the farthest around it.
    adrift = torch.minimum(dilate(log_depth, 1) - log_depth, dilate(-log_depth, 1) + log_depth)
    unfitness = SLOPE_COST * (adrift / 0.15).clamp(max=1) + SKY_COST * (1 - cells.solid)

    steps = torch.arange(-SEARCH_CELLS, SEARCH_CELLS + 1, device=image.device)
    position = (pixels + 0.5) * (image.new_tensor([rows, columns]) / image.new_tensor(image.shape[:2]))
    near_rows = (position[:, :1].long() + steps).clamp(0, rows - 1)
    near_columns = (position[:, 1:].long() + steps).clamp(0, columns - 1)
    candidates = (near_rows[:, :, None] * columns + near_columns[:, None]).flatten(1)
    down, across = near_rows + 0.5 - position[:, :1], near_columns + 0.5 - position[:, 1:]

    cost = (down.square()[:, :, None] + across.square()[:, None]).flatten(1) + unfitness.take(candidates)
    own = candidates[:, candidates.shape[1] // 2, None]
    cost += FAR_COST * cells.guessed.take(own) * log_depth.take(candidates)
    for cell_channel, channel in zip(
        resize(image, rows, columns).unbind(-1), image[tuple(pixels.T)].T, strict=True
    ):
        cost += COLOR_COST * (cell_channel.contiguous().take(candidates) - channel[:, None]).square()
    return candidates.gather(1, cost.min(1, keepdim=True).indices)[:, 0]
