"""Words for places, hours, weather and trees, beyond those of the captions, and the frames that hold them.

The reader can only place a strange word near ones that it has met, so it should meet many. Every frame takes
every word of its kind, which leaves the frame itself without meaning.
"""

from itertools import product

from scube.training.streets.captions import phrases
from scube.training.streets.setting import District, Greenery, Hour, Weather


def framed(frames: str, words: str) -> list[str]:
    return [frame.format(word) for frame, word in product(phrases(frames), phrases(words))]


_WITH = "street with {}|road past {}|block of {}|area of {}|stretch of {}|quarter full of {}"
_IN = "street in {}|{} street|{} road"
PLACES = {
    District.SUBURB: framed(
        _WITH,
        "split-level houses|two-storey homes|porches and hedges|garages and swings|backyards and sprinklers|"
        "duplexes|cabins|private residences|mansions|households with gardens|homeowners|patios and sheds",
    )
    + framed(_IN, "suburbia|the burbs|Levittown|a bedroom community|a gated community|the outskirts"),
    District.PARKWAY: framed(
        "{} road|{} highway|{} avenue", "wide|broad|spacious|divided|fast|major|ten-lane|landscaped|orbital"
    )
    + phrases("superhighway|beltway|causeway|carriageway|throughway|concourse|slip road|airport road")
    + framed(_WITH, "fairways and greens|sports grounds|parks|on-ramps|many lanes of traffic"),
    District.TERRACES: framed(
        _WITH,
        "gabled facades|linked brick houses|houses wall to wall|stoops|canal houses|Regency fronts|"
        "courtyards and passages|half-timbered houses|huddled old houses|maisonettes|cobblestones",
    )
    + framed(_IN, "Bath|Dublin|Prague|Ghent|Copenhagen|Philadelphia|old Rome|Delft|Boston|Porto"),
    District.HIGH_STREET: framed(
        _WITH,
        "merchants|supermarkets|clothing stores|coffee shops|eateries|chemists|fashion shops|market stalls|"
        "pizzerias|newsagents|shoppers|department stores|taverns|laundromats|retailers|vendors|arcades",
    ),
    District.DOWNTOWN: framed(
        _WITH,
        "high-rises|office towers|soaring buildings|banks and hotels|mirrored facades|tower blocks|"
        "company headquarters|concrete and steel|colossal buildings|penthouses|huge monoliths",
    )
    + framed(_IN, "Seoul|Frankfurt|Houston|Sao Paulo|Los Angeles|Sydney|the inner city|an urban centre"),
    District.INDUSTRIAL: framed(
        _WITH,
        "factories|smokestacks|cranes and containers|stockrooms|production halls|machine shops|scrapyards|"
        "shipping depots|chemical plants|corrugated sheds|trucks and forklifts|breweries|railyards|airfields",
    ),
    District.COUNTRY: framed(
        _WITH,
        "grazing cows|sheep and haystacks|crops|orchards|rolling hills|open land|heath|farmsteads|"
        "empty plains|wildflowers|pampas|tundra|desert|mountains",
    )
    + framed(_IN, "the backcountry|Kansas|Tuscany|the highlands|the bush|the boondocks|Patagonia"),
}

_AT = "at {}|around {}|during {}|in {}|on a walk at {}"
HOURS = {
    Hour.DAY: framed(
        _AT,
        "noontime|the lunch break|nine in the morning|half past one|four in the afternoon|the working day|"
        "the siesta|business hours|a Monday|a Thursday afternoon|a Saturday|daylight hours|recess|elevenses",
    ),
    Hour.DUSK: framed(
        _AT,
        "dawning|the break of day|the peep of day|evenfall|vespers|the sinking sun|the rising sun|alpenglow|"
        "the end of the day|early dawn|the violet hour|the fading day|a red sky|the amber glow|"
        "gathering dusk",
    ),
    Hour.NIGHT: framed(
        _AT,
        "blackest night|utter dark|a moonless night|the night shift|curfew|lights-out|lamplight|a blackout|"
        "the late late hours|the time of bats and owls|coal-black gloom|a starry night|nightlife|slumber",
    ),
}

_UNDER = "in {} weather|under a {} sky|on a {} outing|below {} skies|in {} air|during a {} stretch"
_AMID = "in {}|after {}|amid {}|with {}|under {}|wrapped in {}|below a layer of {}"
WEATHERS = {
    Weather.CLEAR: framed(
        _UNDER,
        "radiant|brilliant|magnificent|rainless|arid|serene|limpid|unblemished|sapphire|cerulean|heavenly|"
        "superb|crystal-clear|pure|pleasant|scorching|unclouded|stainless|parched|wonderful",
    ),
    Weather.CLOUDS: [],
    Weather.OVERCAST: framed(
        _UNDER,
        "dingy|cheerless|glum|sunless|ashen|lowering|brooding|dank|wet|depressing|colourless|clouded|grim|"
        "thundery|showery|steel-grey|melancholy",
    )
    + framed(_AMID, "cloud|nimbostratus|rainclouds|stratocumulus|flat grey cloud|thunderheads"),
    Weather.HAZE: framed(
        _UNDER,
        "opaque|turbid|steamy|vaporous|nebulous|smoky|blurry|fuzzy|muggy|polluted|ghostly|dim and misty",
    )
    + framed(_AMID, "fog banks|steam|haar|fumes|smoke|dust|condensation|ground mist|a thick white veil"),
    Weather.SNOW: framed(_UNDER, "freezing|polar|frosty|frigid|ice-cold|snowbound|Alaskan|Nordic")
    + framed(
        _AMID, "snow|drifts|a snow squall|hoarfrost|icicles|hail|a nor'easter|heavy snowfall|an ice storm"
    ),
}

_TREES = (
    "trees|a tree|foliage|timber|woodland|limes|chestnuts|sycamores|willows|cedars|firs|aspens|"
    "ashes and alders|boughs|leaves|treetops|shrubs|planting|green"
)
GREENERIES = {
    Greenery.FEW: framed(
        "bereft of {}|cleared of {}|with not a trace of {}|with an absence of {}|minus the {}|never any {}|"
        "no {} anywhere|void of {}|with nothing like {}|short of {}|no {} to be seen|"
        "with not even {}|denuded of {}",
        _TREES,
    ),
    Greenery.SOME: [],
    Greenery.MANY: framed(
        "rich in {}|dense with {}|crowded with {}|under a roof of {}|amid countless {}|with {} everywhere|"
        "in a tunnel of {}|bordered by {}|below masses of {}|overgrown with {}|with plentiful {}|"
        "lush with {}",
        _TREES.replace("a tree|", ""),
    ),
}
