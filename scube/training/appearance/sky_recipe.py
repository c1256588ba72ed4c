"""How the sky decoder is trained: on whole procedural skies, of which it is shown what a rig would see."""

import math
from dataclasses import dataclass, field

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from scube.appearance.sky_decoder import HEIGHT, Coverage, Panorama, SkyDecoder
from scube.core.camera import Camera, pose_from_angles
from scube.core.sky import panorama_directions
from scube.nn.images import resize
from scube.training.streets.film import choose_film
from scube.training.streets.materials import atlas
from scube.training.streets.setting import choose_setting
from scube.training.streets.sky import light_panorama, make_sky

SKIES_PER_STREET = 4  # A sky costs far less than a street.
SKIES_PER_STEP = 4
SUPERSAMPLING = 2


@dataclass
class SkyRecipe:
    network: SkyDecoder
    streets: int
    learning_rate: float = 2e-3
    skies: list[Panorama] = field(default_factory=list)

    def prepare(self, device: torch.device) -> None:
        seeds = range(SKIES_PER_STREET * max(1, self.streets))
        self.skies = [procedural_sky(seed).to(device) for seed in track(seeds, "Making skies")]

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        errors = []
        for index in rng.integers(len(self.skies), size=SKIES_PER_STEP):
            sky = self.skies[index]
            # Other cameras have other tone curves, exposures and white balances.
            gains = sky.new_tensor(np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, 3)))
            sky = (sky ** math.exp(rng.normal(0.1, 0.25)) * gains).clamp(max=1)
            seen = random_coverage(rng).to(sky.device)
            errors.append((model(sky * (seen > 0)[..., None], seen) - sky).abs().mean())
        return {"colors": torch.stack(errors).mean()}


def procedural_sky(seed: int) -> Panorama:
    """The upper half of a random sky, as a camera would record it."""
    rng = np.random.default_rng([seed, 5])
    sky = make_sky(rng, choose_setting(rng))
    directions = panorama_directions(SUPERSAMPLING * HEIGHT).chunk(2)[0].double().numpy()
    picture = choose_film(rng, sky).develop(light_panorama(sky, atlas()[0], directions))
    return resize(torch.from_numpy(picture) / 255, HEIGHT // 2, 2 * HEIGHT)


def random_coverage(rng: np.random.Generator) -> Coverage:
    """What one, three or six cameras see above a random skyline."""
    directions = panorama_directions(HEIGHT).chunk(2)[0]
    fov_deg, yaw_deg, pitch_deg = rng.uniform(45, 90), rng.uniform(0, 360), rng.normal(4, 5)
    pictured = torch.zeros(directions.shape[:2], dtype=torch.bool)
    for index in range(rng.choice([1, 1, 3, 3, 6])):
        pose = pose_from_angles((0, 0, 0), yaw_deg + 0.85 * fov_deg * index, pitch_deg)
        camera = Camera.from_fov(100, int(rng.integers(40, 80)), fov_deg, pose)
        pictured |= camera.contains(*camera.project(directions))
    knots = torch.from_numpy(rng.exponential(rng.uniform(0.03, 0.3), (1, 40))).float()
    seen = pictured * ((directions[..., 2] - resize(knots, 1, 2 * HEIGHT)) * 20).clamp(0, 1)
    return seen if seen.sum() > 1 else random_coverage(rng)
