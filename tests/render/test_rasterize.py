from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.evaluation.speed.reference_renderer import rasterize_reference
from scube.render.cpu import autograd
from scube.render.rasterize import rasterize, renderer_name
from tests.scenes import psnr, random_gaussians

# Off-centre, tilted, with unequal focal lengths and a size that is no multiple of a tile.
CAMERA = Camera(101, 70, 90.0, 80.0, 45.0, 38.0, pose_from_angles((1, -2, 1.5), 30, -10, 5))
LEARNED = ("means_m", "scales_m", "rotations_wxyz", "opacities", "colors")

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def channels(rendering):
    return torch.dstack([rendering.color, rendering.alpha, rendering.depth_m / 30]).cpu()


def gradients(renderer, gaussians, names=LEARNED):
    leaves = {name: getattr(gaussians, name).clone().requires_grad_() for name in names}
    image = channels(renderer(replace(gaussians, **leaves), CAMERA))
    loss = (image * torch.randn(image.shape, generator=torch.Generator().manual_seed(0))).sum()
    return [gradient.cpu() for gradient in torch.autograd.grad(loss, list(leaves.values()))]


def assert_gradients_agree(ours, theirs, tolerance):
    for name, mine, expected in zip(LEARNED, ours, theirs, strict=True):
        assert (mine - expected).norm() < tolerance * expected.norm(), name


@pytest.mark.parametrize(("count", "size_px"), [(5000, 0.3), (20000, 2), (300, 25)])
def test_images_match_the_reference(count, size_px):
    gaussians = random_gaussians(count, CAMERA, size_px=size_px)
    assert psnr(channels(rasterize(gaussians, CAMERA)), channels(rasterize_reference(gaussians, CAMERA))) > 70


def test_gaussians_all_round_the_camera_match_the_reference():
    wide = Camera.from_fov(100, 100, 160, CAMERA.camera_to_scene)
    gaussians = random_gaussians(3000, wide, size_px=1.5, depths_m=(-1, 4))
    gaussians = replace(
        gaussians, scales_m=gaussians.scales_m.abs() + 0.05, opacities=gaussians.opacities / 4
    )
    assert psnr(channels(rasterize(gaussians, CAMERA)), channels(rasterize_reference(gaussians, CAMERA))) > 70


@pytest.mark.parametrize(("count", "size_px"), [(2000, 0.5), (8000, 2), (100, 20)])
def test_gradients_match_the_reference(count, size_px):
    gaussians = random_gaussians(count, CAMERA, size_px=size_px)
    gaussians = replace(gaussians, rotations_wxyz=1.7 * gaussians.rotations_wxyz)
    assert_gradients_agree(gradients(rasterize, gaussians), gradients(rasterize_reference, gaussians), 0.005)


def test_colors_can_be_learned_alone():
    gaussians = random_gaussians(500, CAMERA)
    assert torch.equal(gradients(rasterize, gaussians, ["colors"])[0], gradients(rasterize, gaussians)[-1])


def test_chunks_and_threads_do_not_change_the_result(monkeypatch):
    gaussians = random_gaussians(3000, CAMERA)
    image, by_inputs = channels(rasterize(gaussians, CAMERA)), gradients(rasterize, gaussians)
    monkeypatch.setattr(autograd, "CHUNK_GAUSSIANS", 700)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    with ThreadPoolExecutor(4) as callers:
        for drawn in callers.map(lambda _: rasterize(gaussians, CAMERA), range(8)):
            assert torch.equal(channels(drawn), image)
    assert_gradients_agree(gradients(rasterize, gaussians), by_inputs, 1e-5)


@pytest.mark.parametrize("count", [0, 50])
def test_nothing_in_view_gives_an_empty_image_and_no_gradient(count):
    behind = random_gaussians(count, CAMERA, depths_m=(-9, -1))
    assert not channels(rasterize(behind, CAMERA)).any()
    assert not any(gradient.any() for gradient in gradients(rasterize, behind))


def test_a_huge_gaussian_beside_the_camera_does_not_smear_the_view():
    beside = CAMERA.position + CAMERA.rotation @ torch.tensor([3.0, 0, 0.5])
    huge = replace(
        random_gaussians(1, CAMERA), means_m=beside[None], scales_m=torch.ones(1, 3), opacities=torch.ones(1)
    )
    assert not rasterize(huge, CAMERA).alpha.any()


@pytest.mark.parametrize("name", ["means_m", "scales_m", "rotations_wxyz"])
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_gaussian_that_is_not_finite_is_skipped(name, value):
    gaussians = random_gaussians(200, CAMERA)
    getattr(gaussians, name)[:10, 1] = value
    assert torch.equal(channels(rasterize(gaussians, CAMERA)), channels(rasterize(gaussians[10:], CAMERA)))


def test_the_cpu_draws_with_numba():
    assert renderer_name("cpu") == "numba"


@pytest.mark.cuda
@needs_gpu
def test_images_on_cuda_match_the_cpu():
    gaussians = random_gaussians(20000, CAMERA)
    drawn = rasterize(gaussians.to("cuda"), CAMERA)
    assert drawn.color.is_cuda
    assert psnr(channels(drawn), channels(rasterize(gaussians, CAMERA))) > 40


@pytest.mark.cuda
@needs_gpu
def test_gradients_on_cuda_match_the_cpu():
    gaussians = random_gaussians(2000, CAMERA)
    assert_gradients_agree(gradients(rasterize, gaussians.to("cuda")), gradients(rasterize, gaussians), 0.02)
