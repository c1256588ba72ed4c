"""Forty prompts whose words for the place, hour, weather and trees are in no training prompt."""

from collections.abc import Mapping
from enum import Enum

from scube.training.streets.setting import District, Greenery, Hour, Weather

PLACES = {
    "sleepy commuter-belt crescent of single-family dwellings": District.SUBURB,
    "subdivision where people mow their lawns": District.SUBURB,
    "six-lane expressway": District.PARKWAY,
    "arterial thoroughfare skirting a golf course": District.PARKWAY,
    "cramped Georgian mews": District.TERRACES,
    "Amsterdam lane of adjoining homes": District.TERRACES,
    "parade of boutiques and grocers": District.HIGH_STREET,
    "bustling retail strip with diners and a pharmacy": District.HIGH_STREET,
    "corporate heart of a metropolis": District.DOWNTOWN,
    "Chicago block of glass giants": District.DOWNTOWN,
    "freight terminal with hangars": District.INDUSTRIAL,
    "manufacturing quarter of mills and storage units": District.INDUSTRIAL,
    "byway among pastures": District.COUNTRY,
    "remote prairie route": District.COUNTRY,
}
HOURS = {
    "at lunchtime": Hour.DAY,
    "at sundown": Hour.DUSK,
    "in the pitch-black small hours": Hour.NIGHT,
    "around two o'clock on a Tuesday": Hour.DAY,
    "at daybreak": Hour.DUSK,
    "on a nocturnal stroll": Hour.NIGHT,
}
WEATHERS = {
    "on a glorious dry spell": Weather.CLEAR,
    "beneath a dreary blanket of stratus": Weather.OVERCAST,
    "lost in murky vapour": Weather.HAZE,
    "following a blizzard": Weather.SNOW,
    "beneath spotless heavens": Weather.CLEAR,
}
TREES = {
    "devoid of any tree": Greenery.FEW,
    "thick with elms and beeches": Greenery.MANY,
    "not one tree in sight": Greenery.FEW,
    "beneath an abundant canopy": Greenery.MANY,
}
COUNT = 40
QUESTIONS: dict[str, Mapping[str, Enum]] = {
    "Street": PLACES,
    "Time of day": HOURS,
    "Weather": WEATHERS,
    "Trees": TREES,
}


def held_out_prompts() -> dict[str, dict[str, Enum]]:
    """Each prompt, and what it asks for. The lists turn at different paces, so that their phrases mix."""
    prompts = {}
    for index in range(COUNT):
        turns = index, index + index // len(PLACES), index, index + index // 7
        chosen = [
            [*phrases.items()][turn % len(phrases)]
            for phrases, turn in zip(QUESTIONS.values(), turns, strict=True)
        ]
        words, answers = zip(*chosen, strict=True)
        prompts["a {} {}, {}, {}".format(*words)] = dict(zip(QUESTIONS, answers, strict=True))
    return prompts
