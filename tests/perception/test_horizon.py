import math

import cv2
import numpy as np
import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import View
from scube.perception.horizon import level_by_lines, over_paving

LEVEL = torch.tensor([0, 1 / 1.6, 0])


def view_of(image, camera):
    return View("photo", camera, torch.from_numpy(image), torch.ones(image.shape[:2], dtype=torch.bool))


def alley(pitch_deg, roll_deg):
    """Rows of windows on either side."""
    camera = Camera.from_fov(640, 480, 60, pose_from_angles((0, 0, 1.6), 8, pitch_deg, roll_deg))
    image = np.full((480, 640, 3), 200, np.uint8)
    corners_m = torch.tensor([[0, 0, 0], [1.6, 0, 0], [1.6, 0, 1.8], [0, 0, 1.8]])
    for place_m in torch.cartesian_prod(
        torch.arange(6.0, 24, 3), torch.tensor([-3.0, 3]), torch.arange(1.0, 9, 3)
    ):
        pixels, _ = camera.project(place_m + corners_m)
        cv2.fillPoly(image, [(16 * pixels).int().numpy()], (40, 40, 40), cv2.LINE_AA, shift=4)
    return view_of(image, camera)


def degrees_between(first, second):
    return math.degrees(math.acos(min(1, torch.cosine_similarity(first, second, dim=0))))


@pytest.mark.parametrize(("pitch_deg", "roll_deg"), [(0, 0), (9, 0), (16, -3), (-6, 2)])
def test_edges_correct_a_guess_that_is_far_off_and_keep_its_height(pitch_deg, roll_deg):
    view = alley(pitch_deg, roll_deg)
    plane = level_by_lines(view, LEVEL)
    assert degrees_between(plane, -view.camera.rotation[2]) < 1
    assert float(1 / plane.norm()) == pytest.approx(1.6, rel=1e-4)


@pytest.mark.parametrize("contrast", [1, 255])
def test_without_straight_edges_the_guess_stands(contrast):
    noise = np.random.default_rng(0).integers(0, contrast, (480, 640, 3), dtype=np.uint8)
    guess = torch.tensor([0.02, 0.6, -0.05])
    assert degrees_between(level_by_lines(view_of(noise, alley(0, 0).camera), guess), guess) < 0.5


def test_a_street_that_climbs_keeps_its_paving_under_the_horizon():
    guess = torch.tensor([0, 0.6, 0.1])
    flat, climbing = (
        torch.stack([torch.zeros(50), torch.linspace(top, 0.4, 50), torch.ones(50)], 1)
        for top in (0.01, -0.06)
    )
    assert over_paving(LEVEL, guess, flat).equal(LEVEL)
    plane = over_paving(LEVEL, guess, climbing)
    assert (climbing @ plane >= 0).all() and plane[2] < guess[2] / 2
