import numpy as np
import pytest

from scube.training.streets import make_street
from scube.training.streets.captions import AMOUNTS, HOURS, PLACES, write_caption
from scube.training.streets.people import pedestrian
from scube.training.streets.setting import District, Hour, Weather, choose_setting
from scube.training.streets.vehicles import CARS, HEAVY, vehicle

SETTINGS = [choose_setting(np.random.default_rng(seed)) for seed in range(200)]


@pytest.mark.parametrize("district", District)
def test_the_origin_is_on_the_ground_and_clear_of_obstacles(district):
    street = make_street([setting.district for setting in SETTINGS].index(district))
    assert street.setting.district is district
    assert street.ground_height_m(0, 0) == pytest.approx(0, abs=0.03)
    points_m = street.layout.objects.positions_m
    assert not (abs(points_m - (0, 0, 1)) < (2, 0.9, 1)).all(axis=-1).any()


def test_seeds_reach_every_hour_and_weather():
    assert {setting.hour for setting in SETTINGS} == set(Hour)
    assert {setting.weather for setting in SETTINGS} == set(Weather)


def test_captions_tell_the_setting_in_varied_words():
    setting = SETTINGS[0]
    captions = {write_caption(np.random.default_rng(seed), setting) for seed in range(30)}
    assert len(captions) > 25
    for caption in captions:
        assert any(place in caption for place in PLACES[setting.district])
        assert any(hour in caption for hour in HOURS[setting.hour])
        assert any(amount.split("{}")[0] in caption for amount in AMOUNTS[setting.greenery])


@pytest.mark.parametrize("shape", CARS + HEAVY)
def test_vehicles_are_built_to_their_stated_size(shape):
    points_m = vehicle(shape, model=0, is_driving=False).positions_m.reshape(-1, 3)
    length_m, width_m, height_m = np.ptp(points_m, axis=0)
    assert length_m == pytest.approx(shape.length_m, abs=0.15)
    assert shape.width_m < width_m < shape.width_m + 0.4  # With the mirrors.
    assert height_m == pytest.approx(max(shape.height_m, shape.cargo_height_m), abs=0.05)


def test_people_are_life_size():
    assert all(1.5 < pedestrian(model).positions_m[..., 2].max() < 1.92 for model in range(10))
