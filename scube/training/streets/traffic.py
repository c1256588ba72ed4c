"""Vehicles and people, put where they belong."""

import math

from scube.training.streets.chance import pick, spaced
from scube.training.streets.people import cyclist, pedestrian
from scube.training.streets.site import Site, Span
from scube.training.streets.style import Roadway
from scube.training.streets.vehicles import CARS, HEAVY, Shape, vehicle

MODELS = 20  # Of each shape of vehicle. They are built once and shared by all streets.
PEOPLE = 80
RIG_ROOM_M = (3.5, 1.2)  # Kept clear ahead of and beside the origin, for the rig's own car.
HEADLIGHT = (3.0, 2.8, 2.3)


def _blocks_rig(site: Site, length_m: float, width_m: float) -> bool:
    cos, sin = abs(math.cos(site.yaw)), abs(math.sin(site.yaw))
    along_m, across_m = (cos * length_m + sin * width_m) / 2, (sin * length_m + cos * width_m) / 2
    return (
        abs(site.x_m) < RIG_ROOM_M[0] + along_m
        and abs(site.y_m - site.land.rig_y_m) < RIG_ROOM_M[1] + across_m
    )


def _put_vehicle(site: Site, shape: Shape, is_driving: bool) -> None:
    if _blocks_rig(site, shape.length_m, shape.width_m) or (site.is_distant and site.rng.random() < 0.7):
        return
    site.rest(vehicle(shape, int(site.rng.integers(MODELS)), is_driving))
    site.contents.vehicles.append(shape.solid(site.scene_point(), site.scene_yaw()))
    if is_driving:
        site.at(shape.length_m / 2 + 4, 0, 1.2).shine(HEADLIGHT)


def park_car(site: Site) -> None:
    askew = site.at(0, site.rng.normal(0, 0.07), yaw=site.rng.normal(0, 0.02))
    _put_vehicle(askew, pick(site.rng, CARS), is_driving=False)


def park_lorry(site: Site) -> None:
    _put_vehicle(site, pick(site.rng, HEAVY), is_driving=False)


def fill_lanes(road: Site, roadway: Roadway, span: Span) -> None:
    """Moving traffic on a road whose centre line is the site's x axis."""
    rng, style = road.rng, road.style
    for lane_y in roadway.lane_centers_m:
        yaw = 0 if (lane_y > 0) == style.drives_on_left else math.pi
        x = span[0]
        while True:
            shape = pick(rng, HEAVY if rng.random() < 0.08 else CARS)
            x += 2 + rng.exponential(7 / (style.traffic + 0.07)) + shape.length_m
            if x > span[1]:
                break
            place = road.at(
                x - shape.length_m / 2, lane_y + rng.normal(0, 0.15), yaw=yaw + rng.normal(0, 0.012)
            )
            _put_vehicle(place, shape, is_driving=True)


def line_kerb(kerb: Site, roadway: Roadway, length_m: float) -> None:
    """Parked cars or cyclists along the edge of the road."""
    rng, yaw = kerb.rng, 0 if kerb.style.drives_on_left else math.pi
    if roadway.has_parking:
        for x in spaced(rng, 6, length_m - 8, (5.7, 7)):
            if rng.random() < kerb.style.parking:
                park_car(kerb.at(x, -1.15, yaw=yaw))
    for x in spaced(rng, 0, length_m, (20, 260)):
        place = kerb.at(x, -roadway.shoulder_m - 0.1, yaw=yaw)
        if not place.is_distant and not _blocks_rig(place, 2, 0.6):
            place.rest(cyclist(int(rng.integers(PEOPLE))))


def put_pedestrian(site: Site) -> None:
    """Someone walking either way along x."""
    if not site.is_distant and not _blocks_rig(site, 0.6, 0.6):
        yaw = pick(site.rng, [0, math.pi]) + site.rng.normal(0, 0.35)
        site.at(0, 0, yaw=yaw).stand(pedestrian(int(site.rng.integers(PEOPLE))))
