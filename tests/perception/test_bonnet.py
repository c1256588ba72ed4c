from dataclasses import replace

import numpy as np
import pytest
import torch

from scube.capture.transforms import load_view, read_frames
from scube.models import load_models
from scube.training.perception.bonnet_recipe import paint_bonnet
from tests.appearance.photos import capture_of, exact_view


def perceived(view):
    capture, evidence = load_models("cpu").perceiver.perceive(capture_of(view))
    return capture, evidence[0]


@pytest.mark.parametrize("seed", [0, 4])
def test_a_bonnet_is_left_out_and_the_user_is_told(seed):
    view = exact_view()[0]
    image, shares = paint_bonnet(view.image / 255, np.random.default_rng(seed))
    capture, evidence = perceived(replace(view, image=(image * 255).byte()))
    assert evidence.owned[shares == 1].float().mean() < 0.05
    assert evidence.owned[shares == 0].float().mean() > 0.9
    assert any("bonnet" in sentence for sentence in capture.assumptions)


def test_a_photo_without_one_is_kept_whole():
    assert perceived(exact_view()[0])[1].owned.all()


def test_a_real_bumper_is_found_without_its_mask(real_data):
    root = real_data / "validation/nuscenes-0061"
    frame = next(frame for frame in read_frames(root / "transforms.json") if frame.rig_camera == "back")
    view = load_view(root, replace(frame, depth_file_path=None))
    _, evidence = perceived(replace(view, valid=torch.ones_like(view.valid)))
    assert not evidence.owned[-15:, 250:550].any() and evidence.owned[:-60].all()
