"""The shipped networks, from photos to a scene, on a street that they never saw."""

import math
from dataclasses import replace

import pytest
import torch
from PIL import ExifTags, Image

import scube
from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label, is_ground
from scube.core.tiles import lay_tiles
from scube.evaluation.metrics import abs_rel, psnr
from scube.perception.encoder import Encoder
from scube.render.refiner import Refiner
from scube.render.view import SceneRenderer
from tests import streets
from tests.streets import daylight_street, write_clip

PHONE = Camera.from_fov(480, 360, 65, pose_from_angles((0, 0, 1.6), pitch_deg=-7))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip"), steps=1, depth=False)


@pytest.fixture(scope="module")
def preview(clip):
    return scube.reconstruct(clip, quality="preview")


@pytest.fixture(scope="module")
def phone_photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("phone") / "photo.png"
    Image.fromarray(daylight_street().photograph(PHONE).image.numpy()).save(path)
    return path


def truth_of(scene, view):
    in_world = scene.capture.world_to_scene.inverse().float() @ view.camera.camera_to_scene
    return daylight_street().photograph(replace(view.camera, camera_to_scene=in_world))


def test_the_scene_looks_like_its_photos_at_about_their_true_depth(preview):
    for view, exposure in zip(preview.capture.views, preview.exposures, strict=True):
        frame = preview.render(view.camera, exposure)
        assert psnr(frame.image, view.image / 255, view.valid) > 26
        assert abs_rel(frame.depth_m, truth_of(preview, view).depth_m, view.valid) < 0.2


def test_classes_and_sky_are_recognised(preview):
    truth, evidence = truth_of(preview, preview.capture.views[0]), preview.evidence[0]
    assert (evidence.labels == truth.labels).float().mean() > 0.85
    assert (evidence.sky - truth.sky).abs().mean() < 0.02


def test_a_single_photo_is_levelled_by_its_ground(phone_photo):
    scene = scube.reconstruct(phone_photo, fov=65, quality="preview")
    camera = scene.capture.views[0].camera
    slope_deg = math.degrees(math.atan(daylight_street().ground_height_m(10, 0) / 10))
    assert math.degrees(math.asin(camera.forward[2])) == pytest.approx(-7 - slope_deg, abs=2)
    assert camera.position.tolist() == pytest.approx([0, 0, 1.6], abs=0.25)
    road = scene.voxels.centers_m[scene.voxels.labels == Label.ROAD]
    assert road[road[:, 0] < 12, 2].abs().median() < 0.15


def test_a_stated_camera_height_sets_the_scale(phone_photo):
    low, high = (
        scube.reconstruct(phone_photo, fov=65, camera_height=height, quality="preview") for height in (1, 3)
    )
    ratio = high.evidence[0].depth_m / low.evidence[0].depth_m
    assert ratio[is_ground(low.evidence[0].labels)].median() == pytest.approx(3, rel=0.1)


def test_measured_depth_overrides_the_prediction(tmp_path):
    scene = scube.reconstruct(write_clip(tmp_path, steps=1, cameras=["front"]), quality="preview")
    view = scene.capture.views[0]
    assert abs_rel(scene.evidence[0].depth_m, view.measured_depth_m, view.valid) < 0.02


@pytest.mark.parametrize("size", [(32, 32), (40, 900), (900, 40)])
def test_a_picture_of_no_street_still_gives_a_finite_scene(tmp_path, size):
    Image.fromarray(torch.randint(256, (*size, 3), dtype=torch.uint8).numpy()).save(tmp_path / "noise.png")
    scene = scube.reconstruct(tmp_path / "noise.png")
    assert scene.gaussians.means_m.isfinite().all() and scene.gaussians.scales_m.isfinite().all()
    assert scene.render(scene.capture.views[0].camera).image.isfinite().all()


def test_a_photo_of_only_sky_is_saved_as_only_sky(tmp_path):
    upwards = Camera.from_fov(320, 240, 40, pose_from_angles((0, 0, 60), pitch_deg=40))
    Image.fromarray(daylight_street().photograph(upwards).image.numpy()).save(tmp_path / "sky.png")
    scube.reconstruct(tmp_path / "sky.png").save(tmp_path / "out", video=False)
    scene = scube.load(tmp_path / "out")
    view = scene.capture.views[0]
    assert psnr(scene.render(view.camera).image, view.image / 255, view.valid) > 30


