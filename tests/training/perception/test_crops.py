from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scube.core.labels import Label
from scube.training.perception.crops import CROP_SIZE, random_crop
from scube.training.perception.photos import Photo, labelled_sources, leniency_matrix
from tests.perception.readings import capture_of, read_street, street_camera

CAMERA = street_camera(1.5, pitch=-3, roll=2, size=(480, 320))
CELLS = read_street(CAMERA)
LABELS = CELLS.classes.argmax(-1).byte()
IMAGE = (40 + 140 * (LABELS == Label.ROAD))[..., None].repeat(1, 1, 3).byte()
VIEW = replace(capture_of(CAMERA).views[0], image=IMAGE, measured_depth_m=CELLS.depth_m)
PHOTO = Photo(VIEW, -CAMERA.rotation[2] / 1.5, LABELS, leniency_matrix())


@given(st.integers(0, 1000))
def test_picture_depth_classes_and_ground_agree_after_any_augmentation(seed):
    crop = random_crop(PHOTO, np.random.default_rng(seed))
    assert crop.image.shape[1::-1] == CROP_SIZE
    road = crop.accepted.argmax(-1) == Label.ROAD
    on_ground = (crop.rays * crop.depth_m[..., None])[road] @ crop.ground
    assert (on_ground - 1).abs().median() < 0.01
    bright = crop.image[..., 1] > (crop.image[..., 1].float().min() + crop.image[..., 1].max()) / 2
    assert abs(bright.float().mean() - road.float().mean()) < 0.02


def test_held_out_photos_are_never_offered_for_training(tmp_path):
    (tmp_path / "labels/camvid/images").mkdir(parents=True)
    for name in "Seq05VD_f1", "0016E5_1":
        Image.new("RGB", (8, 8)).save(tmp_path / f"labels/camvid/images/{name}.jpg")
    assert [source.name for source in labelled_sources(tmp_path, held_out=False)] == ["camvid-0016E5_1"]
    assert [source.name for source in labelled_sources(tmp_path, held_out=True)] == ["camvid-Seq05VD_f1"]
