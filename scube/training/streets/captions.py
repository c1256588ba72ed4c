"""A sentence about a street, in varied wording."""

from numpy.random import Generator

from scube.training.streets.chance import pick
from scube.training.streets.setting import District, Greenery, Hour, Season, Setting, Weather


def phrases(text: str) -> list[str]:
    return text.split("|")


PLACES = {
    District.SUBURB: phrases(
        "leafy outskirts with family houses|street of ranch homes with driveways|garden suburb|hamlet|"
        "neighborhood of picket fences|estate of semi-detached houses|road of chalets|dormitory town|"
        "suburban street|residential road with houses and gardens|quiet neighbourhood|suburb|village street|"
        "street of detached houses|road with family homes|cul-de-sac|street of bungalows|housing estate|"
        "neighborhood with front yards|road past cottages|American suburb|residential area|street with villas"
    ),
    District.PARKWAY: phrases(
        "turnpike|interstate|autobahn|bypass|trunk road beside playing fields|tollway with a median|"
        "grand approach to a university|eight-lane road|wide boulevard through parkland|"
        "parkway with broad lawns|main road past a campus|boulevard|avenue|multi-lane road through a park|"
        "dual carriageway|highway|broad avenue with grass verges|motorway|wide road between lawns|"
        "four-lane road|ring road|park drive|freeway"
    ),
    District.TERRACES: phrases(
        "cobbled passage|Edinburgh close|tight street of attached houses|Lisbon backstreet|Edwardian row|"
        "Dutch street of gabled houses|Brooklyn block of walk-ups|old Italian quarter|"
        "street of terraced houses|row of townhouses|residential street in an old town|narrow street|alley|"
        "street of brick row houses|historic quarter|old European street|street of brownstones|"
        "London terrace|narrow lane between old houses|side street with tenements|medieval town|"
        "Victorian street|back street"
    ),
    District.HIGH_STREET: phrases(
        "row of butchers and florists|street of pubs and bookshops|bazaar street|promenade with outlets|"
        "street of salons and takeaways|main drag with stores|pedestrian mall|"
        "street of galleries and bistros|shopping street|main street with shops|town centre with storefronts|"
        "high street|market town street|street with cafes and restaurants|commercial street|"
        "street of small stores|Paris street with awnings|street with shop windows and signs|"
        "small town center|shopping district|street with bars and bakeries"
    ),
    District.DOWNTOWN: phrases(
        "Hong Kong street of towers|banking quarter|capital city centre|megacity|Wall Street|Dubai avenue|"
        "street of steel and glass headquarters|midtown|Shanghai skyline|downtown avenue|"
        "city street with tall buildings|business district with towers|city centre|big city|"
        "street between skyscrapers|financial district|Manhattan street|Tokyo street|modern city|city street|"
        "street of office blocks|urban canyon|road among high-rise apartments|New York avenue|downtown"
    ),
    District.INDUSTRIAL: phrases(
        "shipyard road|cargo depot|road past a power plant|steelworks|distribution centre|refinery road|"
        "lorry yard|road past garages and silos|port area|road past warehouses|"
        "street in an industrial estate|retail park|factory district|industrial zone|"
        "road past sheds and depots|business park with car parks|street of workshops|logistics park|"
        "dockland road|road past big-box stores and parking lots|industrial area|trading estate|"
        "street by a factory"
    ),
    District.COUNTRY: phrases(
        "track past barns|road through wheat fields|steppe road|moorland road|outback road|road past ranches|"
        "lane through vineyards|valley road in the wilderness|grassland trail|country road|"
        "rural lane between fields|road through open countryside|farm road|road through meadows|country lane|"
        "road across farmland|rural highway|road in the middle of nowhere|road through the hills|"
        "back road in the country|road across the plains|lonely road|rural landscape|road through nature"
    ),
}
HOURS = {
    Hour.DAY: phrases(
        "at brunch|at teatime|mid-morning|at 11 am|at 1 pm|at 3 in the afternoon|during office hours|"
        "at high noon|in the middle of the day|after breakfast|during school hours|on a Sunday afternoon|"
        "over the midday meal|in full light|by day|in daylight|at noon|in the afternoon|in the morning|"
        "at midday|during the day|in the daytime|on a weekday morning|in broad daylight|"
        "in the early afternoon|at ten in the morning"
    ),
    Hour.DUSK: phrases(
        "at nightfall|at sunup|at the crack of dawn|at eventide|in the gloaming|as the sun rises|"
        "as the day ends|at the break of morning|in the afterglow|as the light fades|at the close of day|"
        "under a low orange sun|in the magic hour|at cockcrow|at dusk|at sunset|in the evening light|"
        "at twilight|at dawn|at sunrise|in the golden hour|in the evening|as the sun goes down|"
        "under a setting sun|in the last light of day|in the blue hour|at first light"
    ),
    Hour.NIGHT: phrases(
        "in the dead of night|overnight|in total blackness|in inky darkness|long after bedtime|"
        "at the witching hour|under a black sky|by starlight|under the moon|while the town sleeps|"
        "in the wee hours|at 11 pm|when the owls are out|with neon and lamps glowing|tonight|at night|"
        "after dark|at midnight|late at night|by night|in the dark|under the stars|by moonlight|"
        "lit by street lamps at night|in the middle of the night|at nighttime|in darkness|at 3 am"
    ),
}
WEATHERS = {
    Weather.CLEAR: phrases(
        "in perfect weather|under a flawless sky|in a heatwave|in splendid weather|under a pristine sky|"
        "in settled weather|in crisp clean air|in a drought|under an immaculate sky|in gorgeous weather|"
        "in balmy weather|under a clear sky|in fine weather|under a cloudless sky|in clear weather|"
        "with clear skies|in beautiful weather|in fair weather|without a cloud|under a blue sky|in sunshine|"
        "in bright sun"
    ),
    Weather.CLOUDS: phrases(
        "under scattered clouds|under a partly cloudy sky|with a few clouds|under fluffy white clouds|"
        "with patches of cloud|under drifting cumulus|with sun and clouds"
    ),
    Weather.OVERCAST: phrases(
        "under a sheet of low cloud|in dismal weather|under a drab sky|under nimbus clouds|"
        "under a sullen sky|in miserable weather|under a ceiling of cloud|in a downpour|under a slate sky|"
        "in somber weather|under a layer of altocumulus|under an overcast sky|in dull weather|"
        "under grey clouds|in the rain|under heavy clouds|before a storm|in drizzle|under a gray sky|"
        "in bad weather|under thick cloud cover|in bleak weather|under a leaden sky"
    ),
    Weather.HAZE: phrases(
        "in a pea-souper|in swirling steam|in milky air|obscured by fumes|in a dust haze|"
        "half hidden in the gloom of fog|in soupy air|with the distance blurred away|in damp clouded air|"
        "swallowed by mist|in fog|in the mist|in thick haze|in dense fog|in smog|shrouded in mist|"
        "in poor visibility|fading into the fog|in smoke|with fog rolling in|veiled in haze"
    ),
    Weather.SNOW: phrases(
        "in a whiteout|after flurries|between snowdrifts|in sleet and slush|under powder snow|"
        "in an arctic cold snap|after a winter storm|with snowflakes falling|in a Siberian freeze|"
        "at a ski resort|after the ploughs have passed|in the snow|covered in snow|after a snowfall|"
        "in deep snow|in a snowstorm|in winter snow|under fresh snow|white with frost and snow|at Christmas|"
        "with snow on the ground|in winter|covered in ice and snow"
    ),
}
WEATHER_ADJECTIVES = {
    Weather.CLEAR: phrases("clear|cloudless|sunny|sunlit|bright"),
    Weather.CLOUDS: phrases("partly cloudy"),
    Weather.OVERCAST: phrases("grey|gloomy|cloudy|overcast|rainy|dull|stormy"),
    Weather.HAZE: phrases("foggy|misty|hazy|smoggy|fog-bound"),
    Weather.SNOW: phrases("snowy|snow-covered|wintry|frozen|icy|winter"),
}
AMOUNTS = {
    Greenery.FEW: phrases(
        "with hardly any {}|with few {}|almost without {}|with no {}|without {}|with very few {}|lacking {}|"
        "empty of {}|with barely any {}|without any {}|free of {}|where no {} grow|with not many {}"
    ),
    Greenery.SOME: phrases("with some {}|with scattered {}|with {} here and there|with several {}|with {}"),
    Greenery.MANY: phrases(
        "lined with {}|with many {}|full of {}|with lots of {}|among dense {}|under tall {}|surrounded by {}|"
        "in a forest of {}|with rows of {}|shaded by {}|with plenty of {}|through woods of {}|covered by {}"
    ),
}
TREES = {
    Season.SUMMER: phrases("trees|trees|trees|green trees|leafy trees|greenery|vegetation|oaks|plants"),
    Season.AUTUMN: phrases("autumn trees|trees in fall colours|orange trees|red and gold foliage|maples"),
    Season.WINTER: phrases("bare trees|leafless trees|winter trees"),
}
OPENINGS = phrases("a|a|a photo of a|a view along a|driving down a")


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
