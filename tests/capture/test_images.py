import math
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

from scube.capture.images import read_photo
from scube.core.errors import ScubeError
from tests.capture.samples import fovs_deg, names, photo, photos, quick, read, refusal, save, says

ORANGE = (230, 120, 20)


def half_orange(size=(96, 64)):
    """Orange on the left and black on the right."""
    image = Image.new("RGB", size)
    image.paste(ORANGE, (0, 0, size[0] // 2, size[1]))
    return image


def exif_with(**tags):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base[name]: value for name, value in tags.items()}
    return exif


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.JPG", "RGB"),
        ("a.jpg", "CMYK"),
        ("a.png", "P"),
        ("é b.png", "RGBA"),
        ("a.webp", "RGB"),
        ("a.heic", "RGB"),
    ],
)
def test_every_format_gives_the_same_colours(tmp_path, name, mode):
    image = half_orange().quantize() if mode == "P" else half_orange().convert(mode)
    (view,) = read(save(tmp_path / name, image)).views
    assert view.name == name
    assert view.image[30, 20].tolist() == pytest.approx(ORANGE, abs=6)
    assert view.valid.all()


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_sixteen_bit_grey_keeps_its_contrast(tmp_path, bits):
    ramp = np.tile(np.linspace(0, 2**bits - 1, 65).astype(np.uint16), (64, 1))
    (view,) = read(save(tmp_path / "a.png", ramp)).views
    assert view.image[0, [0, 32, 64], 1].tolist() == [0, 127, 255]


def test_transparent_pixels_are_not_valid(tmp_path):
    image = half_orange().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 96, 16))
    (view,) = read(save(tmp_path / "a.png", image), max_side=48).views
    assert not view.valid[:8].any() and view.valid[8:].all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_exif_rotation_turns_the_photo_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    path = save(tmp_path / f"a.{suffix}", half_orange(), exif=exif.tobytes())
    (view,) = read(path, max_side=48).views
    assert (view.camera.width, view.camera.height) == (32, 48)
    assert view.image[5, 28].tolist() == pytest.approx(ORANGE, abs=6)


def test_a_colour_profile_is_converted_to_srgb(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    (view,) = read(save(tmp_path / "a.png", half_orange(), icc_profile=red_and_blue_swapped)).views
    assert view.image[30, 20].tolist() == pytest.approx(ORANGE[::-1], abs=2)


def test_a_broken_colour_profile_is_ignored(tmp_path):
    (view,) = read(save(tmp_path / "a.png", half_orange(), icc_profile=b"junk")).views
    assert tuple(view.image[30, 20].tolist()) == ORANGE


def test_shrinking_is_antialiased_and_nothing_is_enlarged(tmp_path):
    path = save(tmp_path / "a.png", np.tile(np.uint8([0, 255]), (120, 150)))
    assert read_photo(path, "a", 100).pixels[:, 3:-3].std() < 5
    assert read_photo(path, "a", 1024).size == (300, 120)


def test_a_jpeg_decoded_in_draft_keeps_its_geometry(tmp_path):
    path = save(tmp_path / "a.jpg", half_orange((1202, 801)).convert("L"))
    row = read_photo(path, "a", 100).pixels[30, :, 0]
    assert row.sum() / row[0] == pytest.approx(50, abs=0.1)


def test_the_equivalent_focal_length_is_read_on_the_diagonal(tmp_path):
    capture = read(photo(tmp_path / "a.jpg", (80, 60), exif=exif_with(FocalLengthIn35mmFilm=26)))
    assert capture.views[0].camera.fx == pytest.approx(26 / math.hypot(36, 24) * 100)
    assert says(capture, "a.jpg", "EXIF")


@pytest.mark.parametrize(
    ("recorded_size", "fov_deg"),
    [((3600, 2400), 90), ((3600, 3600), 62), ((96, 64), 62)],
    ids=["shrunk", "cropped", "stale resolution"],
)
def test_the_sensor_gives_the_focal_length_only_when_consistent(tmp_path, recorded_size, fov_deg):
    width, height = recorded_size
    exif = exif_with(
        FocalLength=18.0, FocalPlaneXResolution=2540.0, ExifImageWidth=width, ExifImageHeight=height
    )
    assert fovs_deg(read(photo(tmp_path / "a.jpg", exif=exif))) == [fov_deg]


def test_the_users_field_of_view_beats_the_rig_which_beats_exif(tmp_path):
    path = photo(tmp_path / "a.jpg", exif=exif_with(FocalLengthIn35mmFilm=18))
    assert fovs_deg(read(path)) == [90]
    assert fovs_deg(read(path, rig="waymo")) == [50]
    assert fovs_deg(read(path, rig="waymo", fov_deg=70)) == [70]


SPOILERS = {
    "is empty": lambda path: path.write_bytes(b""),
    "is cut off": lambda path: path.write_bytes(photo(path).read_bytes()[:1500]),
    "is not a JPEG": lambda path: path.write_text("<html>"),
    "is tiny": lambda path: photo(path, (1, 1)),
    "is one flat colour": lambda path: save(path, Image.new("RGB", (64, 64), "blue")),
    "is wholly masked or transparent": lambda path: save(path, Image.new("RGBA", (64, 64)), format="PNG"),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_an_unusable_photo_is_named_and_is_fatal_only_alone(tmp_path, cause):
    SPOILERS[cause](tmp_path / "bad.jpg")
    assert refusal(tmp_path).startswith(f"bad.jpg {cause}")
    photos(tmp_path, "good")
    capture = read(tmp_path)
    assert names(capture) == ["good.jpg"]
    assert says(capture, "left out", f"bad.jpg {cause}")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    png = bytearray(photo(tmp_path / "a.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    assert "250 megapixels" in refusal(tmp_path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
@quick
@given(damage=st.dictionaries(st.integers(0, 300), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_photo_is_read_or_named(tmp_path, suffix, damage):
    path = tmp_path / f"whole.{suffix}"
    if not path.exists():
        photo(path, exif=exif_with(FocalLengthIn35mmFilm=26).tobytes())
    content = bytearray(path.read_bytes())
    for offset, value in damage.items():
        content[offset] = value
    (tmp_path / "damaged").write_bytes(content)
    try:
        read_photo(tmp_path / "damaged", "damaged", 64)
    except ScubeError as error:
        assert str(error).startswith("damaged ")
