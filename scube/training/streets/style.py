"""What stays the same along one street: its cross-section, surfaces, trees and traffic."""

from dataclasses import dataclass

from numpy.random import Generator

from scube.core.labels import Label
from scube.training.streets.chance import Color, pick, pick_weighted, shade_of
from scube.training.streets.materials import Material, Pattern, any_variant
from scube.training.streets.plants import Species
from scube.training.streets.setting import District, Season, Setting

PARKING_LANE_M = 2.2
LANES_EACH_WAY = {
    District.SUBURB: [1, 1, 1, 1, 2],
    District.PARKWAY: [2, 2, 3, 3],
    District.TERRACES: [1],
    District.HIGH_STREET: [1, 1, 2],
    District.DOWNTOWN: [1, 2, 2, 3],
    District.INDUSTRIAL: [1, 2, 2],
    District.COUNTRY: [1, 1, 1, 2],
}
ASPHALTS = [(0.36, 0.36, 0.37), (0.44, 0.43, 0.42), (0.29, 0.29, 0.3), (0.5, 0.49, 0.46)]
PAVEMENTS = [(0.62, 0.6, 0.57), (0.68, 0.65, 0.59), (0.52, 0.52, 0.52), (0.58, 0.47, 0.42)]
LAWNS = [(0.33, 0.42, 0.19), (0.38, 0.45, 0.21), (0.29, 0.38, 0.18)]
DRY_GROUND = [(0.52, 0.48, 0.31), (0.44, 0.43, 0.27), (0.47, 0.4, 0.3)]
LAMP_LIGHTS = [(16.0, 9.5, 3.5), (14.0, 12.0, 8.0), (11.0, 12.0, 13.0)]


@dataclass(frozen=True)
class Roadway:
    """A road's cross-section between its kerbs."""

    lanes_each_way: int
    lane_m: float
    shoulder_m: float
    median_m: float = 0.0  # The width of the island between the two directions.

    @property
    def has_parking(self) -> bool:
        return self.shoulder_m >= PARKING_LANE_M

    @property
    def half_width_m(self) -> float:
        return self.offset_m(self.lanes_each_way) + self.shoulder_m

    @property
    def lane_centers_m(self) -> list[float]:
        return [side * self.offset_m(lane + 0.5) for side in (-1, 1) for lane in range(self.lanes_each_way)]

    def offset_m(self, lanes: float) -> float:
        """How far from the centre line so many lanes end."""
        return self.median_m / 2 + lanes * self.lane_m


@dataclass(frozen=True)
class Style:
    setting: Setting
    main_road: Roadway
    side_road: Roadway
    drives_on_left: bool
    kerb_m: float
    verge_m: float  # Grass between the kerb and the pavement.
    footway_m: float  # From the kerb to the plots, with the verge.
    asphalt: Material
    pavement: Material
    grass: Material
    center_paint: Color
    street_tree: Species
    lamp_light: Color
    traffic: float  # From 0 for an empty road to 1 for a queue.
    parking: float  # The share of parking places taken.


def choose_style(rng: Generator, setting: Setting) -> Style:
    is_rural = setting.district is District.COUNTRY
    shoulder_m = PARKING_LANE_M if not is_rural and rng.random() < 0.65 else rng.uniform(0.3, 0.8)
    lanes = pick(rng, LANES_EACH_WAY[setting.district])
    median_m = rng.uniform(1.5, 4.5) if lanes > 1 and rng.random() < 0.4 else 0
    verge_m = 0 if setting.is_urban or rng.random() < 0.35 else rng.uniform(1, 2.5)
    pavement_m = rng.uniform(2.2, 5) if setting.is_urban else rng.uniform(1.6, 2.3)
    is_dry = setting.season is Season.WINTER or rng.random() < 0.2
    grass = Material(
        Label.TERRAIN, shade_of(rng, *(DRY_GROUND if is_dry else LAWNS)), Pattern.GRASS, any_variant(rng)
    )
    paving = pick(rng, [Pattern.PAVING] * 4 + [Pattern.ASPHALT])
    pavement = Material(Label.SIDEWALK, shade_of(rng, *PAVEMENTS), paving, any_variant(rng))
    palm_odds = 1.2 if setting.season is Season.SUMMER else 0
    return Style(
        setting,
        main_road=Roadway(
            lanes, rng.uniform(2.8, 3.6) if lanes == 1 else rng.uniform(3.2, 3.7), shoulder_m, median_m
        ),
        side_road=Roadway(1, rng.uniform(2.8, 3.4), pick(rng, [0.3, shoulder_m])),
        drives_on_left=rng.random() < 0.25,
        kerb_m=0.03 if is_rural else rng.uniform(0.1, 0.16),
        verge_m=verge_m,
        footway_m=verge_m + pavement_m,
        asphalt=Material(Label.ROAD, shade_of(rng, *ASPHALTS), Pattern.ASPHALT, any_variant(rng)),
        pavement=grass if is_rural else pavement,
        grass=grass,
        center_paint=pick(rng, [(0.88, 0.88, 0.85), (0.85, 0.68, 0.2)]),
        street_tree=pick_weighted(rng, {Species.BROADLEAF: 10, Species.POPLAR: 1.5, Species.PALM: palm_odds}),
        lamp_light=pick(rng, LAMP_LIGHTS),
        traffic=rng.random() ** (1.2 if setting.is_urban else 2.5),
        parking=rng.uniform(0.3, 0.95) if setting.is_urban else rng.uniform(0.1, 0.7),
    )
