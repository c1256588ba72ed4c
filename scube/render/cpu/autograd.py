"""Joins the Numba kernels into one differentiable torch function."""

from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.autograd.function import once_differentiable

from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.render.cpu.blending import CHANNELS, blend_row, differentiate_row
from scube.render.cpu.kernels import in_parallel
from scube.render.cpu.projection import (
    BOX,
    GEOMETRY_FIELDS,
    SPLAT,
    SPLAT_FIELDS,
    Lens,
    project,
    project_gaussian,
)
from scube.render.cpu.tiles import INDEX_MASK, TILE_PX, sort_into_tiles

CHUNK_GAUSSIANS = 65_536  # Enough work to hide a thread's hand-over, and enough chunks to balance them.


def rasterize_on_cpu(gaussians: Gaussians, camera: Camera) -> Float[Tensor, "height width 5"]:
    """Premultiplied red, green, blue and depth, then alpha, on the device that the Gaussians came from."""
    columns = gaussians.means_m, gaussians.scales_m, gaussians.rotations_wxyz, gaussians.opacities
    planes = _Rasterize.apply(camera, *(column.cpu().float() for column in (*columns, gaussians.colors)))
    return planes[:, : camera.height, : camera.width].permute(1, 2, 0).to(gaussians.means_m.device)


class _Rasterize(torch.autograd.Function):
    """From means, scales, rotations, opacities and colours to image planes, padded to whole tiles."""

    @staticmethod
    def forward(context: Any, camera: Camera, *columns: Tensor) -> Tensor:
        lens, count = Lens.of(camera), len(columns[0])
        splats, boxes = np.empty(count, SPLAT), np.zeros(count, BOX)
        arrays = [*(column.detach().contiguous().numpy() for column in columns), splats, boxes]
        chunks = [slice(start, start + CHUNK_GAUSSIANS) for start in range(0, count, CHUNK_GAUSSIANS)]
        in_parallel(lambda chunk: project(lens, *(array[chunks[chunk]] for array in arrays)), len(chunks))

        tiles = sort_into_tiles(splats, boxes, chunks, camera.width, camera.height)
        image = np.empty((len(CHANNELS), tiles.rows * TILE_PX, tiles.columns * TILE_PX), np.float32)
        in_parallel(lambda row: blend_row(splats, boxes, tiles, row, image), tiles.rows)

        planes = torch.from_numpy(image)
        context.save_for_backward(planes, *columns[:3])
        context.projected = lens, splats, boxes, tiles
        return planes

    @staticmethod
    @once_differentiable
    def backward(context: Any, by_planes: Tensor) -> tuple[Tensor | None, ...]:
        planes, *shapes = context.saved_tensors
        lens, splats, boxes, tiles = context.projected
        image, by_image = planes.detach().numpy(), by_planes.contiguous().numpy()
        # One gradient per entry, not per splat: threads never share one, and the sums are repeatable.
        by_entry = np.zeros((len(tiles.entries), len(SPLAT_FIELDS)), np.float32)
        in_parallel(
            lambda row: differentiate_row(splats, boxes, tiles, row, image, by_image, by_entry), tiles.rows
        )
        by_splat = torch.zeros(len(splats), len(SPLAT_FIELDS))
        by_splat.index_add_(0, torch.from_numpy(tiles.entries & INDEX_MASK), torch.from_numpy(by_entry))
        by_geometry, by_opacity, by_color = by_splat.split([len(GEOMETRY_FIELDS), 1, 3], dim=1)
        drawn = torch.from_numpy(np.flatnonzero(boxes["right"]))
        shapes_learn = any(shape.requires_grad for shape in shapes)
        by_shapes = _through_projection(lens, shapes, drawn, by_geometry) if shapes_learn else [None] * 3
        return None, *by_shapes, by_opacity[:, 0], by_color


def _through_projection(lens: Lens, shapes: list[Tensor], drawn: Tensor, by_geometry: Tensor) -> list[Tensor]:
    """Carry the gradient of the drawn splats back to their means, scales and rotations."""
    by_shapes = [torch.zeros_like(shape) for shape in shapes]
    for chunk in drawn.split(CHUNK_GAUSSIANS):
        with torch.enable_grad():
            leaves = [shape.detach()[chunk].T.contiguous().requires_grad_() for shape in shapes]
            geometry = project_gaussian(lens, *(leaf.unbind() for leaf in leaves))[: len(GEOMETRY_FIELDS)]
        by_leaves = torch.autograd.grad(geometry, leaves, by_geometry[chunk].T.contiguous().unbind())
        for by_shape, by_leaf in zip(by_shapes, by_leaves, strict=True):
            by_shape[chunk] = by_leaf.T
    return by_shapes
