"""The pictures that the text model learns from: empty procedural streets, seen from the road."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import UInt8
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import Label
from scube.text.rig import CAMERA_HEIGHT_M, DRAWN_LABELS, SIDES_PX, rig_cameras
from scube.training.caching import unfinished
from scube.training.streets import Street, make_street
from scube.training.streets.setting import (
    District,
    Greenery,
    Hour,
    Odds,
    Season,
    Setting,
    Weather,
    choose_setting,
)

RIGS_PER_STREET = 7
LARGE_EVERY = 2  # One street in so many also gives one view at full size.
# Prompts ask for night, fog and snow far more often than photos show them.
ODDS = Odds(
    districts=dict.fromkeys(District, 1),
    hours=dict(zip(Hour, (54, 26, 20), strict=True)),
    weathers=dict(zip(Weather, (28, 20, 17, 16, 19), strict=True)),
    seasons=dict(zip(Season, (68, 22, 10), strict=True)),
    greeneries=dict(zip(Greenery, (34, 28, 38), strict=True)),
)
# And they mean thicker fog, and darker evenings, than a camera that adapts would show.
FOG_SHARE = 0.55  # Of the visibility.
EXPOSURES = {Hour.DAY: 1.0, Hour.DUSK: 0.75, Hour.NIGHT: 0.8}
NEAR_M = 3.0


@dataclass
class Album:
    """A street's file holds `rigs` at the second size and, for some streets, one `large` view."""

    run: Path
    streets: int
    pages: list[dict[str, UInt8[Tensor, "*view layer side side"]]] = field(default_factory=list)

    def fill(self) -> None:
        """Write the streets that the run lacks, and open them all."""
        for seed in track(range(self.streets), "Photographing streets"):
            path = self.run / "album" / f"{seed}.safetensors"
            if not path.exists():
                with unfinished(path) as part:
                    save_file(photograph_street(seed), part)
            self.pages.append(load_file(path))


def setting_of(seed: int) -> Setting:
    return choose_setting(np.random.default_rng([seed, 6]), ODDS)


def tags_of(seed: int) -> list[float]:
    """For each kind of street, hour, weather, season and amount of trees, 1 if the street has it."""
    setting = setting_of(seed)
    own = setting.district, setting.hour, setting.weather, setting.season, setting.greenery
    return [float(tag is one) for one in own for tag in type(one)]


def empty_street(seed: int) -> Street:
    """A street with no vehicles or people: a model this small would draw them as smudges."""
    street = make_street(seed, setting_of(seed))
    objects, sky, film = street.layout.objects, street.sky, street.film
    fixed = objects.only(~np.isin(objects.labels, [Label.VEHICLE, Label.PERSON]))
    if street.setting.weather is Weather.HAZE:
        sky = sky._replace(visibility_m=FOG_SHARE * sky.visibility_m)
    film = replace(film, response=film.response * EXPOSURES[street.setting.hour])
    return replace(street, layout=replace(street.layout, objects=fixed), sky=sky, film=film)


def photograph_street(seed: int) -> dict[str, Tensor]:
    street, rng = empty_street(seed), np.random.default_rng([seed, 7])
    stands = [street.stand_in_lane(rng, CAMERA_HEIGHT_M) for _ in range(RIGS_PER_STREET)]
    rigs = [[layers(street, camera) for camera in rig_cameras(SIDES_PX[1], *stand)] for stand in stands]
    page = {"rigs": torch.stack([torch.stack(views) for views in rigs])}
    if seed % LARGE_EVERY == 0:
        page["large"] = layers(street, rig_cameras(SIDES_PX[-1], *stands[0])[large_view(seed)])
    return page


def large_view(seed: int) -> int:
    """Which of the rig's cameras took a street's large view."""
    return seed // LARGE_EVERY % 3


def layers(street: Street, camera: Camera) -> UInt8[Tensor, "layer side side"]:
    photograph = street.photograph(camera)
    nearness = (NEAR_M / (photograph.depth_m * camera.local_rays().norm(dim=-1))).clamp(max=1).sqrt()
    shares = F.one_hot(photograph.labels.long(), len(Label))[..., list(DRAWN_LABELS)]
    shares = torch.cat([photograph.sky[..., None], shares[..., 1:] * (1 - photograph.sky[..., None])], -1)
    extras = (255 * torch.cat([nearness[..., None], shares], -1)).round().byte()
    return torch.cat([photograph.image, extras], -1).permute(2, 0, 1).contiguous()
