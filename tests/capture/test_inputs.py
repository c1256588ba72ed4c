import math
import shutil
import unicodedata
import zipfile

import numpy as np
import pytest
import torch

from scube.capture import CaptureOptions, inputs
from scube.capture.options import MAX_PHOTOS
from scube.core.errors import ScubeError
from scube.export.world import write_cameras
from tests.capture.samples import clip, frame, names, photo, photos, read, refusal, save, says, transforms

CLIP_NAMES = ["images/a.png", "images/b.png", "images/c.png"]


def zipped(folder, prefix="", separator="/", extras=()):
    path = folder.with_suffix(".ZIP")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in filter(lambda file: file.is_file(), folder.rglob("*")):
            archive.writestr(prefix + separator.join(file.relative_to(folder).parts), file.read_bytes())
        for name in extras:
            archive.writestr(name, b"junk")
    return path


def uploaded(folder, *files):
    """Copies as a browser upload leaves them: each alone in a folder."""
    copies = [folder / str(index) / file.name for index, file in enumerate(files)]
    for file, copy in zip(files, copies, strict=True):
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
    return copies


@pytest.mark.parametrize(
    "hand_over",
    [
        lambda folder: [folder / "transforms.json"],
        lambda folder: [folder.parent],
        lambda folder: [folder / "images", folder / "transforms.json"],
        lambda folder: [zipped(folder)],
        lambda folder: [zipped(folder, "clip/", extras=["__MACOSX/._transforms.json", "clip/.DS_Store"])],
        lambda folder: [zipped(folder, "clip\\", "\\", extras=["clip\\Thumbs.db"])],
        lambda folder: uploaded(folder.parent / "up", *folder.glob("images/*"), folder / "transforms.json"),
    ],
    ids=["json", "wrapped", "photos and json", "zip", "macos zip", "windows zip", "upload"],
)
def test_every_way_to_hand_over_a_clip_gives_the_same_capture(tmp_path, hand_over):
    expected = read(clip(tmp_path / "clip"))
    capture = read(*hand_over(tmp_path / "clip"))
    assert names(capture) == CLIP_NAMES and capture.assumptions == ()
    for view, twin in zip(capture.views, expected.views, strict=True):
        assert torch.equal(view.image, twin.image)
        assert torch.equal(view.camera.camera_to_scene, twin.camera.camera_to_scene)


def test_photos_listed_with_a_calibration_choose_its_frames(tmp_path):
    clip(tmp_path)
    stranger = photo(tmp_path / "stranger.png")
    capture = read(tmp_path / "images/b.png", stranger, tmp_path / "transforms.json")
    assert names(capture) == ["images/b.png"]
    assert len(capture.assumptions) == 1 and says(capture, "Left out stranger.png")
    assert "no frame for stranger.png" in refusal(stranger, tmp_path / "transforms.json")


def test_an_uploaded_mask_is_matched_by_name_and_a_photo_is_not_its_own_mask(tmp_path):
    clip(
        tmp_path,
        [frame("images/a.png", mask_path="masks/m.png"), frame("images/b.png", mask_path="masks/b.png")],
    )
    mask = save(tmp_path / "masks/m.png", np.tri(64, 96, dtype=np.uint8))
    files = uploaded(tmp_path / "up", *tmp_path.glob("images/*"), mask, tmp_path / "transforms.json")
    assert [bool(view.valid.all()) for view in read(*files, confined=True).views] == [False, True]


def test_an_upload_whose_name_fits_two_frames_is_refused(tmp_path):
    clip(tmp_path, [frame("one/a.png"), frame("two/a.png")])
    files = tmp_path / "two/a.png", tmp_path / "transforms.json"
    assert names(read(*files)) == ["two/a.png"]
    assert "a.png cannot be matched" in refusal(*uploaded(tmp_path / "up", *files))


def test_accents_match_however_they_are_stored(tmp_path):
    photo(tmp_path / "images" / unicodedata.normalize("NFD", "café.png"))
    assert names(read(transforms(tmp_path, [frame("images/café.png")]))) == ["images/café.png"]


