"""Photos of procedural streets: the only truth for roofs, tree tops, thin things and the sky's outline."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch

from scube.core.camera import Camera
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


@dataclass(frozen=True)
class Shot:
    """One numbered photo of one street."""

    seed: int
    number: int
    size: tuple[int, int] = CROP_SIZE

    @property
    def street(self) -> Street:
        return _street(self.seed)

    @property
    def source(self) -> Source:
        return Source(f"street{self.seed}-{self.number}", self.size, self.take)

    def camera(self) -> Camera:
        rng, (width, height) = np.random.default_rng([self.seed, self.number]), self.size
        widening = 1 if self.size == CROP_SIZE else WHOLE_WIDENING * min(1, width / height)
        camera = self.street.random_camera(rng, width, height, rng.triangular(*FOVS_DEG) * widening)
        return replace(camera, cy=camera.cy + rng.normal(0.04, CENTRE_SHIFT) * height)

    def take(self) -> Photo:
        camera = self.camera()
        photograph = self.street.photograph(camera)
        x, y, z = camera.position.tolist()
        ground = -camera.rotation[2] / (z - float(self.street.ground_height_m(x, y)))
        valid = torch.ones_like(photograph.labels, dtype=torch.bool)
        depth_m = photograph.depth_m.nan_to_num(posinf=0)
        view = View(f"street {self.seed}", camera, photograph.image, valid, measured_depth_m=depth_m)
        return Photo(view, ground, photograph.labels, leniency_matrix(), photograph.sky)


def street_shots(streets: int) -> list[Shot]:
    return [Shot(seed, number) for seed in range(streets) for number in range(PHOTOS_PER_STREET)]


def whole_street_shots(streets: int) -> list[Shot]:
    """More photos of some of the streets, in the sizes that users' photos have in the encoder."""
    extras = itertools.product(range(math.ceil(WHOLE_SHARE * streets)), (0, 1))
    return [
        Shot(seed, PHOTOS_PER_STREET + extra, size)
        for (seed, extra), size in zip(extras, itertools.cycle(WHOLE_SIZES))
    ]


@lru_cache(maxsize=1)
def _street(seed: int) -> Street:
    rng = np.random.default_rng([seed, 1])
    return make_street(seed, replace(choose_setting(rng), is_uneven=rng.random() < UNEVEN_SHARE))
