"""Materials, and the mipmapped atlas of their patterns that the kernels read."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property

import cv2
import numba
import numpy as np
from jaxtyping import Bool, Float32, UInt8
from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets import patterns
from scube.training.streets.chance import Color
from scube.training.streets.patterns import TILE_PX, Tile

kernel = numba.njit(cache=True, fastmath={"contract", "reassoc", "arcp", "afn", "nsz"}, error_model="numpy")

VARIANTS = 6  # Tiles painted per pattern.
MIP_LEVELS = TILE_PX.bit_length()
TEXEL_ONE = 127  # Stored for 1.0, which leaves room for tones that brighten.

# The columns of `Material.row`.
COLOR, GLOW, GLOSS, TILE, LABEL, CUTOUT, CASTS_SHADOW = 0, 3, 6, 7, 8, 9, 10


class Pattern(Enum):
    """A tile's painter, and the metres that the tile spans where it repeats."""

    PLAIN = (patterns.plain, 2.0)
    CLOUDS = (patterns.clouds, 1.0)
    ASPHALT = (patterns.asphalt, 5.0)
    ROAD_PAINT = (patterns.road_paint, 3.0)
    PAVING = (patterns.paving, 3.0)
    GRASS = (patterns.grass, 5.0)
    PLASTER = (patterns.plaster, 6.0)
    BRICK = (patterns.brick, 2.4)
    STONE = (patterns.stone, 3.2)
    SIDING = (patterns.siding, 2.8)
    PLANKS = (patterns.planks, 2.4)
    SHINGLES = (patterns.shingles, 3.6)
    BARK = (patterns.bark, 1.5)
    RAILING = (patterns.railing, 1.5)
    CHAIN_LINK = (patterns.chain_link, 1.5)
    THICKET = (patterns.thicket, 4.0)
    LEAVES = (patterns.leaves, 1.0)
    NEEDLES = (patterns.needles, 1.0)
    TWIGS = (patterns.twigs, 1.0)
    WINDOW = (patterns.window, 1.0)
    SHOP_WINDOW = (patterns.shop_window, 1.0)
    CURTAIN_WALL = (patterns.curtain_wall, 3.6)
    DOOR = (patterns.door, 1.0)
    LETTERING = (patterns.lettering, 1.0)
    ROAD_SIGN = (patterns.road_sign, 1.0)
    WHEEL = (patterns.wheel, 1.0)
    CLOTH = (patterns.cloth, 1.0)

    def __init__(self, painter: Callable[[Generator], Tile], span_m: float) -> None:
        self.painter = painter
        self.span_m = span_m
        self.first_tile = len(type(self).__members__) * VARIANTS


CUTOUTS = {
    Pattern.RAILING,
    Pattern.CHAIN_LINK,
    Pattern.LEAVES,
    Pattern.NEEDLES,
    Pattern.TWIGS,
    Pattern.ROAD_SIGN,
    Pattern.WHEEL,
}
CLOUD_TILE = Pattern.CLOUDS.first_tile


@dataclass(frozen=True)
class Material:
    """How a surface looks, and its class."""

    label: Label
    color: Color
    pattern: Pattern = Pattern.PLAIN
    variant: int = 0
    gloss: float = 0.0  # The share of light mirrored when seen head-on.
    glow: Color = (0, 0, 0)  # Linear light given off after dark.
    casts_shadow: bool = True

    @cached_property
    def row(self) -> Float32[np.ndarray, " column"]:
        tile = self.pattern.first_tile + self.variant % VARIANTS
        flags = (self.pattern in CUTOUTS, self.casts_shadow)
        return np.array([*self.color, *self.glow, self.gloss, tile, self.label, *flags], np.float32)


def any_variant(rng: Generator) -> int:
    return int(rng.integers(VARIANTS))


@cache
def atlas() -> tuple[UInt8[np.ndarray, "tiles texel 4"], Bool[np.ndarray, "tiles tile tile"]]:
    """Every tile's tone and shine, one mip level after another, and where it is solid."""
    rng = np.random.default_rng(0)
    texels, solids = [], []
    for tile in (pattern.painter(rng) for pattern in Pattern for _ in range(VARIANTS)):
        image = np.empty((TILE_PX, TILE_PX, 4), np.float32)
        image[..., :3], image[..., 3] = np.atleast_3d(tile.tone), tile.shine
        levels = [(image * TEXEL_ONE).clip(0, 255).round().astype(np.uint8)]
        while len(levels) < MIP_LEVELS:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        texels.append(np.concatenate([level.reshape(-1, 4) for level in levels]))
        solids.append(np.broadcast_to(tile.solid, (TILE_PX, TILE_PX)) > 0)
    return np.stack(texels), np.stack(solids)


@kernel
def sample_tile(texels: np.ndarray, tile: int, u: float, v: float, footprint: float) -> tuple[float, ...]:
    """Tone (red, green, blue) and shine at a point, averaged over `footprint` tile widths."""
    size, start = TILE_PX, 0
    while footprint * size > 1.5 and size > 1:
        start += size * size
        size //= 2
    x, y = u * size - 0.5, v * size - 0.5
    left, bottom = math.floor(x), math.floor(y)
    red = green = blue = shine = 0.0
    for corner in range(4):
        column, row = left + corner % 2, bottom + corner // 2
        weight = (1 - abs(x - column)) * (1 - abs(y - row)) / TEXEL_ONE
        texel = start + (row & size - 1) * size + (column & size - 1)
        red += weight * texels[tile, texel, 0]
        green += weight * texels[tile, texel, 1]
        blue += weight * texels[tile, texel, 2]
        shine += weight * texels[tile, texel, 3]
    return red, green, blue, shine


@kernel
def is_solid(solids: np.ndarray, tile: int, u: float, v: float) -> bool:
    return solids[tile, math.floor(v * TILE_PX) & TILE_PX - 1, math.floor(u * TILE_PX) & TILE_PX - 1]
