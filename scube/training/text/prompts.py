"""Prompts as users type them: shorter and looser than captions, with the usual left unsaid."""

import re

from numpy.random import Generator

from scube.training.streets.captions import (
    AMOUNTS,
    HOURS,
    PLACES,
    TREES,
    WEATHER_ADJECTIVES,
    WEATHERS,
    phrases,
)
from scube.training.streets.chance import pick
from scube.training.streets.setting import Greenery, Hour, Season, Setting, Weather
from scube.training.text import vocabulary

RARE_SHARE = 0.5  # Of the phrases, which come from the wider vocabulary.
HOUR_ADJECTIVES = {
    Hour.DAY: phrases("daytime|daylit|midday"),
    Hour.DUSK: phrases("evening|twilit|sunset|dusky"),
    Hour.NIGHT: phrases("dark|night-time|moonlit|lamplit|night"),
}
GREENERY_ADJECTIVES = {
    Greenery.FEW: phrases("treeless|barren|bare|open"),
    Greenery.SOME: [""],
    Greenery.MANY: phrases("tree-lined|leafy|wooded|forested|lush"),
}
SEASONS = {
    Season.SUMMER: phrases("in summer|in spring|in July"),
    Season.AUTUMN: phrases("in autumn|in the fall|in October|in autumn colours"),
    Season.WINTER: phrases("in the cold season|in late November|in early March"),
}
LEADS = phrases(
    "a|a|a|a|the|||a photo of a|a view along a|driving down a|walking along a|show me a|picture of a"
)
FILLERS = phrases("quiet|empty|beautiful|long|peaceful|typical|busy|lovely|calm|realistic|ordinary|deserted")
# What the model cannot draw, and must learn to read past.
ASIDES = phrases(
    "seen from a car|with a bus stop|where I grew up|on my way home|in high detail|with a few cyclists|"
    "on a walk|as in a film|with parked cars|near the station|on a Friday|with a dog|in 4k|"
    "with red doors|by a river"
)


def write_prompt(rng: Generator, setting: Setting) -> str:
    adjectives, details = [pick(rng, FILLERS)] * (rng.random() < 0.25), list[str]()

    def usual_or_rare(usual: list[str], rare: list[str]) -> list[str]:
        return rare if rare and rng.random() < RARE_SHARE else usual

    def tell(share: float, as_details: list[str], as_adjectives: list[str]) -> None:
        if rng.random() < share:
            words, choices = (adjectives, as_adjectives) if rng.random() < 0.3 else (details, as_details)
            sunless = [choice for choice in choices if not re.search("sun|blue|bright", choice)]
            words.append(pick(rng, sunless if setting.hour is Hour.NIGHT else choices))

    is_fair = setting.weather in (Weather.CLEAR, Weather.CLOUDS)
    hours = usual_or_rare(HOURS[setting.hour], vocabulary.HOURS[setting.hour])
    tell(0.5 if setting.hour is Hour.DAY else 1, hours, HOUR_ADJECTIVES[setting.hour])
    weathers = usual_or_rare(WEATHERS[setting.weather], vocabulary.WEATHERS[setting.weather])
    tell(0.6 if is_fair else 1, weathers, WEATHER_ADJECTIVES[setting.weather])
    plain = setting.season is Season.SUMMER or setting.weather is Weather.SNOW
    trees = "trees" if rng.random() < (0.7 if setting.weather is Weather.SNOW else 0.3) else None
    amounts = [
        amount.format(trees or pick(rng, TREES[setting.season])) for amount in AMOUNTS[setting.greenery]
    ]
    amounts = usual_or_rare(amounts, vocabulary.GREENERIES[setting.greenery])
    tell(0.4 if setting.greenery is Greenery.SOME else 0.8, amounts, GREENERY_ADJECTIVES[setting.greenery])
    if setting.weather is not Weather.SNOW and rng.random() < (0.1 if plain else 0.8):
        details.append(pick(rng, SEASONS[setting.season]))
    details += [pick(rng, ASIDES)] * (rng.random() < 0.25)
    rng.shuffle(adjectives)
    rng.shuffle(details)
    places = usual_or_rare(PLACES[setting.district], vocabulary.PLACES[setting.district])
    place = pick(rng, places) if rng.random() < 0.93 else pick(rng, ["street", "road"])
    subject = " ".join(" ".join([pick(rng, LEADS), *adjectives, place]).split())
    parts = [subject, *details]
    if rng.random() < 0.25:
        rng.shuffle(parts)
    return pick(rng, [" ", " ", ", "]).join(parts)
