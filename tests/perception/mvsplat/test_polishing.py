from dataclasses import replace

import torch

from scube.perception.mvsplat.polishing import polishing_factors
from tests.perception.mvsplat.photos import median_error, reading, shot

HERE, BESIDE = (0.0, 0.0, 0.0), (0.0, 1.0, 0.0)


def test_a_small_error_of_depth_is_mostly_removed():
    truth = reading(*HERE)
    wrong = truth.scaled(1.06)
    factors = polishing_factors(shot(*HERE)[0], wrong, [shot(*BESIDE)[0]])
    assert (
        median_error(wrong.depth_m * factors, truth.depth_m) < median_error(wrong.depth_m, truth.depth_m) / 2
    )


def test_a_blank_neighbour_moves_nothing():
    other = shot(*BESIDE)[0]
    blank = replace(other, image=torch.full_like(other.image, 128))
    assert (polishing_factors(shot(*HERE)[0], reading(*HERE), [blank]) - 1).abs().max() < 1e-3
