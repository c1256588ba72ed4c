"""Forty prompts whose words for the place, hour, weather and trees are in no training prompt."""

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

Wanted = dict[str, District | Hour | Weather | Greenery]


def held_out_prompts() -> dict[str, Wanted]:
    """Each prompt, and what it asks for. The lists turn at different paces, so that their phrases mix."""
    prompts = {}
    for index in range(COUNT):
        turns = index, index + index // len(PLACES), index, index + index // 7
        place, hour, weather, trees = (
            [*phrases][turn % len(phrases)]
            for phrases, turn in zip((PLACES, HOURS, WEATHERS, TREES), turns, strict=True)
        )
        prompts[f"a {place} {hour}, {weather}, {trees}"] = {
            "Street": PLACES[place],
            "Time of day": HOURS[hour],
            "Weather": WEATHERS[weather],
            "Trees": TREES[trees],
        }
    return prompts
