"""How the sky matte is trained: on the trained decoder's own classes, mostly against exact mattes."""

from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from rich.progress import track
from torch import Tensor, nn

from scube.core.labels import Label
from scube.nn.device import mixed_precision
from scube.nn.images import dilate, resize
from scube.perception.decoder import Decoder
from scube.perception.encoder import Encoder
from scube.perception.matte import Matte, describe_pixels, doubtful_pixels
from scube.training.perception.cache import CropCache, read_batch

CROPS = {"streets": 900, "labels": 500}
PIXELS_PER_CROP = 2500
PIXELS_PER_STEP = 4096
LABEL_SLOP_PIXELS = 4  # Drawn outlines are this far off, so the pixels along them teach nothing.
MOST_SHIFT_CELLS = 2  # The decoder knows its training photos better than it will know a user's.


@dataclass
class MatteRecipe:
    network: Matte
    cache: CropCache
    decoder: Decoder
    learning_rate: float = 3e-3
    examples: Float[Tensor, "pixel feature_and_share"] = field(init=False)

    @torch.no_grad()
    def prepare(self, device: torch.device) -> None:
        self.cache.fill(Encoder(self.decoder.config.encoder, device))
        self.decoder.to(device)
        rng, examples = np.random.default_rng(0), []
        for path in track(sorted(set(self.cache.draw(CROPS, rng))), "Sampling outlines"):
            crop, patches = read_batch([path], device)
            images = crop.image / 255
            with mixed_precision(device):
                prediction = self.decoder(patches, images.permute(0, 3, 1, 2), crop.rays, 0 * crop.ground)
            classes, sky = prediction.class_logits[0].softmax(-1), crop.sky[0].float()
            if path.parent.name == "streets":
                classes = _unsure(classes, rng)
            else:
                sky = _trusted(sky, classes)
            pixels = (doubtful_pixels(images[0], classes) & ~sky.isnan()).nonzero()
            pixels = pixels[rng.permutation(len(pixels))[:PIXELS_PER_CROP]]
            examples.append(
                torch.cat([describe_pixels(images[0], classes, pixels)[0], sky[tuple(pixels.T)][:, None]], 1)
            )
        self.examples = torch.cat(examples)

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        batch = self.examples[rng.integers(len(self.examples), size=PIXELS_PER_STEP)]
        return {"matte": F.binary_cross_entropy_with_logits(model(batch[:, :-1]), batch[:, -1])}


def _unsure(classes: Float[Tensor, "row column label"], rng: np.random.Generator) -> Tensor:
    """Classes smeared and shifted, so that the matte learns to go by colour."""
    rows, columns = classes.shape[:2]
    coarser = int(rng.integers(1, 5))
    classes = resize(resize(classes, rows // coarser, columns // coarser), rows, columns)
    down, across = rng.integers(-MOST_SHIFT_CELLS, MOST_SHIFT_CELLS + 1, 2) * (rng.random() < 0.5)
    return classes[(torch.arange(rows) + down).clamp(0, rows - 1)][
        :, (torch.arange(columns) + across).clamp(0, columns - 1)
    ]


def _trusted(sky: Float[Tensor, "height width"], classes: Float[Tensor, "row column label"]) -> Tensor:
    """A drawn sky mask without its outline, and without trees, whose gaps nobody draws."""
    known = sky.nan_to_num(0.5)
    on_outline = dilate(known, LABEL_SLOP_PIXELS) + dilate(1 - known, LABEL_SLOP_PIXELS) > 1.01
    in_tree = resize(classes[..., Label.VEGETATION], *sky.shape) > 0.3
    return sky.masked_fill(on_outline | in_tree, torch.nan)
