"""`scube train`: the models that can be trained, and the recipe of each."""

from pathlib import Path

import torch

from scube.perception.decoder import Decoder, DecoderConfig
from scube.perception.matte import Matte, MatteConfig
from scube.training.loop import Recipe
from scube.training.perception.cache import CropCache
from scube.training.perception.matte_recipe import MatteRecipe
from scube.training.perception.recipe import DecoderRecipe

DECODER_SIZES = {
    "shipped": DecoderConfig(),
    "paper": DecoderConfig(
        "facebook/dinov2-base", 768, patch_channels=384, attention_layers=6, cell_channels=64, depth_bins=80
    ),
}


def make_recipe(
    model: str, data: Path, run: Path, *, size: str, streets: int, start_from: Path | None
) -> Recipe:
    """The recipe for a new network, or for the one in the folder `start_from`."""
    torch.manual_seed(0)
    if model == "perception":
        decoder = Decoder.load(start_from) if start_from else Decoder(DECODER_SIZES[size])
        return DecoderRecipe(decoder, _cache(decoder, data, run, streets))
    decoder = Decoder.load(run)
    matte = Matte.load(start_from) if start_from else Matte(MatteConfig())
    return MatteRecipe(matte, _cache(decoder, data, run, streets), decoder)


def _cache(decoder: Decoder, data: Path, run: Path, streets: int) -> CropCache:
    return CropCache(run / f"crops-{Path(decoder.config.encoder).name}", data, streets)
