"""Painters of the square tiles that cover every surface. Row 0 of a tile is its bottom."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from scube.training.streets.chance import pick, shade_of

TILE_PX = 256
UP, ACROSS = (np.mgrid[:TILE_PX, :TILE_PX].astype(np.float32) + 0.5) / TILE_PX
LETTERS = list("AABCDEEFGHIKLMNOOPRSSTUVY2358 ")

Layer = Float[np.ndarray, "tile tile"]


@dataclass(frozen=True, eq=False)
class Tile:
    """What a pattern does to a material."""

    tone: Float[np.ndarray, "tile tile *rgb"]  # Multiplies the colour.
    solid: Layer | float = 1.0  # 0 where the surface is cut away.
    shine: Layer | float = 1.0  # Multiplies the gloss and the glow.


def noise(rng: Generator, roughness: float = 1.0, stretch: float = 1.0) -> Layer:
    """Seamless noise of unit variance. The rougher, the more of it is in large blotches."""
    frequency = np.hypot(np.fft.fftfreq(TILE_PX)[:, None] * stretch, np.fft.rfftfreq(TILE_PX))
    frequency[0, 0] = np.inf
    phase = np.exp(2j * np.pi * rng.random(frequency.shape, np.float32))
    field = np.fft.irfft2(phase / frequency**roughness)
    return (field / field.std()).astype(np.float32)


def _blank() -> Layer:
    return np.zeros((TILE_PX, TILE_PX), np.float32)


def _courses(rng: Generator, rows: int, columns: int, joint: float, spread: float) -> Layer:
    """Staggered blocks whose tones differ by `spread`, with joints of the tone `joint`."""
    row, in_row = np.divmod(UP * rows, 1)
    column, in_column = np.divmod((ACROSS * columns + row % 2 / 2) % columns, 1)
    blocks = rng.normal(1, spread, (rows, columns))[row.astype(int), column.astype(int)]
    is_joint = (in_row < 1.5 * rows / TILE_PX) | (in_column < 1.5 * columns / TILE_PX)
    return np.where(is_joint, joint, blocks) + 0.035 * noise(rng, 0.7)


def plain(rng: Generator) -> Tile:
    return Tile(1 + 0.015 * noise(rng, 1.2))


def clouds(rng: Generator) -> Tile:
    return Tile(1 + 0.3 * noise(rng, 1.55))


def asphalt(rng: Generator) -> Tile:
    cracks = (abs(noise(rng, 2)) < 0.02) & (noise(rng, 2) > rng.uniform(0.2, 2))
    return Tile(1 + 0.065 * noise(rng, 0.35) + 0.035 * noise(rng, 1.2, 0.08) - 0.35 * cracks)


def road_paint(rng: Generator) -> Tile:
    return Tile(1 - 0.2 * (noise(rng, 0.8) - rng.uniform(0, 1)).clip(0, 2))


def paving(rng: Generator) -> Tile:
    rows, columns = pick(rng, [(2, 2), (2, 1), (6, 6), (8, 6), (20, 14)])
    return Tile(_courses(rng, rows, columns, joint=0.72, spread=0.04))


def grass(rng: Generator) -> Tile:
    dryness = noise(rng, 1.2)[..., None] * (0.09, 0.04, 0.05)
    return Tile(1 + 0.17 * noise(rng, 0.55)[..., None] + dryness)


def plaster(rng: Generator) -> Tile:
    return Tile(1 + 0.02 * noise(rng, 0.8) + rng.uniform(0.01, 0.04) * noise(rng, 1.2, 8))


def brick(rng: Generator) -> Tile:
    return Tile(_courses(rng, 32, 10, joint=rng.uniform(0.8, 1.35), spread=rng.uniform(0.06, 0.14)))


def stone(rng: Generator) -> Tile:
    return Tile(_courses(rng, pick(rng, [4, 8, 10]), 4, joint=0.75, spread=0.05))


def siding(rng: Generator) -> Tile:
    return Tile(1.02 - 0.3 * (UP * 16 % 1) ** 5 + 0.015 * noise(rng, 1.2))


def planks(rng: Generator) -> Tile:
    boards = rng.normal(1, rng.uniform(0.01, 0.09), 16)[(ACROSS * 16).astype(int)]
    return Tile(boards - 0.3 * (ACROSS * 16 % 1) ** 5 + 0.03 * noise(rng, 1, 10))


def shingles(rng: Generator) -> Tile:
    return Tile(_courses(rng, 14, 12, joint=0.65, spread=0.08))


def bark(rng: Generator) -> Tile:
    return Tile(1 + 0.2 * noise(rng, 0.9, 5))


def railing(rng: Generator) -> Tile:
    bars = (pick(rng, [0.15, 0.2, 0.55]) > ACROSS * 12 % 1) & (UP < 0.97)
    return Tile(plain(rng).tone, solid=bars | (abs(UP - 0.15) < 0.025) | (abs(UP - 0.85) < 0.025))


def chain_link(rng: Generator) -> Tile:
    wires = ((ACROSS + UP) * 20 % 1 < 0.1) | ((ACROSS - UP) * 20 % 1 < 0.1)
    return Tile(plain(rng).tone, solid=wires | (UP > 0.975))


def thicket(rng: Generator) -> Tile:
    return Tile(0.9 + 0.27 * noise(rng, 0.75))


def leaves(rng: Generator) -> Tile:
    """A ragged spray of leaves."""
    tone = _blank()
    length_px = int(rng.integers(6, 10))
    sprigs = rng.uniform(-1, 1, (22, 2))
    sprigs *= 95 * rng.random((22, 1)) ** 0.4 / np.linalg.norm(sprigs, axis=1, keepdims=True)
    for x, y in (TILE_PX / 2 + sprigs.repeat(15, axis=0) + rng.normal(0, 12, (330, 2))).astype(int):
        axes = (length_px, length_px // 2)
        cv2.ellipse(tone, (x, y), axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.6, 1.4), cv2.FILLED)
    return Tile(np.where(tone > 0, tone, 1), solid=tone > 0)


def needles(rng: Generator) -> Tile:
    """A conifer's bough or a palm's frond, rooted at the bottom."""
    tone = _blank()
    for up in rng.uniform(0, 0.88, 170):
        reach = rng.uniform(-0.55, 0.55) * np.sin(np.pi * (0.2 + 0.8 * up))
        root, tip = (np.array([(0.5, up), (0.5 + reach, up + 0.12)]) * TILE_PX).astype(int)
        cv2.line(tone, root, tip, rng.uniform(0.6, 1.4), 3)
    return Tile(np.where(tone > 0, tone, 1), solid=tone > 0)


def twigs(rng: Generator) -> Tile:
    solid = _blank()
    shoots = [(np.array([TILE_PX / 2, 0]), 0.0)]
    for length_px, width_px in [(62, 3), (55, 2), (48, 1), (40, 1), (32, 1), (24, 1)]:
        forks = []
        for root, angle in shoots:
            tip = root + length_px * rng.uniform(0.6, 1.1) * np.array([np.sin(angle), np.cos(angle)])
            cv2.line(solid, root.astype(int), tip.astype(int), 1, width_px)
            forks += [(tip, angle + side * rng.uniform(0.1, 0.65)) for side in (-1, 1)]
        shoots = forks
    return Tile(plain(rng).tone, solid=solid)


def _glazing(rng: Generator, behind: np.ndarray, columns: int, frame: float) -> Tile:
    """Panes in a frame, which alone keeps the material's colour."""
    glass = (abs(ACROSS - 0.5) < 0.5 - frame) & (abs(UP - 0.5) < 0.5 - frame)
    glass &= abs(ACROSS * columns % 1 - 0.5) < 0.5 - columns * frame / 3
    glass &= abs(UP - pick(rng, [0.5, 0.72, 0.72, 1])) > frame / 3
    reveal = np.where((UP > 0.88) | (frame + 0.04 > ACROSS), 0.5, 1)
    return Tile(np.where(glass[..., None], behind * reveal[..., None], 1), shine=glass * reveal)


