"""How the appearance network is trained: through the renderer, on a window of one view at a time."""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from scube.appearance.clues import Clues
from scube.appearance.voxsplat import VoxSplat
from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.labels import UNLABELLED, Label
from scube.core.rendering import Rendering
from scube.core.tensors import moved
from scube.nn.images import blur
from scube.nn.similarity import photo_loss
from scube.render.rasterize import rasterize
from scube.training.appearance.lessons import Answer, Lesson, is_aloft
from scube.training.appearance.shelf import Shelf

CLIP_SHARE = 0.2
INPUT_SHARE, INPUT_WEIGHT = 0.12, 3.0  # Errors at the input views are small, and matter most.
WINDOW = (176, 128)
CONTEXT_M = 1.5  # Around what a window shows.
ALPHA_WEIGHT, DEPTH_WEIGHT, GRAIN_WEIGHT = 0.1, 0.3, 1.0
FADING_WEIGHT = 0.06  # Only floaters should fade. Left free, everything does, to hedge against wrong depth.
MOST_DEPTH_ERROR = 0.4  # In log depth. Past it, the pixel shows another thing altogether.


@dataclass
class AppearanceRecipe:
    network: VoxSplat
    shelf: Shelf
    learning_rate: float = 2e-3

    def prepare(self, device: torch.device) -> None:
        self.shelf.fill(device)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        lesson, is_input = Lesson.read(self.shelf.draw(rng, CLIP_SHARE)), rng.random() < INPUT_SHARE
        answers = lesson.inputs if is_input else lesson.answers
        answer = _window(answers[rng.integers(len(answers))], rng)
        lesson = replace(lesson, clues=_in_window(lesson.clues, answer.camera), inputs=(), answers=(answer,))
        lesson = moved(lesson, next(model.parameters()).device)

        starts, (surfels, imagined) = [look.surfels for look in lesson.clues.looks], model(lesson.clues)
        if is_input or not lesson.exact:
            # Against voxels that are only plausible, it would learn to make them faint.
            imagined = Gaussians(*(getattr(imagined, column.name).detach() for column in fields(imagined)))
        scene = Gaussians.concatenate([*surfels, imagined, lesson.backing])
        if is_aloft(answer.camera):
            scene = replace(scene, opacities=scene.opacities * ~scene.midground)
        losses = _losses(rasterize(scene, answer.camera), lesson.answers[0])
        if is_input:
            return {"input": INPUT_WEIGHT * losses["photo"]}
        before, after = (torch.cat([part.opacities for part in parts]).sum() for parts in (starts, surfels))
        return losses | {"fading": FADING_WEIGHT * (before - after) / (before + 1)}


def _losses(drawn: Rendering, answer: Answer) -> dict[str, Tensor]:
    image, scored = drawn.color + (1 - drawn.alpha[..., None]) * answer.sky, answer.scored.float()
    truth = answer.image.float()
    log_ratio = (drawn.depth_m.clamp(min=1e-3) / (drawn.alpha * answer.depth_m).clamp(min=1e-3)).log()
    measured = scored * (answer.depth_m > 0) * (drawn.alpha > 0.5)
    labelled, foliage = scored * (answer.labels != UNLABELLED), scored * (answer.labels == Label.VEGETATION)
    return {
        "photo": photo_loss(image, truth, scored),
        "alpha": ALPHA_WEIGHT
        * ((drawn.alpha - (answer.labels != Label.SKY).float()).abs() * labelled).mean(),
        "depth": DEPTH_WEIGHT * (log_ratio.abs().clamp(max=MOST_DEPTH_ERROR) * measured).mean(),
        # No one can tell where hidden leaves are, but they should look as rough as leaves do.
        "grain": GRAIN_WEIGHT * ((_roughness(image) - _roughness(truth)).abs() * foliage).mean(),
    }


def _roughness(image: Float[Tensor, "height width 3"]) -> Float[Tensor, "height width"]:
    grey = image.mean(-1)
    return blur((blur(grey, 1) - blur(grey, 4)).abs(), 5)


def _window(answer: Answer, rng: np.random.Generator) -> Answer:
    """A part of the picture, more likely where more stands on the ground."""
    camera = answer.camera
    width, height = min(WINDOW[0], camera.width), min(WINDOW[1], camera.height)
    standing = (answer.labels > Label.TERRAIN) & answer.scored
    odds = (standing + 0.15 * answer.scored * (answer.labels != Label.SKY) + 1e-6).flatten().cumsum(0)
    row, column = divmod(int(torch.searchsorted(odds, odds[-1] * rng.random())), camera.width)
    left = int(np.clip(column - width // 2, 0, camera.width - width))
    top = int(np.clip(row - height // 2, 0, camera.height - height))
    maps = (
        getattr(answer, part.name)[top : top + height, left : left + width] for part in fields(answer)[1:]
    )
    return Answer(replace(camera, width=width, height=height, cx=camera.cx - left, cy=camera.cy - top), *maps)


def _in_window(clues: Clues, camera: Camera) -> Clues:
    def rows(gaussians: Gaussians) -> Tensor:
        pixels, depth_m = camera.project(gaussians.means_m)
        beyond_px = torch.maximum(-pixels, pixels - torch.tensor([camera.width, camera.height])).amax(1)
        return ((depth_m > 0.3) & (beyond_px * depth_m < CONTEXT_M * camera.fx)).nonzero()[:, 0]

    looks = tuple(replace(look, surfels=look.surfels[rows(look.surfels)]) for look in clues.looks)
    kept = rows(clues.imagined)
    return replace(clues, looks=looks, imagined=clues.imagined[kept], echoes=clues.echoes[kept])
