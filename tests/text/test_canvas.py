from dataclasses import replace

import pytest
import torch

from scube.evaluation.metrics import psnr
from scube.models import load_models
from scube.text.canvas import as_view, cut_views
from tests.streets import daylight_street


def canvas_with_horizon_at(row):
    camera = replace(as_view(torch.zeros(256, 384, 3)).camera, cy=row)
    return as_view(daylight_street().photograph(camera).image)


def test_the_cut_views_are_what_their_cameras_would_have_photographed():
    for camera, image in zip(*cut_views(canvas_with_horizon_at(160), 160), strict=True):
        photo = daylight_street().photograph(camera).image
        assert psnr(image / 255, photo / 255, torch.ones(image.shape[:2], dtype=torch.bool)) > 25


@pytest.mark.parametrize("row", [110, 160])
def test_the_horizon_is_found_wherever_a_model_puts_it(row):
    assert load_models().perceiver.find_horizon_px(canvas_with_horizon_at(row)) == pytest.approx(row, abs=10)
