import pytest
import torch

from scube.evaluation.metrics import abs_rel, psnr, ssim

ALL = torch.ones(24, 24, dtype=torch.bool)


def test_psnr_leaves_out_masked_pixels():
    truth, picture, valid = torch.zeros(24, 24, 3), torch.full((24, 24, 3), 0.1), ALL.clone()
    picture[:3], valid[:3] = 1, False
    assert psnr(picture, truth, valid) == pytest.approx(20, abs=1e-4)


def test_ssim_follows_its_formula():
    noise = torch.rand(24, 24, 3)
    assert ssim(noise, noise, ALL) == pytest.approx(1, abs=1e-4)
    assert ssim(noise, 1 - noise, ALL) < -0.8
    assert ssim(0 * noise + 0.2, 0 * noise + 0.4, ALL) == pytest.approx(0.1601 / 0.2001, abs=1e-3)


def test_abs_rel_caps_the_sky_and_skips_what_is_unmeasured_or_out_of_range():
    depth_m, measured_m = torch.tensor([[11, torch.inf, 5, 5, 5]]), torch.tensor([[10, 40, 0, 0.5, 90]])
    assert abs_rel(depth_m, measured_m, measured_m >= 0) == pytest.approx((0.1 + 1) / 2)
