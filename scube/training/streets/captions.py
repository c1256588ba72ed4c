"""A sentence about a street, in varied wording."""

from numpy.random import Generator

from scube.training.streets.chance import pick
from scube.training.streets.setting import District, Greenery, Hour, Season, Setting, Weather

PLACES = {
    District.SUBURB: ["suburban street", "residential road with houses and gardens", "quiet neighbourhood"],
    District.PARKWAY: [
        "wide boulevard through parkland",
        "parkway with broad lawns",
        "main road past a campus",
    ],
    District.TERRACES: [
        "street of terraced houses",
        "row of townhouses",
        "residential street in an old town",
    ],
    District.HIGH_STREET: ["shopping street", "main street with shops", "town centre with storefronts"],
    District.DOWNTOWN: [
        "downtown avenue",
        "city street with tall buildings",
        "business district with towers",
    ],
    District.INDUSTRIAL: ["road past warehouses", "street in an industrial estate", "retail park"],
    District.COUNTRY: ["country road", "rural lane between fields", "road through open countryside"],
}
HOURS = {
    Hour.DAY: ["by day", "in daylight", "at noon", "in the afternoon", "in the morning"],
    Hour.DUSK: ["at dusk", "at sunset", "in the evening light", "at twilight"],
    Hour.NIGHT: ["at night", "after dark", "at midnight", "late at night"],
}
WEATHERS = {
    Weather.CLEAR: ["under a clear sky", "in fine weather", "under a cloudless sky"],
    Weather.CLOUDS: ["under scattered clouds", "under a partly cloudy sky", "with a few clouds"],
    Weather.OVERCAST: ["under an overcast sky", "in dull weather", "under grey clouds"],
    Weather.HAZE: ["in fog", "in the mist", "in thick haze"],
    Weather.SNOW: ["in the snow", "covered in snow", "after a snowfall"],
}
WEATHER_ADJECTIVES = {
    Weather.CLEAR: ["sunny", "sunlit"],
    Weather.CLOUDS: ["partly cloudy"],
    Weather.OVERCAST: ["grey", "gloomy", "cloudy"],
    Weather.HAZE: ["foggy", "misty", "hazy"],
    Weather.SNOW: ["snowy", "snow-covered", "wintry"],
}
AMOUNTS = {
    Greenery.FEW: ["with hardly any {}", "with few {}", "almost without {}"],
    Greenery.SOME: ["with some {}", "with scattered {}", "with {} here and there"],
    Greenery.MANY: ["lined with {}", "with many {}", "full of {}"],
}
TREES = {
    Season.SUMMER: ["trees", "green trees", "leafy trees"],
    Season.AUTUMN: ["autumn trees", "trees in fall colours"],
    Season.WINTER: ["bare trees", "leafless trees"],
}
OPENINGS = ["a", "a", "a photo of a", "a view along a", "driving down a"]


def write_caption(rng: Generator, setting: Setting) -> str:
    place = pick(rng, PLACES[setting.district])
    details = [
        pick(rng, HOURS[setting.hour]),
        pick(rng, AMOUNTS[setting.greenery]).format(pick(rng, TREES[setting.season])),
    ]
    is_starry = setting.hour is Hour.NIGHT and setting.weather is Weather.CLEAR
    if rng.random() < 0.5 and not is_starry:
        place = f"{pick(rng, WEATHER_ADJECTIVES[setting.weather])} {place}"
    else:
        details.append(pick(rng, WEATHERS[setting.weather]))
    rng.shuffle(details)
    return f"{pick(rng, OPENINGS)} {place} {', '.join(details)}"
