"""Small random choices that the builders share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

Color = tuple[float, float, float]  # sRGB, from 0 to 1.
Option = TypeVar("Option")


def pick(rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def pick_weighted(rng: Generator, weights: Mapping[Option, float]) -> Option:
    limits = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(limits, rng.uniform(0, limits[-1]))]


def shade_of(rng: Generator, *palette: Color) -> Color:
    """One of these colours, a little changed in brightness and hue."""
    varied = np.array(pick(rng, palette)) * rng.uniform(0.85, 1.12) * rng.normal(1, 0.02, 3)
    red, green, blue = varied.clip(0, 0.95)
    return red, green, blue


def spaced(rng: Generator, start_m: float, end_m: float, gap_m: tuple[float, float]) -> Iterator[float]:
    """Positions between two ends, with gaps drawn from a range."""
    position_m = start_m + rng.uniform(0, rng.uniform(*gap_m))
    while position_m < end_m:
        yield position_m
        position_m += rng.uniform(*gap_m)
