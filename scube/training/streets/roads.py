"""Carriageways and their markings. A road's site has the centre line as its x axis."""

import math
from dataclasses import replace

import numpy as np

from scube.core.labels import Label
from scube.training.streets.chance import pick, shade_of, spaced
from scube.training.streets.materials import Material, Pattern
from scube.training.streets.mesh import quads
from scube.training.streets.setting import District
from scube.training.streets.site import Site, Span
from scube.training.streets.style import Roadway
from scube.training.streets.traffic import put_pedestrian

WHITE_PAINT = Material(Label.ROAD, (0.86, 0.86, 0.83), Pattern.ROAD_PAINT)
IRON = Material(Label.ROAD, (0.24, 0.22, 0.21), Pattern.SHINGLES)
PATCH_M, PAINT_M = 0.008, 0.016  # Heights over the asphalt.
CROWN_STEP_M = 1.2  # Facets this narrow follow the crown to within the height of a patch.
LINE_M = 0.13
MANHOLE_M = 0.65
ARROW = [[(0, -0.08), (2.4, -0.08), (2.4, 0.08), (0, 0.08)], [(2.4, -0.35), (3.8, 0), (3.8, 0), (2.4, 0.35)]]


def _paint(road: Site, x: Span, y: Span, paint: Material = WHITE_PAINT) -> None:
    road.pave(x, y, PAINT_M, paint, CROWN_STEP_M)


def _line(road: Site, span: Span, y: float, paint: Material, dash_m: Span | None = None) -> None:
    """A solid line, or dashes of a length and a period."""
    left, right = y + LINE_M / 2, y - LINE_M / 2
    if dash_m is None:
        _paint(road, span, (right, left), paint)
        return
    dash = np.array(
        [(0, right, PAINT_M), (dash_m[0], right, PAINT_M), (dash_m[0], left, PAINT_M), (0, left, PAINT_M)]
    )
    starts = np.arange(span[0], span[1] - dash_m[0], dash_m[1])
    road.lay(quads(dash + starts[:, None, None] * (1, 0, 0), paint))


def surface_road(road: Site, roadway: Roadway, span: Span) -> None:
    """Asphalt with its repairs and manholes."""
    rng, asphalt, half_m = road.rng, road.style.asphalt, roadway.half_width_m
    road.pave(span, (-half_m, half_m), 0, asphalt, CROWN_STEP_M)
    for x in spaced(rng, span[0], span[1] - 12, (12, 50)):
        y = rng.uniform(-half_m, half_m - 2.5)
        repair = replace(asphalt, color=shade_of(rng, asphalt.color), variant=asphalt.variant + 1)
        cover = pick(rng, [repair, IRON])
        length_m, width_m = (MANHOLE_M, MANHOLE_M) if cover is IRON else rng.uniform((1, 0.6), (11, 2.5))
        road.pave((x, x + length_m), (y, y + width_m), PATCH_M, cover, CROWN_STEP_M)


def mark_lanes(road: Site, roadway: Roadway, stretches: list[Span]) -> None:
    """Lines along the stretches between junctions."""
    rng, style = road.rng, road.style
    is_quiet = roadway.lanes_each_way == 1 and style.setting.district in (District.SUBURB, District.TERRACES)
    if is_quiet and rng.random() < 0.45:
        return
    center = replace(WHITE_PAINT, color=style.center_paint)
    dash_m = pick(rng, [(3, 12), (3, 9), (2, 6), (4, 6)])
    center_lines: list[tuple[float, Span | None]] = pick(
        rng, [[(0, dash_m)], [(0, None)], [(-0.13, None), (0.13, None)]]
    )
    if roadway.median_m:
        center_lines = [(side * roadway.offset_m(0.08), None) for side in (-1, 1)]
    has_edge_lines = rng.random() < 0.6
    for span in stretches:
        for y, dashes in center_lines:
            _line(road, span, y, center, dashes)
        for side in (-1, 1):
            for lane in range(1, roadway.lanes_each_way):
                _line(road, span, side * roadway.offset_m(lane), WHITE_PAINT, dash_m)
            if has_edge_lines:
                _line(road, span, side * roadway.offset_m(roadway.lanes_each_way), WHITE_PAINT)


def mark_approach(road: Site, roadway: Roadway) -> None:
    """A crossing, a stop line and arrows, for traffic that reaches a junction at x = 0 from -x."""
    rng, half_m = road.rng, roadway.half_width_m
    side = 1 if road.style.drives_on_left else -1
    if road.style.setting.district is not District.COUNTRY and rng.random() < 0.65:
        for y in np.arange(0.4 - half_m, half_m - 0.6, 1.0):
            _paint(road, (-4, -1), (y, y + 0.5))
        for _ in range(rng.poisson(1.5 * road.style.traffic)):
            put_pedestrian(road.at(rng.uniform(-3.5, -1.5), rng.uniform(-half_m, half_m), yaw=math.pi / 2))
    _paint(road, (-5.6, -5.2), (0, side * (half_m - roadway.shoulder_m)))
    if rng.random() < 0.5:
        for lane in range(roadway.lanes_each_way):
            arrow = quads(np.pad(ARROW, ((0, 0), (0, 0), (0, 1))), WHITE_PAINT)
            road.at(-14, side * roadway.offset_m(lane + 0.5), PAINT_M).lay(arrow)
