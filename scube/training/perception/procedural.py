"""Photos of procedural streets: the only truth for roofs, tree tops, thin things and the sky's outline."""

import itertools
import math
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch

from scube.core.capture import View
from scube.training.perception.crops import CROP_SIZE
from scube.training.perception.photos import Photo, Source, leniency_matrix
from scube.training.streets import Street, make_street
from scube.training.streets.setting import choose_setting

PHOTOS_PER_STREET = 5
FOVS_DEG = (40, 58, 88)  # The least, the likeliest and the most.
WHOLE_SHARE, WHOLE_WIDENING = 0.44, 1.12
WHOLE_SIZES = ((560, 308), (490, 364), (546, 322), (364, 490), (518, 336))
CENTRE_SHIFT = 0.12  # Standard deviation, in picture heights: rigs crop their pictures off centre.
UNEVEN_SHARE = 0.8


def street_sources(streets: int) -> list[Source]:
    return [
        Source(f"street{seed}-{shot}", CROP_SIZE, partial(_photograph, seed, shot, CROP_SIZE))
        for seed in range(streets)
        for shot in range(PHOTOS_PER_STREET)
    ]


def whole_street_sources(streets: int) -> list[Source]:
    """More photos of some of the streets, in the sizes that users' photos have in the encoder."""
    shots = [
        (seed, PHOTOS_PER_STREET + extra)
        for seed in range(math.ceil(WHOLE_SHARE * streets))
        for extra in (0, 1)
    ]
    return [
        Source(f"street{seed}-{shot}", size, partial(_photograph, seed, shot, size))
        for (seed, shot), size in zip(shots, itertools.cycle(WHOLE_SIZES))
    ]


@lru_cache(maxsize=1)
def _street(seed: int) -> Street:
    rng = np.random.default_rng([seed, 1])
    return make_street(seed, replace(choose_setting(rng), is_uneven=rng.random() < UNEVEN_SHARE))


def _photograph(seed: int, shot: int, size: tuple[int, int]) -> Photo:
    street, rng = _street(seed), np.random.default_rng([seed, shot])
    fov_deg = rng.triangular(*FOVS_DEG) * (
        1 if size == CROP_SIZE else WHOLE_WIDENING * min(1, size[0] / size[1])
    )
    camera = street.random_camera(rng, *size, fov_deg)
    camera = replace(camera, cy=camera.cy + rng.normal(0.04, CENTRE_SHIFT) * camera.height)
    photograph = street.photograph(camera)
    x, y, z = camera.position.tolist()
    ground = -camera.rotation[2] / (z - float(street.ground_height_m(x, y)))
    valid = torch.ones_like(photograph.labels, dtype=torch.bool)
    depth_m = photograph.depth_m.nan_to_num(posinf=0)
    view = View(f"street {seed}", camera, photograph.image, valid, measured_depth_m=depth_m)
    return Photo(view, ground, photograph.labels, leniency_matrix(), photograph.sky)