def window(rng: Generator) -> Tile:
    curtains = (abs(ACROSS - 0.5) > rng.uniform(0.2, 0.6)) * (0.3 + 0.06 * np.sin(ACROSS * 110))
    blind = (rng.uniform(0.45, 1.3) < UP) * 0.42
    behind = 0.13 + 0.04 * noise(rng, 1.8) + np.maximum(curtains, blind)
    return _glazing(rng, behind[..., None], int(rng.integers(1, 4)), frame=0.06)


def shop_window(rng: Generator) -> Tile:
    behind = np.full((TILE_PX, TILE_PX, 3), 0.13, np.float32)
    for left, bottom, width, height in rng.integers((0, 0, 6, 6), (240, 150, 45, 60), (26, 4)):
        goods = rng.uniform(0.1, 0.55) * rng.uniform(0.8, 1.15, 3) * (1.1, 1, 0.85)
        behind[bottom : bottom + height, left : left + width] = goods
    return _glazing(rng, behind, 2, frame=0.025)


def curtain_wall(rng: Generator) -> Tile:
    panes = _courses(rng, 1, 4, joint=1, spread=0.15)
    glass = (rng.uniform(0.05, 0.3) < UP) & (ACROSS * 4 % 1 > 0.07)
    return Tile(np.where(glass, 0.45 * panes, 1), shine=glass)


