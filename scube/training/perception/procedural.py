"""Photos of procedural streets: the only truth for roofs, tree tops, thin things and the sky's outline."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch

from scube.core.capture import View
from scube.training.perception.crops import CROP_SIZE
from scube.training.perception.photos import Photo, Source, leniency_matrix
from scube.training.streets import make_street

PHOTOS_PER_STREET = 5
FOV_RANGE_DEG = (40, 88)
CENTRE_SHIFT = 0.12  # Standard deviation, in picture heights: rigs crop their pictures off centre.

_street = lru_cache(maxsize=1)(make_street)


def street_sources(streets: int) -> list[Source]:
    return [
        Source(f"street{seed}-{shot}", CROP_SIZE, partial(_photograph, seed, shot))
        for seed in range(streets)
        for shot in range(PHOTOS_PER_STREET)
    ]


def _photograph(seed: int, shot: int) -> Photo:
    street, rng = _street(seed), np.random.default_rng([seed, shot])
    widest, narrowest = max(FOV_RANGE_DEG), min(FOV_RANGE_DEG)
    camera = street.random_camera(rng, *CROP_SIZE, rng.triangular(narrowest, 58, widest))
    camera = replace(camera, cy=camera.cy + rng.normal(0.04, CENTRE_SHIFT) * camera.height)
    photograph = street.photograph(camera)
    x, y, z = camera.position.tolist()
    ground = -camera.rotation[2] / (z - float(street.ground_height_m(x, y)))
    valid = torch.ones_like(photograph.labels, dtype=torch.bool)
    depth_m = photograph.depth_m.nan_to_num(posinf=0)
    view = View(f"street {seed}", camera, photograph.image, valid, measured_depth_m=depth_m)
    return Photo(view, ground, photograph.labels, leniency_matrix(), photograph.sky)
