"""The shipped appearance network, on a street that it never saw."""

import pytest
import torch

from scube.appearance.voxsplat import VoxSplat
from scube.core.gaussians import Gaussians
from scube.models import load_models
from scube.render.rasterize import rasterize
from scube.training.appearance.lessons import is_aloft, make_lesson
from scube.training.appearance.outings import street_outing


@pytest.fixture(scope="module")
def lesson():
    models = load_models("cpu")
    outing = street_outing(3_000_001)
    return make_lesson(outing, models.perceiver, models.completer, models.painter.sky_decoder)


@pytest.fixture(scope="module")
def painted(lesson):
    with torch.no_grad():
        return VoxSplat.load()(lesson.clues)


def error(parts, answer):
    drawn = rasterize(Gaussians.concatenate(parts), answer.camera)
    image = drawn.color + (1 - drawn.alpha[..., None]) * answer.sky
    return float((image - answer.image)[answer.scored].abs().sum())


@pytest.mark.parametrize("aloft", [False, True])
def test_other_views_come_nearer_the_truth_than_from_where_the_network_starts(lesson, painted, aloft):
    answers = [answer for answer in lesson.answers if is_aloft(answer.camera) == aloft]
    start = [look.surfels for look in lesson.clues.looks], lesson.clues.imagined
    before, after = (
        sum(error([*surfels, imagined], answer) for answer in answers)
        for surfels, imagined in (start, painted)
    )
    assert after < before


def test_surfels_keep_their_pixels_and_colours(lesson, painted):
    for look, surfels in zip(lesson.clues.looks, painted[0], strict=True):
        before, after = (look.camera.project(part.means_m)[0] for part in (look.surfels, surfels))
        assert torch.allclose(before, after, atol=0.01)
        assert torch.equal(look.surfels.colors, surfels.colors)


def test_imagined_gaussians_stay_near_their_voxels(lesson, painted):
    start, imagined = lesson.clues.imagined, painted[1]
    assert (imagined.means_m - start.means_m).abs().max() < 0.4
    assert imagined.scales_m.max() <= 0.5
