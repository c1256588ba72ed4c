"""The shipped refiner, on a street that it never saw."""

from dataclasses import replace

import pytest

import scube
from scube.evaluation.metrics import psnr
from tests.streets import daylight_street, write_clip


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return scube.reconstruct(
        write_clip(tmp_path_factory.mktemp("clip"), steps=1, cameras=["front"], depth=False)
    )


def ahead(scene, metres):
    camera = scene.capture.views[0].camera
    pose = camera.camera_to_scene.clone()
    pose[0, 3] += metres
    return replace(camera, camera_to_scene=pose)


def test_a_later_view_comes_nearer_the_truth_and_the_photos_own_stays_close(scene):
    camera, view = ahead(scene, 6), scene.capture.views[0]
    in_world = scene.capture.world_to_scene.inverse().float() @ camera.camera_to_scene
    truth = daylight_street().photograph(replace(camera, camera_to_scene=in_world)).image / 255
    plain, refined = (psnr(scene.render(camera, refine=on).image, truth, view.valid) for on in (False, True))
    assert refined > plain
    assert psnr(scene.render(view.camera, refine=True).image, view.image / 255, view.valid) > 26


def test_refined_frames_flicker_no_more_than_plain_ones(scene):
    def flicker(refine):
        first, second, third = (
            scene.render(ahead(scene, 4 + 0.05 * step), refine=refine).image for step in range(3)
        )
        return (first - 2 * second + third).abs().mean()

    assert flicker(True) < 1.05 * flicker(False)


def test_frames_of_odd_sizes_keep_their_size(scene):
    assert scene.render(ahead(scene, 1).resized(37, 5), refine=True).image.shape == (5, 37, 3)
