"""Checks on the real samples, in the folder that SCUBE_DATA names."""

import pytest

from tests.capture.samples import read, refusal, yaws_deg


def test_the_nuscenes_preset_agrees_with_its_calibration(real_data):
    folder = real_data / "validation/nuscenes-0061"
    calibrated = read(folder)
    preset = read(*(folder / view.name for view in calibrated.views), rig="nuscenes")
    assert calibrated.posed and calibrated.assumptions == ()
    for real_deg, preset_deg in zip(yaws_deg(calibrated), yaws_deg(preset), strict=True):
        assert abs((real_deg - preset_deg + 180) % 360 - 180) <= 3


@pytest.mark.parametrize(
    ("folder", "count"),
    [
        ("formats", 8),
        ("photos", 3),
        ("lund", 8),
        ("instant_ngp_fox", 2),
        ("colmap_binary", 6),
        ("colmap_text", 4),
    ],
)
def test_wild_photos_load_with_their_contrast(real_data, folder, count):
    views = read(real_data / "wild" / folder).views
    assert len(views) == count
    assert all(view.image.float().std() > 20 for view in views)


def test_a_calibration_without_its_photos_names_the_cause(real_data):
    assert "No photo" in refusal(real_data / "wild/nerfstudio")