def door(rng: Generator) -> Tile:
    inside = (abs(ACROSS - 0.5) < 0.43) & (UP < 0.96)
    panels = (abs(abs(ACROSS - 0.5) - 0.18) < 0.12) & (abs(UP * 2 % 1 - 0.5) < 0.33)
    glass = (abs(ACROSS - 0.5) < 0.3) & (abs(UP - 0.72) < rng.uniform(-0.1, 0.2))
    return Tile(np.select([glass, panels, inside], [0.2, 0.82, 1], 1.7), shine=glass)


def lettering(rng: Generator) -> Tile:
    """A line of made-up words, to be stretched over a wide board."""
    text = "".join(rng.choice(LETTERS, rng.integers(5, 10)))
    font = pick(rng, [cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX])
    (width, height), _ = cv2.getTextSize(text, font, 2, 5)
    ink = np.zeros((2 * height, width + 80), np.uint8)
    cv2.putText(ink, text, (40, height * 3 // 2), font, 2, 255, 5)
    letters = cv2.resize(ink, (TILE_PX, TILE_PX))[::-1] / 255
    return Tile(1 + pick(rng, [-0.85, 1.0]) * letters)


def road_sign(rng: Generator) -> Tile:
    across, up = abs(ACROSS - 0.5), abs(UP - 0.5)
    red, blue, white, yellow = (0.75, 0.1, 0.1), (0.1, 0.3, 0.7), (1, 1, 1), (1, 0.8, 0.1)
    radius, rim, face = pick(
        rng,
        [
            (np.hypot(across, up), red, white),
            (np.hypot(across, up), white, blue),
            (across + up, (0.1, 0.1, 0.1), yellow),
            (np.maximum(across * 1.3, up), white, pick(rng, [white, blue])),
            (np.maximum(across * 1.5 - UP * 0.75 + 0.5, UP - 0.4), red, white),
        ],
    )
    symbol = (across < 0.17) & (up < 0.17) & (noise(rng, 1.8) > 0)
    tone = np.where(radius[..., None] > 0.41, rim, shade_of(rng, face))
    return Tile(np.where(symbol[..., None], 1 - face[0], tone), solid=radius < 0.5)


def wheel(rng: Generator) -> Tile:
    radius, angle = np.hypot(ACROSS - 0.5, UP - 0.5), np.arctan2(ACROSS - 0.5, UP - 0.5)
    gaps = (np.sin(angle * rng.integers(5, 9)) > rng.uniform(-0.3, 0.7)) & (abs(radius - 0.2) < 0.09)
    return Tile(np.where(gaps | (radius > 0.33), 0.17, 1), solid=radius < 0.5)


def cloth(rng: Generator) -> Tile:
    return Tile(1 + 0.1 * noise(rng, 1.6))
