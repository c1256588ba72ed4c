"""The street plan: a main road, the side roads that meet it, and the blocks between them."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from scube.core.vehicles import Vehicle
from scube.training.streets import backdrop, footways, furniture, roads, traffic
from scube.training.streets.chance import pick
from scube.training.streets.land import Land, make_land, roughened
from scube.training.streets.mesh import Mesh, join
from scube.training.streets.plots import PLOT_DEPTH_M, line_with_plots
from scube.training.streets.setting import District, Setting
from scube.training.streets.site import Contents, Site, Span
from scube.training.streets.style import Roadway, Style, choose_style

MAIN_ROAD_M = (-130.0, 200.0)
SIDE_ROAD_M = 62.0  # From the main road's kerb.
APPROACH_M = 5.6  # From a junction back to its stop line.
DEAD_END_ODDS = 0.15


@dataclass(frozen=True, eq=False)
class Layout:
    """A finished street, in the scene frame."""

    style: Style
    land: Land
    end_m: float  # Where the main road stops, along the plan's x.
    ground: Mesh
    buildings: list[Mesh]
    objects: Mesh
    vehicles: list[Vehicle]
    lamps: Float[np.ndarray, "lamp 2 3"]  # Position and light.


@dataclass(frozen=True)
class Junction:
    x_m: float
    sides: tuple[int, ...]  # 1 for a road to the left, -1 for one to the right.


def _choose_junctions(rng: Generator, setting: Setting) -> tuple[list[Junction], float]:
    """The junctions, and where the main road ends: at a T, if it does so early."""
    gap_m = (110, 320) if setting.district is District.COUNTRY else (65, 150)
    junctions: list[Junction] = []
    x = MAIN_ROAD_M[0] + rng.uniform(35, gap_m[1])
    while x < MAIN_ROAD_M[1] - 40:
        if 25 < x < 110 and rng.random() < DEAD_END_ODDS:
            return [*junctions, Junction(x, (1, -1))], x
        junctions.append(Junction(x, pick(rng, [(1, -1), (1, -1), (1,), (-1,)])))
        x += rng.uniform(*gap_m)
    return junctions, MAIN_ROAD_M[1]


def _between(gaps_m: list[float], half_gap_m: float, end_m: float) -> list[Span]:
    """The stretches of the main road that these junctions leave."""
    starts = [MAIN_ROAD_M[0], *(x + half_gap_m for x in gaps_m)]
    ends = [*(x - half_gap_m for x in gaps_m), end_m]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if end > start]


def _frontage(kerb: Site, roadway: Roadway, length_m: float, plots: Span) -> None:
    """One side of a road, with plots along part of it."""
    footways.lay_footway(kerb, length_m)
    footways.furnish_footway(kerb, length_m)
    traffic.line_kerb(kerb, roadway, length_m)
    line_with_plots(kerb.at(plots[0], kerb.style.footway_m, kerb.style.kerb_m), plots[1] - plots[0])


def _block(kerb: Site, length_m: float, depth_m: float, roadway: Roadway) -> None:
    style = kerb.style
    cover = style.pavement if style.setting.is_urban else style.grass
    kerb.pave((0, length_m), (style.footway_m, depth_m), style.kerb_m, cover)
    _frontage(kerb, roadway, length_m, (0, length_m))


def _side_road(mouth: Site, has_signals: bool) -> None:
    """A road that leaves the main road's kerb along the site's x."""
    style, roadway = mouth.style, mouth.style.side_road
    half_m, corner_m = roadway.half_width_m, style.footway_m
    length_m = SIDE_ROAD_M - corner_m
    roads.surface_road(mouth, roadway, (0, SIDE_ROAD_M))
    roads.mark_lanes(mouth, roadway, [(APPROACH_M, SIDE_ROAD_M)])
    roads.mark_approach(mouth.at(0, 0, yaw=math.pi), roadway)
    traffic.fill_lanes(mouth, roadway, (4, SIDE_ROAD_M))
    _frontage(mouth.at(corner_m, half_m), roadway, length_m, (PLOT_DEPTH_M, length_m))
    _frontage(mouth.at(SIDE_ROAD_M, -half_m, yaw=math.pi), roadway, length_m, (0, length_m - PLOT_DEPTH_M))
    footways.lay_corner(mouth.at(corner_m, -half_m, yaw=math.pi))
    footways.lay_corner(mouth.at(0, half_m + corner_m, yaw=-math.pi / 2))
    if has_signals:
        reach_m = pick(mouth.rng, [0, style.main_road.half_width_m - 1])
        signals = furniture.traffic_light(mouth.rng, reach_m)
        if not style.drives_on_left:
            signals.positions_m[..., 0] *= -1
        mouth.at(0.7, half_m + corner_m, style.kerb_m, -math.pi / 2).stand(signals)


def _main_road(plan: Site, junctions: list[Junction], end_m: float) -> None:
    style, roadway = plan.style, plan.style.main_road
    half_m, side_half_m = roadway.half_width_m, style.side_road.half_width_m
    roads.surface_road(plan, roadway, (MAIN_ROAD_M[0], end_m + side_half_m))
    stretches = _between([junction.x_m for junction in junctions], side_half_m + APPROACH_M, end_m)
    roads.mark_lanes(plan, roadway, stretches)
    if roadway.median_m:
        for start, end in stretches:
            footways.lay_median(plan.at(start, 0), end - start)
    traffic.fill_lanes(plan, roadway, (MAIN_ROAD_M[0], end_m))
    for side in (1, -1):
        mouths_m = [junction.x_m for junction in junctions if side in junction.sides]
        for start, end in _between(mouths_m, side_half_m + style.footway_m, end_m):
            kerb = plan.at(start, half_m) if side > 0 else plan.at(end, -half_m, yaw=math.pi)
            _block(kerb, end - start, SIDE_ROAD_M, roadway)
    for junction in junctions:
        has_signals = style.setting.district is not District.COUNTRY and plan.rng.random() < 0.55
        roads.mark_approach(plan.at(junction.x_m - side_half_m, 0), roadway)
        if junction.x_m < end_m:
            roads.mark_approach(plan.at(junction.x_m + side_half_m, 0, yaw=math.pi), roadway)
        for side in junction.sides:
            _side_road(plan.at(junction.x_m, side * half_m, yaw=side * math.pi / 2), has_signals)
    if end_m < MAIN_ROAD_M[1]:
        reach_m = half_m + SIDE_ROAD_M
        _block(
            plan.at(end_m + side_half_m, reach_m, yaw=-math.pi / 2),
            2 * reach_m,
            PLOT_DEPTH_M,
            style.side_road,
        )


def _draped(ground: Mesh, land: Land) -> Mesh:
    """Ground taken from the plan to the scene."""
    x, y, z = land.to_scene(ground.positions_m[..., 0], ground.positions_m[..., 1])
    draped = Mesh(ground.vertices.copy(), ground.materials)
    draped.positions_m[:] = np.stack([x, y, z + ground.positions_m[..., 2]], axis=-1)
    return draped


def lay_out(rng: Generator, setting: Setting) -> Layout:
    style = choose_style(rng, setting)
    own_lanes = [y for y in style.main_road.lane_centers_m if (y > 0) == style.drives_on_left]
    land = make_land(rng, style.main_road.half_width_m, pick(rng, own_lanes))
    land = roughened(rng, land) if setting.is_uneven else land
    contents = Contents()
    plan = Site(rng, style, land, contents)
    junctions, end_m = _choose_junctions(rng, setting)
    _main_road(plan, junctions, end_m)
    ground = _draped(join(contents.ground), land)
    backdrop.fill_backdrop(plan, ground)
    ground = join([ground, backdrop.open_ground(plan)])
    lamps = np.array(contents.lamps, float).reshape(-1, 2, 3)
    return Layout(
        style, land, end_m, ground, contents.buildings, join(contents.objects), contents.vehicles, lamps
    )