def test_progress_names_each_stage_as_the_report_does(phone_photo):
    stages = []
    scene = scube.reconstruct(phone_photo, quality="preview", progress=stages.append)
    assert stages == list(scube.STAGES) == list(scene.provenance.seconds)


@pytest.mark.parametrize("option", [{"quality": "superb"}, {"device": "tpu"}, {"rig": "tram"}])
def test_an_unknown_choice_is_named(phone_photo, option):
    with pytest.raises(scube.ScubeError, match=next(iter(option.values()))):
        scube.reconstruct(phone_photo, **option)


def test_an_encoder_that_cannot_be_downloaded_is_one_sentence(tmp_path):
    with pytest.raises(scube.ScubeError, match=r"could not be downloaded: .* huggingface\.co"):
        Encoder(str(tmp_path), torch.device("cpu"))


def test_nothing_of_a_photos_exif_or_folder_reaches_the_result(phone_photo, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private-name"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "private-place"
    (photo := tmp_path / "private-folder/Straße 1.JPG").parent.mkdir()
    Image.open(phone_photo).save(photo, exif=exif)
    assert b"private-place" in photo.read_bytes()
    scube.reconstruct(photo, quality="preview").save(tmp_path / "out", video=False)
    assert not [file for file in (tmp_path / "out").iterdir() if b"private-" in file.read_bytes()]


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_builds_the_scene_that_the_cpu_does(clip):
    scenes = [scube.reconstruct(clip, device=device) for device in ("cpu", "cuda")]
    view = scenes[0].capture.views[0]
    assert psnr(*(scene.render(view.camera).image for scene in scenes), view.valid) > 33
    assert abs_rel(*(scene.evidence[0].depth_m for scene in scenes), view.valid) < 0.02
    assert (scenes[0].evidence[0].labels == scenes[1].evidence[0].labels).float().mean() > 0.98
    assert len(scenes[1].voxels) == pytest.approx(len(scenes[0].voxels), rel=0.1)
    assert (scenes[0].sky.brightness - scenes[1].sky.brightness).abs().mean() < 0.02
    refined = scenes[0].render(view.camera, refine=True)
    assert (
        psnr(
            SceneRenderer(scenes[0], "cuda", Refiner.load().cuda()).render(view.camera).image.cpu(),
            refined.image,
            view.valid,
        )
        > 38
    )


def test_three_real_photos_give_their_street(real_data):
    images = real_data / "validation/nuscenes-0061/images"
    scene = scube.reconstruct([images / f"{name}_000.jpg" for name in ("front", "front_left", "front_right")])
    view = scene.capture.views[0]
    assert psnr(scene.render(view.camera).image, view.image / 255, view.valid) > 28
    assert {Label.ROAD, Label.BUILDING, Label.VEGETATION, Label.VEHICLE} <= set(scene.voxels.labels.tolist())


def test_best_counts_its_steps_and_looks_more_like_the_photo(phone_photo):
    steps, previews = [], []
    best = scube.reconstruct(
        phone_photo, fov=65, quality="best", steps=lambda *step: steps.append(step), preview=previews.append
    )
    view = best.capture.views[0]
    before, after = (
        psnr(scene.render(view.camera).image, view.image / 255, view.valid) for scene in (*previews, best)
    )
    assert after > before + 1
    assert steps == [(done + 1, len(steps)) for done in range(len(steps))]


def test_a_drive_of_several_tiles_is_one_street_without_doubles(tmp_path, monkeypatch):
    monkeypatch.setattr(streets, "STEP_M", 13.0)
    scene = scube.reconstruct(write_clip(tmp_path, steps=4, cameras=["front"], depth=False))
    assert len(lay_tiles([view.camera for view in scene.capture.views])) == 2
    keys = torch.cat([scene.voxels.indices, scene.voxels.spans[:, None]], dim=1)
    assert len(keys.unique(dim=0)) == len(keys)
    from_above = Camera.from_fov(200, 20, 40, pose_from_angles((25, 0, 70), 90, -90))
    assert (scene.render(from_above).alpha < 0.5).float().mean() < 0.01
    for view, exposure in zip(scene.capture.views, scene.exposures, strict=True):
        assert psnr(scene.render(view.camera, exposure).image, view.image / 255, view.valid) > 17
