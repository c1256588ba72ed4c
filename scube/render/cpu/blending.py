"""Blends the splats of each tile from near to far, and takes the gradient of that.

Pixels are held in blocks of 4x4, one record each. A loop over a block's 16 lanes has a fixed length,
fixed offsets and no branches, so the compiler turns it into a few SIMD instructions.
"""

import numpy as np

from scube.render.conventions import MAX_ALPHA, MIN_ALPHA, MIN_TRANSMITTANCE
from scube.render.cpu.kernels import Real, Record, inlined, kernel
from scube.render.cpu.projection import HALF, ONE, SPLAT_FIELDS
from scube.render.cpu.tiles import INDEX_MASK, TILE_PX, Tiles, cells_touched

BLOCK_PX = 4
LANES = BLOCK_PX**2
BLOCKS_ACROSS = TILE_PX // BLOCK_PX
CHANNELS = ("red", "green", "blue", "depth", "alpha")
# Going forward the channels gather the image. Going backward they hold the loss's gradient by the image,
# and `behind` is the part of the loss that splats not yet visited account for.
BLOCK = np.dtype(
    [(name, np.float32, LANES) for name in (*CHANNELS, "x", "y", "transmittance", "behind")], align=True
)
# The gradient by one splat, kept apart by lane until all its blocks are done.
SPLAT_LANES = np.dtype([(name, np.float32, LANES) for name in SPLAT_FIELDS], align=True)
# Splats are fetched this many at a time, so that their cache misses overlap. Between batches, a tile
# that has become opaque stops.
BATCH = 128

ZERO = np.float32(0)


@inlined
def _exp_negative(power: Real) -> Real:
    """exp(-power) to within 1e-5 while it exceeds MIN_ALPHA: a short series, squared four times."""
    t = (power if power < np.float32(8) else np.float32(8)) * np.float32(-1 / 16)
    root = ONE + t * (ONE + t * (HALF + t * (np.float32(1 / 6) + t * np.float32(1 / 24))))
    for _ in range(4):
        root *= root
    return root


@inlined
def _absorb(splat: Record, block: Record, lane: int) -> tuple[Real, Real]:
    """Dim one pixel by a splat. Returns the splat's alpha there, and the light that reached it."""
    dx, dy = block.x[lane] - splat.x, block.y[lane] - splat.y
    power = dx * (HALF * splat.xx * dx + splat.xy * dy) + HALF * splat.yy * dy * dy
    alpha = splat.opacity * _exp_negative(power)
    alpha = alpha if alpha < np.float32(MAX_ALPHA) else np.float32(MAX_ALPHA)
    alpha = alpha if alpha >= np.float32(MIN_ALPHA) else ZERO
    light = block.transmittance[lane]
    light = light if light * (ONE - alpha) > np.float32(MIN_TRANSMITTANCE) else ZERO
    block.transmittance[lane] = light * (ONE - alpha)
    return alpha, light


@inlined
def _blend_block(splat: Record, block: Record) -> None:
    for lane in range(LANES):
        alpha, light = _absorb(splat, block, lane)
        weight = alpha * light
        block.red[lane] += weight * splat.red
        block.green[lane] += weight * splat.green
        block.blue[lane] += weight * splat.blue
        block.depth[lane] += weight * splat.depth
        block.alpha[lane] += weight


@inlined
def _differentiate_block(splat: Record, block: Record, gradient: Record) -> None:
    for lane in range(LANES):
        alpha, light = _absorb(splat, block, lane)
        weight = alpha * light
        by_weight = block.red[lane] * splat.red + block.green[lane] * splat.green
        by_weight += block.blue[lane] * splat.blue + block.depth[lane] * splat.depth + block.alpha[lane]
        block.behind[lane] -= weight * by_weight
        # More alpha shows more of this splat and less of everything behind it.
        by_alpha = light * by_weight - block.behind[lane] / (ONE - alpha)
        by_log_alpha = alpha * by_alpha if (light > ZERO) & (alpha < np.float32(MAX_ALPHA)) else ZERO
        dx, dy = block.x[lane] - splat.x, block.y[lane] - splat.y
        gradient.red[lane] += weight * block.red[lane]
        gradient.green[lane] += weight * block.green[lane]
        gradient.blue[lane] += weight * block.blue[lane]
        gradient.depth[lane] += weight * block.depth[lane]
        gradient.opacity[lane] += by_log_alpha / splat.opacity
        gradient.x[lane] += by_log_alpha * (splat.xx * dx + splat.xy * dy)
        gradient.y[lane] += by_log_alpha * (splat.xy * dx + splat.yy * dy)
        gradient.xx[lane] -= by_log_alpha * HALF * dx * dx
        gradient.xy[lane] -= by_log_alpha * dx * dy
        gradient.yy[lane] -= by_log_alpha * HALF * dy * dy


