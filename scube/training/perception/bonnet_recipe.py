"""How the bonnet finder is trained: on real photos, over half of which get a painted bonnet or dashboard."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from rich.progress import track
from torch import Tensor, nn

from scube.core.errors import ScubeError
from scube.core.labels import UNLABELLED
from scube.nn.images import blur, resize
from scube.perception.bonnet import BonnetFinder, lowest_rows
from scube.perception.encoder import Encoder, encoder_camera
from scube.training.perception.photos import Photo, depth_sources, labelled_sources

Picture = Float[Tensor, "height width 3"]

MOST_PHOTOS, PHOTOS_PER_STEP = 800, 8
PAINTED_SHARE, DASHBOARD_SHARE = 0.55, 0.3
FEATURE_DROPOUT = 0.5  # Painted cars are not real ones, so no few features may decide.


@dataclass
class BonnetRecipe:
    network: BonnetFinder
    data: Path
    encoder: str
    learning_rate: float = 1e-3
    examples: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # Features, and shares or NaN.

    def prepare(self, device: torch.device) -> None:
        sources = depth_sources(self.data) + labelled_sources(self.data, held_out=False)
        if not sources:
            raise ScubeError(f"{self.data} holds no transforms.json with depth and no labels folder.")
        encoder, rng = Encoder(self.encoder, device), np.random.default_rng(0)
        for index in track(rng.permutation(len(sources))[:MOST_PHOTOS], "Encoding"):
            photo = sources[index].load()
            camera = encoder_camera(photo.view.camera)
            image = resize(photo.view.image / 255, camera.height, camera.width)
            shares = torch.zeros_like(image[..., 0])
            if rng.random() < PAINTED_SHARE:
                image, shares = paint_bonnet(image, rng)
            patches = encoder(image.permute(2, 0, 1)[None].to(device))
            shares, street = (resize(part, *patches.shape[2:]) for part in (shares, _street(photo).float()))
            known = shares.where(shares + street > 0.9, torch.nan).to(device)
            self.examples.append((lowest_rows(patches).clone(), lowest_rows(known)))

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        losses = []
        for index in rng.integers(len(self.examples), size=PHOTOS_PER_STEP):
            patches, shares = self.examples[index]
            logits = model(F.dropout2d(patches, FEATURE_DROPOUT))[0]
            errors = F.binary_cross_entropy_with_logits(logits, shares.nan_to_num(), reduction="none")
            losses.append((errors * ~shares.isnan()).mean())
        return {"bonnet": torch.stack(losses).mean()}


def paint_bonnet(image: Picture, rng: np.random.Generator) -> tuple[Picture, Float[Tensor, "height width"]]:
    """The photo as if taken from a car, and each pixel's share of that car."""
    height, width = image.shape[:2]
    across = torch.linspace(-1, 1, width) + rng.normal(0, 0.15)
    crest = 0.03 + 0.27 * rng.random() ** 1.6
    outline = crest * (
        1 - rng.uniform(0, 1.1) * across.abs() ** rng.uniform(1.8, 4) + rng.normal(0, 0.1) * across
    )
    inside = outline - torch.linspace(1, 0, height)[:, None]  # In picture heights.
    shares = (inside * height / rng.uniform(1, 6) + 0.5).clamp(0, 1)

    is_dashboard, light = rng.random() < DASHBOARD_SHARE, image.mean()
    tint = torch.from_numpy(np.exp(rng.normal(0, rng.choice([0.04, 0.04, 0.5]), 3))).float()
    paint = light * tint * (rng.uniform(0.03, 0.4) if is_dashboard else rng.uniform(0.05, 1.7))
    contours = resize(torch.from_numpy(rng.normal(0, 0.15, rng.integers(2, 9, 2))).float(), height, width)
    # It mirrors the sky and the street, squashed and bent, and most near its far edge.
    rows = (rng.uniform(0.3, 0.6) - (inside / crest + contours) * rng.uniform(0.2, 0.6)).clamp(
        0, 0.99
    ) * height
    mirrored = blur(image.gather(0, rows.long()[..., None].expand(-1, -1, 3)), int(rng.integers(1, 7)))
    gloss = rng.uniform(0, 0.12 if is_dashboard else 0.8) * (1 - 0.6 * (inside / crest).clamp(0, 1))
    car = (paint * (1 + contours[..., None])).lerp(mirrored, gloss[..., None])
    car += torch.from_numpy(rng.normal(0, rng.uniform(0, 0.012), car.shape))
    return image.lerp(car.clamp(0, 1), shares[..., None]), shares


def _street(photo: Photo) -> Bool[Tensor, "height width"]:
    """The pixels that are surely not the photo's own car: those with a class, or above measured depth."""
    depth_m = photo.view.measured_depth_m
    if depth_m is None:
        return photo.labels != UNLABELLED
    measured_below = (depth_m > 0).any(1).flip(0).cumsum(0).flip(0) > 0
    return photo.view.valid & measured_below[:, None]
