"""What the coarse diffusion is told: the evidence, lifted into its latent cells.

Each pixel is spread along its ray by its depth distribution. Space is free only up to the near end of
that distribution. Nothing here has colour, so a procedural street and a real one look alike.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from scube.core.camera import Camera
from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from scube.geometry.layout import FLOOR_BELOW_GROUND_M, LATENT_CELL_M, LATENT_SPAN

GLIMPSE_PIXELS = 7000
# Five equally likely points of a normal distribution, in standard deviations.
DEPTH_SAMPLES = (-1.28, -0.52, 0.0, 0.52, 1.28)
SMALL_AREA_M2 = 0.03  # Evidence counts linearly up to this much surface, and logarithmically beyond.
NEAR_CAMERA_M = 8.0
# Surface by class, and by layer along x, y and z. Then free, hidden, height and nearness to a camera.
SURFACE_CHANNELS = len(Label) - 1 + 3 * LATENT_SPAN
CHANNELS = SURFACE_CHANNELS + 4


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A view's evidence, thinned to as many pixels as coarse voxels need."""

    camera: Camera
    depth_m: Float[Tensor, "height width"]
    spread: Float[Tensor, "height width"]
    labels: UInt8[Tensor, "height width"]
    owned: Bool[Tensor, "height width"]

    @classmethod
    def of(cls, camera: Camera, evidence: ViewEvidence) -> "Glimpse":
        shrink = math.sqrt(GLIMPSE_PIXELS / (camera.width * camera.height))
        small = camera.resized(math.ceil(camera.width * shrink), math.ceil(camera.height * shrink))
        rows = ((torch.arange(small.height) + 0.5) * camera.height / small.height).long()[:, None]
        columns = ((torch.arange(small.width) + 0.5) * camera.width / small.width).long()
        maps = evidence.depth_m, evidence.depth_spread, evidence.labels, evidence.owned
        return cls(small.to(evidence.depth_m.device), *(values[rows, columns] for values in maps))

    def clearance_m(self, points: Float[Tensor, "point 3"]) -> Float[Tensor, " point"]:
        """How far each point lies in front of the nearest that its pixel's surface may be.

        It is infinite against the sky, and minus infinity outside the picture.
        """
        pixels, depth_m = self.camera.project(points)
        inside = self.camera.contains(pixels, depth_m)
        columns, rows = pixels[inside].long().T
        nearest_m = (self.depth_m * (-self.spread).exp()).masked_fill(self.labels == Label.SKY, torch.inf)
        return torch.full_like(depth_m, -torch.inf).masked_scatter(
            inside, nearest_m[rows, columns] - depth_m[inside]
        )


def lift_evidence(
    glimpses: Sequence[Glimpse], corner_m: Float[Tensor, "3"], shape: tuple[int, int, int]
) -> Float[Tensor, "x y z channel"]:
    """The conditioning of a block of latent cells that has this least corner."""
    axes = [torch.arange(size, device=corner_m.device) for size in shape]
    centres_m = corner_m + (torch.cartesian_prod(*axes) + 0.5) * LATENT_CELL_M
    areas = centres_m.new_zeros(len(centres_m) * SURFACE_CHANNELS)
    free, pictured, near = centres_m.new_zeros(3, len(centres_m))
    for glimpse in glimpses:
        _add_surfaces(areas, glimpse, corner_m, shape)
        clearance_m = glimpse.clearance_m(centres_m)
        free = free.maximum((clearance_m / LATENT_CELL_M + 0.5).clamp(0, 1))
        pictured = pictured.maximum(clearance_m > -torch.inf)
        near = near.maximum((-(centres_m - glimpse.camera.position).norm(dim=1) / NEAR_CAMERA_M).exp())
    height = ((centres_m[:, 2] - corner_m[2] - FLOOR_BELOW_GROUND_M) / 6).tanh()
    surfaces = (areas.view(-1, SURFACE_CHANNELS) / SMALL_AREA_M2).log1p() / 2
    return torch.cat([surfaces, torch.stack([free, pictured - free, height, 2 * near], dim=1)], dim=1).view(
        *shape, -1
    )


def without_photos(evidence: Float[Tensor, "*cell channel"]) -> Float[Tensor, "*cell channel"]:
    """The same cells as if no photo showed them: only their height and their nearness to a camera."""
    return evidence * (torch.arange(CHANNELS, device=evidence.device) >= CHANNELS - 2)


def _add_surfaces(areas: Tensor, glimpse: Glimpse, corner_m: Tensor, shape: tuple[int, int, int]) -> None:
    camera = glimpse.camera
    solid = (glimpse.labels != Label.SKY) & glimpse.owned
    depth_m = glimpse.depth_m[solid]
    spread_m = depth_m * (depth_m.new_tensor(DEPTH_SAMPLES)[:, None] * glimpse.spread[solid]).exp()
    points = (camera.position - corner_m + camera.rays()[solid] * spread_m[..., None]) / LATENT_CELL_M
    inside = ((points >= 0) & (points < points.new_tensor(shape))).all(-1)
    voxels = (points[inside] * LATENT_SPAN).long()
    x, y, z = (voxels // LATENT_SPAN).T
    layers = len(Label) - 1 + voxels % LATENT_SPAN + torch.arange(3, device=voxels.device) * LATENT_SPAN
    channels = torch.cat([glimpse.labels[solid].expand_as(inside)[inside][:, None] - 1, layers], dim=1)
    pixel_areas = (depth_m.square() / (camera.fx * camera.fy * len(DEPTH_SAMPLES))).expand_as(inside)[inside]
    cells = (x * shape[1] + y) * shape[2] + z
    areas.index_add_(
        0, (cells[:, None] * SURFACE_CHANNELS + channels).flatten(), pixel_areas.repeat_interleave(4)
    )
