"""Kerbs and pavements, and what stands on them. A kerb's site has y pointing away from the traffic."""

import math
from itertools import pairwise

import numpy as np

from scube.core.labels import Label
from scube.training.streets import furniture
from scube.training.streets.chance import pick, spaced
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import sheet
from scube.training.streets.plants import Species
from scube.training.streets.plots import grow
from scube.training.streets.setting import District, Hour
from scube.training.streets.site import PAVING_STEP_M, Site, steps
from scube.training.streets.traffic import put_pedestrian

KERB_STONE = Material(Label.SIDEWALK, (0.66, 0.65, 0.62), Pattern.STONE)
KERB_WIDTH_M = 0.18


def _kerb(site: Site, edge: np.ndarray, inward: np.ndarray) -> None:
    """The face and top of the kerb along a line of points."""
    is_rural = site.style.setting.district is District.COUNTRY
    top = np.add(edge, (0, 0, site.style.kerb_m))
    profile = np.stack([edge - (0, 0, 0.05), top, top + KERB_WIDTH_M * inward], axis=1)
    site.lay(sheet(profile, site.style.grass if is_rural else KERB_STONE))


def lay_footway(kerb: Site, length_m: float) -> None:
    style = kerb.style
    _kerb(kerb, steps((0, length_m), PAVING_STEP_M)[:, None] * (1, 0, 0), np.array([0, 1, 0]))
    if style.verge_m:
        kerb.pave((0, length_m), (KERB_WIDTH_M, style.verge_m), style.kerb_m, style.grass)
    kerb.pave(
        (0, length_m), (max(style.verge_m, KERB_WIDTH_M), style.footway_m), style.kerb_m, style.pavement
    )


def lay_corner(kerb: Site) -> None:
    """The quarter circle of pavement that follows a footway ending at this site, turning away to the left."""
    style = kerb.style
    angles = np.linspace(0, math.pi / 2, 7)
    outward = np.stack([np.sin(angles), -np.cos(angles), 0 * angles], axis=1)
    center = np.array([0, style.footway_m, 0])
    _kerb(kerb, center + style.footway_m * outward, -outward)
    fan = center + np.stack([(style.footway_m - KERB_WIDTH_M) * outward, 0 * outward], axis=1)
    kerb.at(0, 0, style.kerb_m).lay(sheet(fan, style.pavement))
    kerb.pave((0, style.footway_m), (0, style.footway_m), 0, style.asphalt)


def lay_median(center: Site, length_m: float) -> None:
    """A planted island along the site's x axis."""
    rng, style, half_m = center.rng, center.style, center.style.main_road.median_m / 2
    corners = np.array([(0, -half_m, 0), (length_m, -half_m, 0), (length_m, half_m, 0), (0, half_m, 0)])
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        side_m = float(np.linalg.norm(end - start))
        along = (end - start) / side_m
        _kerb(center, start + steps((0, side_m), PAVING_STEP_M)[:, None] * along, np.cross((0, 0, 1), along))
    inner_m = half_m - KERB_WIDTH_M
    center.pave((KERB_WIDTH_M, length_m - KERB_WIDTH_M), (-inner_m, inner_m), style.kerb_m, style.grass)
    species = pick(rng, [style.street_tree, Species.SHRUB])
    for x in spaced(rng, 2, length_m - 2, (6, 12)):
        if rng.random() < style.setting.greenery.value:
            grow(center.at(x, 0, style.kerb_m), species, 0.8)


def _light(footway: Site, length_m: float) -> None:
    lamp, bulb = furniture.street_lamp(footway.rng, footway.style.lamp_light)
    for x in spaced(footway.rng, 0, length_m, (26, 34)):
        footway.at(x, 0.5).stand(lamp)
        footway.at(x, 0.5).at(*bulb).shine(footway.style.lamp_light)


def _string_wires(footway: Site, length_m: float) -> None:
    pole, hooks = furniture.utility_pole(footway.rng)
    places = [footway.at(x, 0.7) for x in spaced(footway.rng, 0, length_m, (24, 38))]
    for place in places:
        place.stand(pole)
    for start, end in pairwise(places):
        spans = [(start.at(*hook).scene_point(), end.at(*hook).scene_point()) for hook in hooks]
        if footway.rng.random() < 0.4:
            across = start.at(footway.rng.uniform(-8, 8), -2 * footway.style.main_road.half_width_m - 9, 5.5)
            spans.append((spans[0][0], across.scene_point()))
        footway.contents.objects.extend(furniture.wire(*span) for span in spans)


def furnish_footway(kerb: Site, length_m: float) -> None:
    rng, style, setting = kerb.rng, kerb.style, kerb.style.setting
    footway = kerb.at(0, 0, style.kerb_m)
    is_rural = setting.district is District.COUNTRY
    if setting.hour is Hour.NIGHT or rng.random() < (0.1 if is_rural else 0.75):
        _light(footway, length_m)
    if setting.district is not District.DOWNTOWN and rng.random() < 0.35:
        _string_wires(footway, length_m)
    if rng.random() < 0.3 + setting.greenery.value:
        for x in spaced(rng, 2, length_m, (8, 13)):
            if rng.random() < setting.greenery.value:
                grow(
                    footway.at(x, max(style.verge_m / 2, 0.8)),
                    style.street_tree,
                    0.8 if setting.is_urban else 1,
                )
    for x in spaced(rng, 0, length_m, (30, 120) if is_rural else (10, 50)):
        footway.at(x, 0.45, yaw=math.pi * rng.integers(2)).stand(furniture.road_sign(rng))
    if is_rural:
        return
    for x in spaced(rng, 0, length_m - 5, (5, 28) if setting.is_urban else (10, 60)):
        if not footway.at(x, 0).is_distant:
            footway.at(x, 0.4).rest(furniture.clutter(rng))
    for x in spaced(rng, 0, length_m, (0.6, (12 if setting.is_urban else 45) / (0.25 + style.traffic))):
        put_pedestrian(footway.at(x, rng.uniform(max(style.verge_m, 0.8) + 0.3, style.footway_m - 0.3)))
