"""The broad choices behind a street: what its caption tells."""

from dataclasses import dataclass
from enum import Enum, auto

from numpy.random import Generator

from scube.training.streets.chance import pick_weighted


class District(Enum):
    SUBURB = auto()
    PARKWAY = auto()
    TERRACES = auto()
    HIGH_STREET = auto()
    DOWNTOWN = auto()
    INDUSTRIAL = auto()
    COUNTRY = auto()


class Hour(Enum):
    DAY = auto()
    DUSK = auto()
    NIGHT = auto()


class Weather(Enum):
    CLEAR = auto()
    CLOUDS = auto()
    OVERCAST = auto()
    HAZE = auto()
    SNOW = auto()


class Season(Enum):
    SUMMER = auto()
    AUTUMN = auto()
    WINTER = auto()


class Greenery(Enum):
    """The value is the share of the places for a tree that have one."""

    FEW = 0.08
    SOME = 0.45
    MANY = 0.95


@dataclass(frozen=True)
class Odds:
    districts: dict[District, float]
    hours: dict[Hour, float]
    weathers: dict[Weather, float]
    seasons: dict[Season, float]
    greeneries: dict[Greenery, float]


AS_IN_PHOTOS = Odds(
    dict(zip(District, (16, 12, 15, 20, 14, 12, 11), strict=True)),
    dict(zip(Hour, (76, 13, 11), strict=True)),
    dict(zip(Weather, (31, 31, 22, 8, 8), strict=True)),
    dict(zip(Season, (74, 12, 14), strict=True)),
    dict(zip(Greenery, (22, 43, 35), strict=True)),
)


@dataclass(frozen=True)
class Setting:
    district: District
    hour: Hour
    weather: Weather
    season: Season
    greenery: Greenery
    # With rolling roads, grass banks, and trees of all sizes and colours side by side. On level ground among
    # like trees, a network learns to read distance from height in the picture and from size alone.
    is_uneven: bool = False

    @property
    def is_urban(self) -> bool:
        """Whether buildings stand wall to wall."""
        return self.district in (District.TERRACES, District.HIGH_STREET, District.DOWNTOWN)


def choose_setting(rng: Generator, odds: Odds = AS_IN_PHOTOS) -> Setting:
    weather = pick_weighted(rng, odds.weathers)
    return Setting(
        district=pick_weighted(rng, odds.districts),
        hour=pick_weighted(rng, odds.hours),
        weather=weather,
        season=Season.WINTER if weather is Weather.SNOW else pick_weighted(rng, odds.seasons),
        greenery=pick_weighted(rng, odds.greeneries),
    )
