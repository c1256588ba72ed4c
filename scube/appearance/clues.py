"""What the appearance network is given: the Gaussians that it corrects, and clues about each."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.appearance.imagined import out_of_sight, place_imagined, with_ground_hidden
from scube.appearance.layers import Layers
from scube.appearance.preview import Draft
from scube.core.camera import Camera
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.voxels import VoxelGrid
from scube.nn.images import blur, resize

MAP_PIXELS = 16_000  # Whatever the photo's size, so that the network always sees things at one scale.
MAP_CHANNELS = 10 + len(Label)
ECHO_M = 4.0  # How far behind a surface its pixel still says something about colour.


@dataclass(frozen=True, eq=False)
class Look:
    """One photo's surfels, and a small map of its colours and evidence."""

    camera: Camera  # Of the map.
    clues: Float[Tensor, "row column channel"]
    surfels: Gaussians


@dataclass(frozen=True, eq=False)
class Clues:
    origin_m: Float[Tensor, "3"]  # Of the grid.
    looks: tuple[Look, ...]
    imagined: Gaussians
    # The colour of the pixel that hides each imagined Gaussian, and how likely both are of one thing.
    echoes: Float[Tensor, "gaussian 4"]
    brightness: Float[Tensor, ""]  # The mean of all that was seen.


def gather_clues(draft: Draft, evidence: Evidence, voxels: VoxelGrid) -> Clues:
    seen = Gaussians.concatenate(draft.surfels)
    imagined = with_ground_hidden(place_imagined(voxels, seen), draft.cameras, evidence)
    imagined = out_of_sight(imagined, draft.cameras, evidence)
    echoes = imagined.colors.new_zeros(len(imagined), 4)
    for photo, maps in zip(draft.photos, evidence, strict=True):
        offered = _echoes(imagined, photo, maps)
        echoes = offered.where(offered[:, 3:] > echoes[:, 3:], echoes)
    looks = tuple(_look(*photo) for photo in zip(draft.photos, evidence, draft.surfels, strict=True))
    return Clues(voxels.origin_m, looks, imagined, echoes, seen.colors.clamp(max=1).mean())


def _look(photo: Layers, evidence: ViewEvidence, surfels: Gaussians) -> Look:
    shrink = math.sqrt(MAP_PIXELS / (photo.camera.width * photo.camera.height))
    camera = photo.camera.resized(*(math.ceil(side * shrink) for side in photo.opacity.shape[::-1]))
    classes = evidence.labels[..., None] == torch.arange(len(Label), device=photo.front.device)
    maps = torch.stack([evidence.depth_m.log(), evidence.depth_spread, photo.opacity], dim=-1)
    colors, maps, classes = (
        resize(values, camera.height, camera.width) for values in (photo.front, maps, classes.float())
    )
    log_depth, spread, opacity = maps.unbind(-1)
    reliefs = [((log_depth - blur(log_depth, radius)) * 10 / radius**0.5).tanh() for radius in (1, 4, 16)]
    elevation = F.normalize(camera.rays(), dim=-1)[..., 2]
    scalars = torch.stack([log_depth - 3, 5 * spread, opacity, 3 * elevation, *reliefs], dim=-1)
    return Look(camera, torch.cat([3 * colors.clamp(max=1) - 1, scalars, classes], dim=-1), surfels)


def _echoes(imagined: Gaussians, photo: Layers, evidence: ViewEvidence) -> Float[Tensor, "gaussian 4"]:
    pixels, depth_m = photo.camera.project(imagined.means_m)
    inside = photo.camera.contains(pixels, depth_m)
    columns, rows = (pixels * inside[:, None]).long().T
    alike = inside & (evidence.labels[rows, columns] == imagined.labels) & photo.owned[rows, columns]
    trust = alike * (-(depth_m - evidence.depth_m[rows, columns]).abs() / ECHO_M).exp()
    return torch.cat([photo.front[rows, columns], trust[:, None]], dim=1)