@inlined
def _drain_lanes(lanes: np.ndarray, totals: np.ndarray) -> None:
    """Sum each field's lanes, and clear them for the next splat."""
    for field in range(len(SPLAT_FIELDS)):
        total = ZERO
        for lane in range(LANES):
            total += lanes[field * LANES + lane]
        totals[field] = total
    lanes[:] = ZERO


@inlined
def _is_opaque(blocks: np.ndarray) -> bool:
    for index in range(len(blocks)):
        light = ZERO
        for lane in range(LANES):
            light += blocks[index].transmittance[lane]
        if light > ZERO:
            return False
    return True


@kernel
def _draw_tile(
    splats: np.ndarray,
    boxes: np.ndarray,
    tiles: Tiles,
    tile: int,
    blocks: np.ndarray,
    gradients: np.ndarray | None,
) -> None:
    """Pass a tile's splats over its blocks: to blend them or, given `gradients`, to fill those in."""
    tile_top, tile_left = tile // tiles.columns * BLOCKS_ACROSS, tile % tiles.columns * BLOCKS_ACROSS
    batch_splats, batch_boxes = np.empty(BATCH, splats.dtype), np.empty(BATCH, boxes.dtype)
    gradient = np.zeros(1, SPLAT_LANES)
    lanes = gradient.view(np.float32)
    stop = tiles.starts[tile + 1]
    for start in range(tiles.starts[tile], stop, BATCH):
        count = min(BATCH, stop - start)
        for i in range(count):
            index = tiles.entries[start + i] & INDEX_MASK
            batch_splats[i], batch_boxes[i] = splats[index], boxes[index]
        for i in range(count):
            left, top, right, bottom = cells_touched(batch_boxes[i], BLOCK_PX)
            for row in range(max(top - tile_top, 0), min(bottom - tile_top, BLOCKS_ACROSS)):
                for column in range(max(left - tile_left, 0), min(right - tile_left, BLOCKS_ACROSS)):
                    block = blocks[row * BLOCKS_ACROSS + column]
                    if gradients is None:
                        _blend_block(batch_splats[i], block)
                    else:
                        _differentiate_block(batch_splats[i], block, gradient[0])
            if gradients is not None:
                _drain_lanes(lanes, gradients[start + i])
        if _is_opaque(blocks):
            return


@inlined
def _pixel_of(tiles: Tiles, tile: int, block: int, lane: int) -> tuple[int, int]:
    y = tile // tiles.columns * TILE_PX + block // BLOCKS_ACROSS * BLOCK_PX + lane // BLOCK_PX
    x = tile % tiles.columns * TILE_PX + block % BLOCKS_ACROSS * BLOCK_PX + lane % BLOCK_PX
    return y, x


@kernel
def _blank_blocks(tiles: Tiles, tile: int) -> np.ndarray:
    blocks = np.zeros(BLOCKS_ACROSS**2, BLOCK)
    for index in range(len(blocks)):
        block = blocks[index]
        for lane in range(LANES):
            y, x = _pixel_of(tiles, tile, index, lane)
            block.x[lane], block.y[lane], block.transmittance[lane] = x + 0.5, y + 0.5, ONE
    return blocks


@kernel
def blend_row(splats: np.ndarray, boxes: np.ndarray, tiles: Tiles, row: int, image: np.ndarray) -> None:
    """Draw one row of tiles into an image of `CHANNELS` planes, padded to whole tiles."""
    for tile in range(row * tiles.columns, (row + 1) * tiles.columns):
        blocks = _blank_blocks(tiles, tile)
        _draw_tile(splats, boxes, tiles, tile, blocks, None)
        for index in range(len(blocks)):
            block = blocks[index]
            for lane in range(LANES):
                y, x = _pixel_of(tiles, tile, index, lane)
                image[0, y, x], image[1, y, x] = block.red[lane], block.green[lane]
                image[2, y, x], image[3, y, x] = block.blue[lane], block.depth[lane]
                image[4, y, x] = block.alpha[lane]


@kernel
def differentiate_row(
    splats: np.ndarray,
    boxes: np.ndarray,
    tiles: Tiles,
    row: int,
    image: np.ndarray,
    by_image: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Turn the gradient by the image into one by each of the row's entries, in the fields of a splat."""
    for tile in range(row * tiles.columns, (row + 1) * tiles.columns):
        blocks = _blank_blocks(tiles, tile)
        for index in range(len(blocks)):
            block = blocks[index]
            for lane in range(LANES):
                y, x = _pixel_of(tiles, tile, index, lane)
                block.red[lane], block.green[lane] = by_image[0, y, x], by_image[1, y, x]
                block.blue[lane], block.depth[lane] = by_image[2, y, x], by_image[3, y, x]
                block.alpha[lane] = by_image[4, y, x]
                for channel in range(len(image)):
                    block.behind[lane] += by_image[channel, y, x] * image[channel, y, x]
        _draw_tile(splats, boxes, tiles, tile, blocks, gradients)
