"""Lists the splats that touch each square tile of the image, nearest first.

A counting sort groups the splats by tile. Each tile's short list then fits in the cache, where NumPy's
SIMD sort orders it by depth.
"""

from typing import NamedTuple

import numpy as np

from scube.render.cpu.kernels import Record, in_parallel, inlined, kernel

TILE_PX = 32  # A tile's pixels stay in the L1 cache, and few splats straddle two tiles.
INDEX_BITS = 32
INDEX_MASK = (1 << INDEX_BITS) - 1


class Tiles(NamedTuple):
    """Tile `row * columns + column` draws `entries[starts[tile] : starts[tile + 1]]`."""

    rows: int
    columns: int
    starts: np.ndarray
    entries: np.ndarray  # int64: the bits of a splat's depth above its index, so that they sort by depth.


def sort_into_tiles(
    splats: np.ndarray, boxes: np.ndarray, chunks: list[slice], width: int, height: int
) -> Tiles:
    """Sort projected splats, each chunk of them on its own thread."""
    rows, columns = -(-height // TILE_PX), -(-width // TILE_PX)
    counts = np.zeros((len(chunks), rows * columns), np.int64)
    in_parallel(lambda chunk: _count(boxes[chunks[chunk]], columns, counts[chunk]), len(chunks))

    starts = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors = starts[:-1] + counts.cumsum(axis=0) - counts
    entries = np.empty(starts[-1], np.int64)

    def scatter_chunk(chunk: int) -> None:
        part = chunks[chunk]
        _scatter(splats[part], boxes[part], part.start, columns, cursors[chunk], entries)

    def sort_row(row: int) -> None:
        for tile in range(row * columns, (row + 1) * columns):
            entries[starts[tile] : starts[tile + 1]].sort()

    in_parallel(scatter_chunk, len(chunks))
    in_parallel(sort_row, rows)
    return Tiles(rows, columns, starts, entries)


@inlined
def cells_touched(box: Record, cell_px: int) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a box, in square cells of this many pixels."""
    round_up = cell_px - 1
    return (
        box.left // cell_px,
        box.top // cell_px,
        (box.right + round_up) // cell_px,
        (box.bottom + round_up) // cell_px,
    )


@kernel
def _count(boxes: np.ndarray, columns: int, counts: np.ndarray) -> None:
    for i in range(len(boxes)):
        left, top, right, bottom = cells_touched(boxes[i], TILE_PX)
        for row in range(top, bottom):
            for column in range(left, right):
                counts[row * columns + column] += 1


@kernel
def _scatter(
    splats: np.ndarray, boxes: np.ndarray, first: int, columns: int, cursors: np.ndarray, entries: np.ndarray
) -> None:
    for i in range(len(boxes)):
        left, top, right, bottom = cells_touched(boxes[i], TILE_PX)
        for row in range(top, bottom):
            # The bits of positive floats sort as the floats do.
            depth_bits = np.int64(np.float32(splats[i].depth).view(np.int32))
            for tile in range(row * columns + left, row * columns + right):
                entries[cursors[tile]] = depth_bits << INDEX_BITS | (first + i)
                cursors[tile] += 1
