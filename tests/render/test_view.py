from dataclasses import replace

import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label
from scube.core.sky import Sky, panorama_directions
from scube.render.view import BACKDROP_SRGB, SURFACE_ALPHA, SceneRenderer
from tests.scenes import make_scene, psnr

SCENE = make_scene()
FRONT = SCENE.capture.views[0].camera


def raised(height_m, pitch_deg=0):
    return Camera.from_fov(160, 96, 60, pose_from_angles((0, 0, 1.6 + height_m), pitch_deg=pitch_deg))


def test_an_input_camera_sees_its_photo():
    for view in SCENE.capture.views:
        assert psnr(SceneRenderer(SCENE).render(view.camera).pixels() / 255, view.image / 255) > 50


def test_depth_is_z_depth_and_infinite_for_the_sky():
    frame = SceneRenderer(SCENE).render(
        Camera.from_fov(64, 64, 30, pose_from_angles((3, -3, 4), pitch_deg=-90))
    )
    assert frame.depth_m.dtype == torch.float32
    assert torch.allclose(frame.depth_m, torch.tensor(4.0), atol=0.1)
    frame = SceneRenderer(SCENE).render(FRONT)
    assert frame.depth_m[0, -1] == torch.inf
    assert torch.equal(frame.depth_m.isinf(), frame.alpha < SURFACE_ALPHA)


def test_exposure_scales_surfaces_and_sky_and_stays_in_range():
    exposure = torch.tensor([0.5, 1.0, 2.0])
    expected = (SceneRenderer(SCENE).render(FRONT).image * exposure).clamp(max=1)
    assert torch.allclose(SceneRenderer(SCENE).render(FRONT, exposure).image, expected)


@pytest.mark.parametrize("yaw_deg", [0, 100, 180])
def test_the_coarse_sky_lookup_matches_the_exact_one(yaw_deg):
    sky = Sky(0.5 + 0.47 * (5 * panorama_directions(128)).sin())
    camera = Camera.from_fov(320, 200, 70, pose_from_angles((0, 0, 2), yaw_deg, 30))
    frame = SceneRenderer(replace(SCENE, sky=sky, gaussians=SCENE.gaussians[:0])).render(camera)
    assert psnr(frame.image, sky.colors(camera.rays())) > 45


@pytest.mark.parametrize(("height_m", "fade"), [(4, 0), (7, 0.15625), (10, 0.5), (16, 1), (40, 1)])
def test_the_sky_fades_to_the_backdrop_as_the_camera_rises(height_m, fade):
    sky = SceneRenderer(SCENE).render(raised(0, pitch_deg=80)).image
    expected = sky.lerp(torch.tensor(BACKDROP_SRGB), fade)
    assert torch.allclose(
        SceneRenderer(SCENE).render(raised(height_m, pitch_deg=80)).image, expected, atol=1e-5
    )


def test_only_the_midground_is_gone_from_above():
    def farthest_m(height_m):
        return SceneRenderer(SCENE).render(raised(height_m, pitch_deg=-10)).depth_m.nan_to_num(posinf=0).max()

    assert farthest_m(4) > 100
    assert 20 < farthest_m(16) < 50


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("height_m", [0, 10])
def test_views_on_cuda_match_the_cpu(height_m):
    frame = SceneRenderer(SCENE, "cuda").render(raised(height_m), SCENE.exposures[1])
    assert (
        psnr(frame.image.cpu(), SceneRenderer(SCENE).render(raised(height_m), SCENE.exposures[1]).image) > 40
    )


@pytest.mark.parametrize(("label", "shortens"), [(Label.VEGETATION, True), (Label.ROAD, False)])
def test_from_the_air_standing_things_do_not_streak_along_their_rays(label, shortens):
    needle = replace(
        SCENE.gaussians[:1],
        means_m=torch.tensor([[0.0, 0, 0]]),
        scales_m=torch.tensor([[3, 0.3, 0.3]]),
        rotations_wxyz=torch.tensor([[1.0, 0, 0, 0]]),
        labels=torch.tensor([label], dtype=torch.uint8),
        seen=torch.tensor([True]),
        midground=torch.tensor([False]),
    )
    covered = SceneRenderer(replace(SCENE, gaussians=needle)).render(raised(30, -90)).alpha > 0.1
    assert (covered.any(1).sum() < 3 * covered.any(0).sum()) == shortens
