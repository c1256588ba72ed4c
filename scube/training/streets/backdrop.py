"""What lies behind the plots, out to the horizon: open ground, more town, woods and hills."""

import math
from dataclasses import replace

import numpy as np

from scube.core.labels import Label
from scube.training.streets import buildings
from scube.training.streets.chance import pick, pick_weighted, shade_of
from scube.training.streets.land import HILLS_FROM_M
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import UV, Mesh, join, loft
from scube.training.streets.plants import GREENS, plant
from scube.training.streets.plots import GARDEN_TREES, PLANT_MODELS, TREE_SIZES
from scube.training.streets.setting import District
from scube.training.streets.site import Site

HORIZON_M = 2500.0
SUNKEN_M = 0.2  # Open ground lies this far below the roads, so that its coarse facets never show through.
SKYLINE_HEIGHTS_M = {
    District.TERRACES: (7, 16),
    District.HIGH_STREET: (8, 26),
    District.DOWNTOWN: (18, 100),
    District.INDUSTRIAL: (6, 13),
}
BUILT_SHARES = {
    District.COUNTRY: 0.04,
    District.PARKWAY: 0.1,
    District.SUBURB: 0.4,
    District.INDUSTRIAL: 0.45,
}
CELL_M = 24.0  # The backdrop has at most one building or clump of trees in each cell.


def open_ground(site: Site) -> Mesh:
    """A disc of land whose facets grow with distance. Its hills are wooded."""
    radii = np.concatenate([np.arange(0, HILLS_FROM_M, 10), np.geomspace(HILLS_FROM_M, HORIZON_M, 14)])
    bearings = np.linspace(0, 2 * np.pi, 97)
    x, y = radii[:, None] * np.cos(bearings), radii[:, None] * np.sin(bearings)
    grid = np.stack([x, y, site.land.height_m(x, y) + site.land.hills_m(x, y) - SUNKEN_M], axis=-1)
    first_wood = np.searchsorted(radii, 1.5 * HILLS_FROM_M)
    woods = loft(grid[first_wood:], Material(Label.VEGETATION, shade_of(site.rng, *GREENS), Pattern.THICKET))
    woods.vertices[..., UV:] = woods.positions_m[..., :2] / 400
    cover = site.style.pavement if site.style.setting.is_urban else site.style.grass
    return join([loft(grid[: first_wood + 1], replace(cover, variant=0)), woods])


def _free_cells(site: Site, ground: Mesh) -> list[tuple[float, float]]:
    """Scene points away from all that is built, sparser with distance."""
    roads_m = ground.positions_m[ground.labels == Label.ROAD][::12, 0, :2]
    corners_m = [building.positions_m[:8:2, 0, :2] for building in site.contents.buildings]
    taken_m = np.concatenate([roads_m, *corners_m])
    cells = np.mgrid[-230:290:CELL_M, -230:230:CELL_M].reshape(2, -1).T
    cells += site.rng.uniform(-3, 3, cells.shape)
    cells = cells[site.rng.random(len(cells)) < (95 / np.hypot(*(cells - (20, 0)).T)) ** 2]
    clearance_m = np.linalg.norm(cells[:, None] - taken_m, axis=-1).min(axis=1)
    return [(x, y) for x, y in cells[clearance_m > 0.7 * CELL_M]]


def fill_backdrop(site: Site, ground: Mesh) -> None:
    """Scatter buildings and trees, keeping away from the roads of this ground and from other buildings."""
    rng, setting = site.rng, site.style.setting
    built_share, tree_size = BUILT_SHARES.get(setting.district, 0.8), TREE_SIZES.get(setting.district, 1)
    homes = [join(buildings.house(rng, rng.uniform(9, 14), 9)) for _ in range(3)]
    for x, y in _free_cells(site, ground):
        z = float(site.land.height_m(x, y)) - SUNKEN_M
        if rng.random() < built_share:
            building = pick(rng, homes)
            if heights_m := SKYLINE_HEIGHTS_M.get(setting.district):
                height_m = heights_m[0] + (heights_m[1] - heights_m[0]) * rng.random() ** 2
                width_m, depth_m = rng.uniform(13, 20, 2)
                building = join(buildings.distant_block(rng, width_m, depth_m, height_m))
            site.contents.buildings.append(
                building.moved(-8, -7).moved(x, y, z, rng.integers(4) * math.pi / 2)
            )
            continue
        for east, north in rng.uniform(-9, 9, (rng.poisson(0.3 + 2.5 * setting.greenery.value), 2)):
            tree = plant(
                pick_weighted(rng, GARDEN_TREES), setting.season, int(rng.integers(PLANT_MODELS)), True
            )
            site.contents.objects.append(
                tree.moved(x + east, y + north, z - 0.5, rng.uniform(0, 6), tree_size * rng.uniform(1, 1.4))
            )
