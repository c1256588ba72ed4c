import numpy as np
import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label
from scube.training.streets import make_street

AHEAD = Camera.from_fov(160, 100, 80, pose_from_angles((0, 0, 1.6)))


@pytest.fixture(scope="module")
def photo(street):
    return street.photograph(AHEAD)


def test_a_photo_has_the_cameras_size_and_the_promised_types(photo):
    assert (photo.image.shape, photo.image.dtype) == ((100, 160, 3), torch.uint8)
    assert (photo.depth_m.shape, photo.depth_m.dtype) == ((100, 160), torch.float32)
    assert (photo.labels.shape, photo.labels.dtype) == ((100, 160), torch.uint8)
    assert (photo.sky.shape, photo.sky.dtype) == ((100, 160), torch.float32)


def test_a_seed_repeats_its_street_and_another_seed_does_not(street, photo):
    again = make_street(31)
    assert again.caption == street.caption
    assert torch.equal(again.photograph(AHEAD).image, photo.image)
    assert not torch.equal(make_street(25).photograph(AHEAD).labels, photo.labels)


def test_the_view_ahead_has_road_below_and_sky_above(photo):
    assert photo.labels[-1, 80] == Label.ROAD
    assert (photo.labels[:20] == Label.SKY).any()
    assert {Label.BUILDING, Label.VEGETATION, Label.VEHICLE} <= set(photo.labels.unique().tolist())


def test_depth_labels_and_matte_agree_on_the_sky(photo):
    assert torch.equal(photo.depth_m.isinf(), photo.sky > 0.5)
    assert torch.equal(photo.labels == Label.SKY, photo.sky > 0.5)
    assert (photo.depth_m > 0).all()


def test_the_matte_is_partial_on_outlines(photo):
    assert ((photo.sky > 0) & (photo.sky < 1)).sum() > 100


def test_road_pixels_unproject_onto_the_ground_for_a_tilted_off_centre_camera(street):
    camera = Camera(360, 240, 270, 330, 150, 135, pose_from_angles((1, 0.3, 2), 20, -15, 6))
    photo = street.photograph(camera)
    points = camera.unproject(photo.depth_m)[(photo.labels == Label.ROAD) & (photo.depth_m < 20)]
    assert len(points) > 1000
    for x, y, z in points[::500].tolist():
        assert z == pytest.approx(street.ground_height_m(x, y), abs=0.03)


def test_the_ground_has_no_cracks(street):
    from_above = Camera.from_fov(200, 200, 90, pose_from_angles((20, 0, 80), pitch_deg=-90))
    assert street.photograph(from_above).sky.max() == 0


def test_overlapping_cameras_show_a_surface_in_the_same_colour(street, photo):
    turned = Camera.from_fov(160, 100, 80, pose_from_angles((0, 0, 1.6), yaw_deg=30))
    pixels, _ = turned.project(AHEAD.position + AHEAD.rays()[20:80, 10:70])
    columns, rows = pixels.long().unbind(-1)
    difference = street.photograph(turned).image[rows, columns].float() - photo.image[20:80, 10:70]
    assert difference.abs().median() <= 4


def test_random_cameras_stand_at_eye_level_with_room_in_front(street):
    rng = np.random.default_rng(0)
    for _ in range(12):
        camera = street.random_camera(rng, 32, 24, 60)
        x, y, z = camera.position.tolist()
        assert 1.2 <= z - street.ground_height_m(x, y) <= 2.3
        assert abs(camera.forward[2]) <= np.sin(np.radians(10.01))
        assert street.photograph(camera).depth_m.min() > 0.5
