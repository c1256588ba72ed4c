"""What the appearance network learns from: a scene's clues, and how it should look from elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from scube.appearance.clues import Clues, Look, gather_clues
from scube.appearance.exposure import solve_exposures
from scube.appearance.layers import separate
from scube.appearance.preview import Draft, draft_scene
from scube.appearance.sky import paint_sky
from scube.appearance.sky_decoder import SkyDecoder
from scube.core.camera import Camera
from scube.core.gaussians import Gaussians
from scube.core.labels import UNLABELLED, Label
from scube.core.sky import Sky
from scube.core.tensors import moved
from scube.core.voxels import COARSE_SPAN, grid_contains
from scube.geometry.completion import SIDE_MARGIN_M, Completer
from scube.geometry.conditioning import Glimpse
from scube.geometry.layout import FLOOR, LAYERS
from scube.geometry.vae import Voxels
from scube.nn.sparse import SparseGrid
from scube.perception.lifting import lift
from scube.perception.perceiver import Perceiver
from scube.render.rasterize import rasterize
from scube.render.view import FADE_START_M
from scube.training.appearance.outings import Outing, Target
from scube.training.geometry.truth import Site


@dataclass(frozen=True, eq=False)
class Answer:
    """A true picture, in the scene's exposure."""

    camera: Camera
    image: Float[Tensor, "height width 3"]
    sky: Float[Tensor, "height width 3"]  # The scene's, behind the Gaussians.
    depth_m: Float[Tensor, "height width"]  # 0 where unknown.
    labels: UInt8[Tensor, "height width"]
    scored: Bool[Tensor, "height width"]


@dataclass(frozen=True, eq=False)
class Lesson:
    clues: Clues
    backing: Gaussians
    inputs: tuple[Answer, ...]
    answers: tuple[Answer, ...]
    exact: bool  # The imagined voxels are the true ones, so their looks can be learnt.

    @staticmethod
    @lru_cache(maxsize=1000)  # They are mapped from disk, and so take no memory.
    def read(path: Path) -> "Lesson":
        with torch.serialization.safe_globals([Lesson, Answer, Clues, Look, Gaussians, Camera]):
            return torch.load(path, mmap=True, weights_only=True)


class TrueCompleter(Completer):
    """Has a procedural street's own voxels in place of samples."""

    def __init__(self, site: Site, device: torch.device) -> None:
        self.site, self.device = site, device

    def sample_coarse(
        self, glimpses: Sequence[Glimpse], origin_m: Float[Tensor, "3"], generator: torch.Generator
    ) -> Voxels:
        truth = moved(self.site.street.voxels(self.site.origin_m + origin_m.cpu()), self.device)
        voxels = Voxels(SparseGrid(truth.indices.long()), truth.labels.long())
        self.truth = voxels[truth.indices[:, 2] < (FLOOR + LAYERS) * COARSE_SPAN]
        return self.truth.coarsened()

    def sample_fine(self, coarse: Voxels, generator: torch.Generator) -> Voxels:
        return self.truth


@torch.no_grad()
def make_lesson(
    outing: Outing, perceiver: Perceiver, completer: Completer, sky_decoder: SkyDecoder
) -> Lesson:
    """Seen surfaces have the perception's own mistakes. On procedural streets, the rest is true."""
    capture, evidence = perceiver.perceive(outing.capture)
    if outing.site:
        completer = TrueCompleter(outing.site, perceiver.device)
    voxels = completer.complete(capture, evidence, lift(capture, evidence), seed=0)
    exposures = solve_exposures(capture, evidence)
    photos = [separate(*photo) for photo in zip(capture.views, evidence, exposures, strict=True)]
    draft = draft_scene(photos, evidence, voxels.origin_m, rasterize)
    sky = paint_sky(draft.photos, sky_decoder)
    inputs = [
        Target(replace(view, valid=maps.owned.cpu()), index)
        for index, (view, maps) in enumerate(zip(capture.views, evidence, strict=True))
    ]
    own, others = (
        tuple(_answer(moved(target, perceiver.device), draft, sky, voxels.origin_m) for target in targets)
        for targets in (inputs, outing.targets)
    )
    clues, backing = gather_clues(draft, evidence, voxels), Gaussians.concatenate(draft.backings)
    return moved(Lesson(clues, backing, own, others, exact=outing.site is not None), "cpu")


def is_aloft(camera: Camera) -> bool:
    return float(camera.position[2]) > 2 * FADE_START_M


def _answer(target: Target, draft: Draft, sky: Sky, origin_m: Float[Tensor, "3"]) -> Answer:
    view, camera, labels = target.view, target.view.camera, target.labels
    depth_m = view.measured_depth_m if view.measured_depth_m is not None else view.valid * 0.0
    scored = view.valid
    if labels is None:
        labels = torch.full_like(view.image[..., 0], UNLABELLED)
    else:
        points_m = camera.unproject(depth_m)
        built = torch.stack([photo.camera.faces(points_m, SIDE_MARGIN_M - 1) for photo in draft.photos]).any(
            0
        )
        is_sky = labels == Label.SKY
        scored = built & grid_contains(origin_m, points_m) & ~is_sky if is_aloft(camera) else built | is_sky
    image = view.image / 255 / draft.photos[target.like_input].exposure
    return Answer(camera, image.half(), sky.colors(camera.rays()).half(), depth_m, labels, scored)
