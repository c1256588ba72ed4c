import math
from dataclasses import replace

import pytest
import torch

from scube.core.labels import Label
from scube.perception.vehicle_finder import VOTERS, Votes, level_frames
from scube.perception.vehicle_fitting import fitted, on_ground, onto_vehicles
from scube.perception.vehicles import distinct, find_vehicles
from tests.perception.readings import read_street, street_camera
from tests.vehicles import SALOON, read_vehicles

CAMERA = street_camera(size=(192, 128))
ONCOMING = replace(SALOON, position_m=(13.0, 3.0, 0.0), yaw=3.0)
CELLS = read_vehicles(CAMERA, SALOON, ONCOMING)
SHOWN = CELLS.classes[..., Label.VEHICLE] > 0


def noisy_votes():
    rays, depth_m = CAMERA.rays()[VOTERS], CELLS.depth_m[VOTERS][..., None]
    places = torch.tensor([[*one.position_m, one.yaw] for one in (SALOON, ONCOMING)])[
        (rays[..., 1] > 0).long()
    ]
    offsets_m = (places[..., :3] - CAMERA.position - rays * depth_m)[..., None, :] @ level_frames(rays)
    noise_m = 0.2 * torch.randn(rays.shape, generator=torch.Generator().manual_seed(0))
    turns = places[..., 3:] - torch.atan2(rays[..., 1:2], rays[..., :1])
    headings = torch.cat([turns.cos(), turns.sin(), (2 * turns).cos(), (2 * turns).sin()], dim=-1)
    shape = torch.tensor([*map(math.log, (*SALOON.size_m, SALOON.waist_m)), *SALOON.cabin, 0])
    return Votes(depth_m.log(), offsets_m[..., 0, :] + noise_m, headings, shape + 0 * depth_m, 0 * depth_m)


def test_noisy_votes_elect_each_vehicle_once():
    found = distinct(find_vehicles(noisy_votes(), CELLS))
    assert len(found) == 2
    for vehicle, truth in zip(found, (SALOON, ONCOMING), strict=True):
        assert math.dist(vehicle.position_m, truth.position_m) < 0.15
        assert (vehicle.yaw - truth.yaw + 0.02) % math.tau < 0.04


def test_a_toy_is_no_vehicle():
    assert not find_vehicles(noisy_votes(), CELLS.scaled(0.2))


def test_what_lies_no_way_in_particular_is_no_vehicle():
    votes = noisy_votes()
    assert not find_vehicles(replace(votes, headings=votes.headings / 2), CELLS)


def test_a_small_floating_solid_grows_to_the_outline_and_down_to_the_road():
    small = replace(SALOON, position_m=(9.0, -2.5, 0.2), height_m=1.0, waist_m=0.65)
    own = SHOWN & (CAMERA.rays()[..., 1] < 0)
    grown = fitted(small, CAMERA.position, CAMERA.rays()[own], CELLS.depth_m[own])
    standing = on_ground(grown, CAMERA.unproject(CELLS.depth_m)[CELLS.ground > 0])
    assert (standing.position_m[2], standing.height_m) == pytest.approx((0, 1.45), abs=0.08)


def test_cells_of_other_classes_do_not_vote():
    assert not find_vehicles(noisy_votes(), read_street(CAMERA))


def test_of_two_in_one_place_the_better_backed_stays():
    double = replace(SALOON, position_m=(9.8, -2.3, 0.0))
    assert distinct({double: 1.0, ONCOMING: 2.0, SALOON: 3.0}) == [SALOON, ONCOMING]


def test_guessed_depth_moves_onto_the_solids_and_nothing_else_does():
    trailing = replace(CELLS, depth_m=CELLS.depth_m * (1 + 0.1 * SHOWN))
    moved = onto_vehicles(trailing, [SALOON, ONCOMING, replace(SALOON, position_m=(-9.0, 0.0, 0.0))])
    assert moved.vehicles == (SALOON, ONCOMING)
    assert float((moved.depth_m - CELLS.depth_m)[SHOWN].abs().median()) == pytest.approx(0, abs=0.08)
    assert torch.equal(moved.depth_m[~SHOWN], CELLS.depth_m[~SHOWN])


@pytest.mark.parametrize(("lengths", "joins"), [(1.7, True), (3.0, False)])
def test_depth_that_trails_behind_a_solid_joins_it_unless_it_is_another_vehicles(lengths, joins):
    behind = replace(CELLS, depth_m=CELLS.depth_m + lengths * SALOON.length_m * SHOWN)
    assert onto_vehicles(behind, [SALOON]).vehicles == (SALOON,) * joins


def test_matched_depth_stays():
    matched = replace(CELLS, depth_m=1.05 * CELLS.depth_m, matched=SHOWN)
    assert torch.equal(onto_vehicles(matched, [SALOON]).depth_m, matched.depth_m)
