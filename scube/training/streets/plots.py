"""What lines a road: plots with buildings, gardens, car parks and fields. Each has its front along x."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scube.core.labels import Label
from scube.training.streets import buildings, furniture
from scube.training.streets.chance import pick, pick_weighted, shade_of, spaced
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import loft
from scube.training.streets.plants import Species, plant
from scube.training.streets.setting import District, Greenery, Season
from scube.training.streets.site import Site, Span, steps
from scube.training.streets.style import DRY_GROUND, LAWNS, PAVEMENTS
from scube.training.streets.traffic import park_car, park_lorry

PLOT_DEPTH_M = 30.0
PLANT_MODELS = 24  # Of each species. They are built once and shared by all streets.
OVERLAY_M = 0.02  # How far one ground cover lies above another.
GARDEN_TREES = {Species.BROADLEAF: 7, Species.CONIFER: 2, Species.POPLAR: 1}
GROVE_TREES = {Species.BROADLEAF: 3, Species.CONIFER: 6, Species.POPLAR: 1}
# Trees with room grow to 35 m. Were they all of one size, a network would judge their distance by it.
TREE_SIZES = {District.PARKWAY: 1.8, District.COUNTRY: 1.4}
SIZE_SPREAD, OUT_OF_SEASON = 0.25, 0.3  # Of the trees of an uneven street.


def grow(site: Site, species: Species, size: float = 1) -> None:
    rng, season = site.rng, site.style.setting.season
    if site.style.setting.is_uneven:
        size *= rng.lognormal(0, SIZE_SPREAD)
        season = pick(rng, list(Season)) if rng.random() < OUT_OF_SEASON else season
    model = plant(species, season, int(rng.integers(PLANT_MODELS)), site.is_distant)
    site.at(0, 0, yaw=rng.uniform(0, 2 * math.pi)).stand(model, size * rng.uniform(0.8, 1.15))


def _scatter_trees(
    site: Site, x: Span, y: Span, places: float, odds: dict[Species, int] = GARDEN_TREES
) -> None:
    rng, size = site.rng, TREE_SIZES.get(site.style.setting.district, 1)
    for _ in range(rng.poisson(places * site.style.setting.greenery.value)):
        grow(site.at(rng.uniform(*x), rng.uniform(*y)), pick_weighted(rng, odds), size)


def _scatter_shrubs(site: Site, x: Span, y: Span, count: float) -> None:
    for _ in range(0 if site.is_distant else site.rng.poisson(count)):
        grow(site.at(site.rng.uniform(*x), site.rng.uniform(*y)), Species.SHRUB)


def _enclose(site: Site, length_m: float, odds: float) -> None:
    if not site.is_distant and site.rng.random() < odds:
        site.rest(furniture.boundary(site.rng, length_m))


def _bank(site: Site, width_m: float, cover: Material) -> None:
    """On an uneven street, often a ridge of earth along the plot, which hides the ground behind it."""
    rng = site.rng
    if not site.style.setting.is_uneven or rng.random() < 0.35:
        return
    foot_m, depth_m = rng.uniform(0, 4), rng.uniform(7, 26)
    x, y = np.meshgrid(steps((0, width_m), 2), steps((0, depth_m), 1.5), indexing="ij")
    ridge = np.tanh(np.minimum(x, width_m - x) / 4) * np.sin(np.pi * y / depth_m) ** 2
    site.lay(loft(np.stack([x, foot_m + y, depth_m * rng.uniform(0.04, 0.15) * ridge], axis=-1), cover))


def _home(site: Site, width_m: float) -> None:
    rng = site.rng
    setback_m, depth_m, drive_m = rng.uniform(4, 9), rng.uniform(7.5, 11), width_m - 4.2
    house_m = min(drive_m - 1.3, rng.uniform(9, 14))
    site.at(drive_m - house_m, setback_m).build(buildings.house(rng, house_m, depth_m), house_m)
    if rng.random() < 0.6:
        site.at(drive_m, setback_m + 1.5).build(buildings.garage(rng, 3.6, 6), 3.6)
    apron_m = -site.style.footway_m + 0.2
    site.pave((drive_m + 0.2, drive_m + 3.4), (apron_m, setback_m + 1.5), OVERLAY_M, site.style.pavement)
    if rng.random() < 0.55:
        park_car(site.at(drive_m + 1.8, setback_m - 1.5, yaw=pick(rng, [-1, 1]) * math.pi / 2))
    _enclose(site.at(0, 0.1), drive_m, 0.6)
    _enclose(site.at(0.3, 1, yaw=math.pi / 2), 22, 0.45)
    _scatter_shrubs(site, (1, drive_m - 1), (setback_m - 2, setback_m - 0.8), 3)
    _scatter_trees(site, (0, drive_m - 1), (1, setback_m - 2.5), 1)
    _scatter_trees(site, (0, width_m), (setback_m + depth_m + 3, PLOT_DEPTH_M), 1.6)


def _terrace(site: Site, width_m: float) -> None:
    rng = site.rng
    count = max(round(width_m / rng.uniform(5.5, 8)), 1)
    unit_m, setback_m, depth_m = width_m / count, pick(rng, [0.2, 2.0, 3.5]), rng.uniform(9, 12)
    is_uniform = rng.random() < 0.5
    unit = buildings.townhouse(rng, unit_m, depth_m)
    for index in range(count):
        front = site.at(index * unit_m, 0)
        front.at(0, setback_m).build(unit, unit_m)
        unit = unit if is_uniform else buildings.townhouse(rng, unit_m, depth_m)
        if setback_m > 1:
            _enclose(front, unit_m - 1.3, 0.8)
            _scatter_shrubs(front, (1, unit_m - 1), (1, setback_m - 0.8), 0.6)
    _scatter_trees(site, (0, width_m), (setback_m + depth_m + 4, PLOT_DEPTH_M), 2)


def _street_wall(builder: Callable, depth_m: Span) -> Callable[[Site, float], None]:
    """A plot whose building fills its width, at or near the pavement."""

    def fill(site: Site, width_m: float) -> None:
        parts = builder(site.rng, width_m, site.rng.uniform(*depth_m))
        site.at(0, pick(site.rng, [0.1, 0.1, 0.4, 1.5])).build(parts, width_m)

    return fill


def _parking_row(site: Site, width_m: float) -> None:
    """Bays side by side along x, 5 m deep."""
    paint = Material(Label.ROAD, (0.85, 0.85, 0.82), Pattern.ROAD_PAINT)
    for bay in range(int((width_m - 1) / 2.6)):
        left = 0.5 + 2.6 * bay
        site.pave((left, left + 0.1), (0, 5), 2 * OVERLAY_M, paint)
        if site.rng.random() < site.style.parking:
            park_car(site.at(left + 1.35, 2.5, OVERLAY_M, pick(site.rng, [-1, 1]) * math.pi / 2))


def _car_park(site: Site, width_m: float) -> None:
    site.pave((0, width_m), (1, PLOT_DEPTH_M - 4), OVERLAY_M, site.style.asphalt)
    for row_m in (2, 13.5, 19):
        _parking_row(site.at(0, row_m), width_m)
    _enclose(site, width_m - 6, 0.4)
    _scatter_trees(site, (0, width_m), (PLOT_DEPTH_M - 3, PLOT_DEPTH_M), 3)


def _works(site: Site, width_m: float) -> None:
    rng = site.rng
    yard_m, hall_m = rng.uniform(8, 15), width_m - rng.uniform(3, 7)
    builder = pick(rng, [buildings.warehouse] * 3 + [buildings.shops])
    site.at(1, yard_m).build(builder(rng, hall_m, PLOT_DEPTH_M - yard_m), hall_m)
    site.pave((0, width_m), (1.5, yard_m), OVERLAY_M, site.style.asphalt)
    _parking_row(site.at(0, 2), width_m - 7)
    _enclose(site, width_m - 7, 0.5)
    _scatter_trees(site, (0, width_m - 7), (0.3, 1.2), 1.5)
    if rng.random() < 0.4:
        site.at(width_m - 1, 0.5).stand(furniture.billboard(rng))


def _depot(site: Site, width_m: float) -> None:
    rng = site.rng
    gravel = Material(Label.TERRAIN, shade_of(rng, *PAVEMENTS, *DRY_GROUND), Pattern.ASPHALT)
    site.pave((0, width_m), (0, PLOT_DEPTH_M), OVERLAY_M, gravel)
    _enclose(site.at(0, 0.6), width_m, 0.9)
    site.rest(furniture.barriers(rng, int(rng.uniform(2, width_m / 2))))
    for row_m in (4, 11, 19):
        for x in spaced(rng, 1, width_m - 12, (12.5, 20)):
            if rng.random() < 0.5:
                park_lorry(site.at(x + 6, row_m))
            else:
                site.at(x, row_m).rest(furniture.container(rng))


def _wood(site: Site, width_m: float) -> None:
    """Trees behind a thick edge of undergrowth."""
    rng = site.rng
    _park(site, width_m)
    if not site.is_distant and site.style.setting.greenery is not Greenery.FEW:
        for x in spaced(rng, 2, width_m - 2, (1, 3.5)):
            grow(site.at(x, rng.uniform(2, 5), -0.3), Species.SHRUB, rng.uniform(1.2, 2.4))


def _park(site: Site, width_m: float) -> None:
    site.pave((0, width_m), (0, PLOT_DEPTH_M), OVERLAY_M, site.style.grass)
    _bank(site, width_m, site.style.grass)
    _enclose(site, width_m, 0.4)
    _scatter_trees(site, (1, width_m - 1), (2, PLOT_DEPTH_M), width_m / 3)
    _scatter_shrubs(site, (1, width_m - 1), (1, 10), width_m / 4)


def _grove(site: Site, width_m: float) -> None:
    """A deep lawn, with a belt of tall trees somewhere across it."""
    depth_m = PLOT_DEPTH_M + 30
    site.pave((0, width_m), (0, depth_m), OVERLAY_M, site.style.grass)
    _bank(site, width_m, site.style.grass)
    if site.style.setting.is_uneven:  # Small trees before tall ones, which overlap in a photo.
        for x in spaced(site.rng, 0, width_m, (6, 25)):
            grow(site.at(x, site.rng.uniform(1, 9)), Species.BROADLEAF, 0.7)
    belt_m = site.rng.uniform(6, depth_m - 15)
    _scatter_trees(site, (0, width_m), (belt_m, belt_m + 15), width_m / 3, GROVE_TREES)
    _scatter_shrubs(site, (1, width_m - 1), (belt_m - 3, belt_m), width_m / 6)


def _field(site: Site, width_m: float) -> None:
    rng = site.rng
    crop = replace(site.style.grass, color=shade_of(rng, *LAWNS, *DRY_GROUND))
    site.pave((0, width_m), (1.5, PLOT_DEPTH_M + 15), OVERLAY_M, crop)
    _bank(site, width_m, crop)
    if rng.random() < 0.5 and not site.is_distant:
        is_rail = rng.random() < 0.5
        fence = furniture.guard_rail(8) if is_rail else furniture.boundary(rng, 8)
        for x in spaced(rng, 0, width_m - 8, (8, 8)):
            site.at(x, 0.5 - site.style.footway_m if is_rail else 0.5).rest(fence)
    _scatter_trees(site, (0, 2), (2, PLOT_DEPTH_M + 15), 3)
    _scatter_shrubs(site, (0, width_m), (0, 2), 3)


@dataclass(frozen=True)
class Plot:
    fill: Callable[[Site, float], None]
    width_m: Span


HOME = Plot(_home, (14, 21))
TERRACE = Plot(_terrace, (14, 30))
SHOPS = Plot(_street_wall(buildings.shops, (10, 16)), (7, 19))
OFFICES = Plot(_street_wall(buildings.offices, (15, 26)), (16, 34))
TOWER = Plot(_street_wall(buildings.tower, (18, 27)), (20, 34))
WORKS = Plot(_works, (24, 45))
CAR_PARK = Plot(_car_park, (16, 32))
PARK = Plot(_park, (14, 35))
DEPOT = Plot(_depot, (20, 36))
WOOD = Plot(_wood, (16, 35))
GROVE = Plot(_grove, (25, 55))
FIELD = Plot(_field, (30, 70))
PLOT_ODDS: dict[District, dict[Plot, float]] = {
    District.SUBURB: {HOME: 20, PARK: 1, WOOD: 1.5, TERRACE: 1},
    District.PARKWAY: {GROVE: 10, CAR_PARK: 2, WORKS: 1, PARK: 1},
    District.TERRACES: {TERRACE: 14, SHOPS: 2, PARK: 1},
    District.HIGH_STREET: {SHOPS: 22, OFFICES: 1.5, TERRACE: 1.5, CAR_PARK: 1, PARK: 0.7},
    District.DOWNTOWN: {OFFICES: 9, TOWER: 6, SHOPS: 3, CAR_PARK: 1, DEPOT: 0.7, PARK: 1},
    District.INDUSTRIAL: {WORKS: 9, CAR_PARK: 3, DEPOT: 3, OFFICES: 1, WOOD: 2},
    District.COUNTRY: {FIELD: 8, PARK: 2, WOOD: 5, HOME: 1.5},
}


def line_with_plots(site: Site, length_m: float) -> None:
    """Fill a frontage with the district's plots, the last one stretched to its end."""
    start_m = 0.0
    while (left_m := length_m - start_m) > 7:
        plot = pick_weighted(site.rng, PLOT_ODDS[site.style.setting.district])
        if left_m < plot.width_m[0]:
            plot = SHOPS if site.style.setting.is_urban else PARK
        width_m = site.rng.uniform(*plot.width_m)
        width_m = left_m if left_m - width_m < 7 else width_m
        plot.fill(site.at(start_m, 0), width_m)
        start_m += width_m
