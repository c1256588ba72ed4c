"""How the refiner is trained: on windows of (render, photo) pairs of all the appearance network's scenes."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
import torch.nn.functional as F
from einops import rearrange
from jaxtyping import Float
from rich.progress import track
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from scube.appearance.voxsplat import VoxSplat
from scube.core.gaussians import Gaussians
from scube.core.tensors import moved
from scube.perception.decoder import Decoder
from scube.perception.encoder import Encoder, feature_distance
from scube.render.rasterize import rasterize
from scube.render.refiner import Refiner
from scube.render.view import BACKDROP_SRGB, surface_depth_m
from scube.training.appearance.lessons import Answer, Lesson, is_aloft
from scube.training.appearance.shelf import Shelf
from scube.training.caching import unfinished

# The render's colour, depth and alpha, then the photo's colour.
Pair = Float[Tensor, "*window height width 8"]

WINDOW, WINDOWS_PER_STEP = 168, 4
CLIP_SHARE = 0.5
SQUARED_WEIGHT, FEATURE_WEIGHT = 4.0, 0.3


@dataclass
class RefinerRecipe:
    network: Refiner
    shelf: Shelf
    learning_rate: float = 2e-3
    encoder: Encoder = field(init=False)

    def prepare(self, device: torch.device) -> None:
        self.shelf.fill(device)
        self.encoder = Encoder(Decoder.load(self.shelf.run).config.encoder, device)
        voxsplat = VoxSplat.load(self.shelf.run).to(device)
        for lesson in track(self.shelf.clips + self.shelf.procedural, "Rendering pairs"):
            if not (path := lesson.with_suffix(".pairs")).exists():
                with unfinished(path) as part:
                    save_file(_pairs(moved(Lesson.read(lesson), device), voxsplat), part)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        pairs = torch.stack([self._window(rng) for _ in range(WINDOWS_PER_STEP)])
        pairs = pairs.to(next(model.parameters()).device)
        refined, photos = model(pairs[..., :3], pairs[..., 3], pairs[..., 4]), pairs[..., 5:]
        # The encoder costs most of a step, so it judges one window.
        judged = (
            rearrange(image[0], "height width rgb -> 1 rgb height width") for image in (refined, photos)
        )
        return {
            "squared": SQUARED_WEIGHT * F.mse_loss(refined, photos),
            "features": FEATURE_WEIGHT * feature_distance(*map(self.encoder, judged)),
        }

    def _window(self, rng: np.random.Generator) -> Pair:
        with safe_open(self.shelf.draw(rng, CLIP_SHARE).with_suffix(".pairs"), "pt") as file:
            pair = file.get_slice(str(rng.choice(file.keys())))
            top, left = (rng.integers(max(1, side - WINDOW)) for side in pair.get_shape()[:2])
            window = pair[top : top + WINDOW, left : left + WINDOW].float()
        # Other cameras have more contrast than ours, and burn out more.
        gain, power = np.exp(rng.normal((0.2, 0.15), (0.25, 0.2))).tolist()
        for colors in window[..., :3], window[..., 5:]:
            colors.pow_(power).mul_(gain).clamp_(max=1)
        return window.flip(1) if rng.random() < 0.5 else window


@torch.no_grad()
def _pairs(lesson: Lesson, voxsplat: VoxSplat) -> dict[str, Pair]:
    """One input view is among them, to teach that what is right should stay."""
    surfels, imagined = voxsplat(lesson.clues)
    scene = Gaussians.concatenate([*surfels, imagined, lesson.backing])
    answers = (lesson.inputs[0], *lesson.answers)
    return {str(index): _pair(scene, answer).half().cpu() for index, answer in enumerate(answers)}


def _pair(scene: Gaussians, answer: Answer) -> Pair:
    behind = answer.sky.float()
    if is_aloft(answer.camera):
        scene, behind = (
            replace(scene, opacities=scene.opacities * ~scene.midground),
            behind.new_tensor(BACKDROP_SRGB),
        )
    drawn = rasterize(scene, answer.camera)
    image = drawn.color + (1 - drawn.alpha[..., None]) * behind
    maps = torch.stack([surface_depth_m(drawn), drawn.alpha], dim=-1)
    return torch.cat([image, maps, answer.image.float().where(answer.scored[..., None], image)], dim=-1)
