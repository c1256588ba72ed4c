from dataclasses import replace

import torch

from scube.core.labels import Label
from scube.perception.movers import without_movers
from tests.perception.readings import read_street, street_camera


def seen_from(x_m, car_at_m):
    """A street with the back of a car standing across it."""
    camera = street_camera()
    pose = camera.camera_to_scene.clone()
    pose[0, 3] = x_m
    cells = read_street(replace(camera, camera_to_scene=pose), 60)
    distance_m = torch.full_like(cells.depth_m, car_at_m - x_m)
    _, y, z = cells.camera.unproject(distance_m).unbind(-1)
    car = (y.abs() < 1) & (z > 0) & (z < 1.5)
    classes = cells.classes.where(~car[..., None], torch.eye(len(Label))[Label.VEHICLE])
    return replace(cells, depth_m=distance_m.where(car, cells.depth_m), classes=classes), car


def test_a_car_driving_ahead_stays_only_where_it_was_last_seen():
    views, cars = zip(*(seen_from(x_m, x_m + 8) for x_m in (0, 4, 8)), strict=True)
    left = [float(cells.valid[car].mean()) for cells, car in zip(without_movers(views), cars, strict=True)]
    assert left == [0, 0, 1]


def test_a_parked_car_stays_in_every_photo():
    views = [seen_from(x_m, 14)[0] for x_m in (0, 4, 8)]
    assert all(cells.valid.all() for cells in without_movers(views))