def test_a_frame_whose_photo_is_missing_is_left_out(tmp_path):
    (clip(tmp_path) / "images/a.png").unlink()
    assert says(read(tmp_path), "Left out images/a.png")
    shutil.rmtree(tmp_path / "images")
    assert "No photo was found for images/a.png" in refusal(tmp_path)


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    photos(tmp_path, "IMG_10", "img_2", "IMG_1", ".hidden", "masks/IMG_1", "old/IMG_0")
    (tmp_path / "notes.json").write_text("{}")
    capture = read(tmp_path)
    assert names(capture) == ["IMG_1.jpg", "img_2.jpg", "IMG_10.jpg"]
    assert says(capture, "Left out IMG_0.jpg")


def test_photos_that_share_a_name_stay_apart(tmp_path):
    files = photos(tmp_path, "CAM_FRONT/a", "CAM_FRONT_LEFT/a")
    assert names(read(tmp_path)) == ["CAM_FRONT/a.jpg", "CAM_FRONT_LEFT/a.jpg"]
    assert names(read(*files)) == ["a.jpg", "a (2).jpg"]


def test_a_duplicate_is_left_out(tmp_path):
    shutil.copy(photo(tmp_path / "a.jpg"), tmp_path / "b.jpg")
    capture = read(tmp_path)
    assert names(capture) == ["a.jpg"] and says(capture, "b.jpg is a duplicate of a.jpg")


@pytest.mark.parametrize("way_out", ["../private.png", "{outside}", "link.png"])
def test_only_a_local_calibration_may_name_files_outside_its_folder(tmp_path, way_out):
    outside = photo(tmp_path / "private.png")
    path = transforms(tmp_path / "upload", [frame(way_out.format(outside=outside))])
    archive = zipped(path.parent)
    (path.parent / "link.png").symlink_to(outside)
    assert names(read(path)) in (["private.png"], ["link.png"])
    for message in refusal(path, confined=True), refusal(path.parent, confined=True), refusal(archive):
        assert message.startswith("No photo was found") and str(tmp_path) not in message


def test_a_zip_writes_nothing_outside_its_scratch_folder(tmp_path):
    photos(tmp_path / "upload", "a")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    archive = zipped(tmp_path / "upload", extras=["../../stray.txt", str(tmp_path / "stray.txt")])
    inputs.gather([archive], scratch, confined=True)
    assert not (tmp_path / "stray.txt").exists()


def test_a_zip_that_is_cut_off_or_too_large_is_refused(tmp_path, monkeypatch):
    archive = zipped(clip(tmp_path / "clip"))
    monkeypatch.setattr(inputs, "MAX_UNPACKED_BYTES", 1000)
    assert "clip.ZIP unpacks to over" in refusal(archive)
    archive.write_bytes(archive.read_bytes()[:2000])
    assert "clip.ZIP is cut off" in refusal(archive)


def test_too_many_photos_are_refused_before_decoding(tmp_path):
    for index in range(MAX_PHOTOS + 1):
        (tmp_path / f"{index}.jpg").touch()
    assert "at most 600 photos, not 601" in refusal(tmp_path)


def test_nothing_or_too_much_to_read_is_explained(tmp_path):
    assert "no photos" in refusal() and "no photos" in refusal(tmp_path)
    assert "typo.jpg does not exist" in refusal(tmp_path / "typo.jpg")
    assert "two calibrations" in refusal(clip(tmp_path / "one"), clip(tmp_path / "two"))
    assert "one/transforms.json and two/transforms.json" in refusal(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"rig": "kitti"}, {"fov_deg": 0}, {"fov_deg": math.nan}, {"camera_height_m": 160}, {"max_side": 8}],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(ScubeError):
        CaptureOptions(**options)


def test_a_results_cameras_load_with_the_original_photos(tmp_path):
    files = photos(tmp_path / "photos", "left", "front", "right")
    first = read(*files, rig="waymo", max_side=48)
    write_cameras(first, tmp_path / "cameras.json")
    again = read(tmp_path / "photos", tmp_path / "cameras.json", max_side=48)
    assert again.posed and names(again) == names(first)
    for view, twin in zip(again.views, first.views, strict=True):
        assert torch.allclose(view.camera.rays(), twin.camera.rays(), atol=1e-5)
        assert torch.allclose(view.camera.position, twin.camera.position, atol=1e-5)
