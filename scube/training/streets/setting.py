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


DISTRICT_ODDS = dict(zip(District, (16, 12, 15, 20, 14, 12, 11), strict=True))
HOUR_ODDS = dict(zip(Hour, (76, 13, 11), strict=True))
WEATHER_ODDS = dict(zip(Weather, (31, 31, 22, 8, 8), strict=True))
SEASON_ODDS = dict(zip(Season, (74, 12, 14), strict=True))
GREENERY_ODDS = dict(zip(Greenery, (22, 43, 35), strict=True))


@dataclass(frozen=True)
class Setting:
    district: District
    hour: Hour
    weather: Weather
    season: Season
    greenery: Greenery

    @property
    def is_urban(self) -> bool:
        """Whether buildings stand wall to wall."""
        return self.district in (District.TERRACES, District.HIGH_STREET, District.DOWNTOWN)


def choose_setting(rng: Generator) -> Setting:
    weather = pick_weighted(rng, WEATHER_ODDS)
    return Setting(
        district=pick_weighted(rng, DISTRICT_ODDS),
        hour=pick_weighted(rng, HOUR_ODDS),
        weather=weather,
        season=Season.WINTER if weather is Weather.SNOW else pick_weighted(rng, SEASON_ODDS),
        greenery=pick_weighted(rng, GREENERY_ODDS),
    )
