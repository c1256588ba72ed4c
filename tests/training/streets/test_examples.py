import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from scube.training.streets import examples


@pytest.fixture(autouse=True)
def small_photos(monkeypatch):
    monkeypatch.setattr(examples, "RIG_SIZE_PX", (48, 32))
    monkeypatch.setattr(examples, "PHONE_SIZE_PX", (48, 36))


def test_the_posed_rig_is_written_with_opengl_axes(street, tmp_path):
    examples.write_posed_rig(street, tmp_path)
    frames = {
        frame["camera"]: frame for frame in json.loads((tmp_path / "transforms.json").read_text())["frames"]
    }
    right, up, back, position = np.array(frames["front"]["transform_matrix"])[:3].T
    assert np.stack([right, up, back]) == pytest.approx(np.array([(0, -1, 0), (0, 0, 1), (-1, 0, 0)]))
    assert position == pytest.approx([0, 0, 1.6])
    assert frames["front_left"]["transform_matrix"][1][2] < 0  # Its back points to the right.
    for frame in frames.values():
        assert Image.open(tmp_path / frame["file_path"]).size == (frame["w"], frame["h"])


def test_the_phone_photo_tells_its_focal_length(street, tmp_path):
    examples.write_phone_photo(street, tmp_path)
    tags = Image.open(tmp_path / "photo.jpg").getexif().get_ifd(ExifTags.IFD.Exif)
    assert tags[ExifTags.Base.FocalLengthIn35mmFilm] == 26
