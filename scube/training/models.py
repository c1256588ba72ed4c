"""`scube train`: the models that can be trained, their sizes, and the recipe of each."""

from pathlib import Path
from typing import Any, TypeVar

import torch

from scube.appearance.sky_decoder import SkyConfig, SkyDecoder
from scube.appearance.voxsplat import VoxSplat, VoxSplatConfig
from scube.geometry.coarse import CoarseConfig, CoarseDenoiser
from scube.geometry.fine import FineConfig, FineDenoiser
from scube.geometry.vae import CoarseVae, FineVae, VaeConfig
from scube.nn.network import Network
from scube.perception.bonnet import BonnetConfig, BonnetFinder
from scube.perception.decoder import Decoder, DecoderConfig
from scube.perception.matte import Matte, MatteConfig
from scube.perception.mvsplat.network import MVSplat, MVSplatConfig
from scube.perception.vehicle_finder import VehicleConfig, VehicleFinder
from scube.render.refiner import Refiner, RefinerConfig
from scube.text.denoisers import Enlarger, EnlargerConfig, Sketcher, SketcherConfig
from scube.training.appearance.recipe import AppearanceRecipe
from scube.training.appearance.refiner_recipe import RefinerRecipe
from scube.training.appearance.shelf import Shelf
from scube.training.appearance.sky_recipe import SkyRecipe
from scube.training.geometry.dataset import StreetPieces
from scube.training.geometry.recipes import CoarseRecipe, FineRecipe, VaeRecipe
from scube.training.loop import Recipe
from scube.training.mvsplat.recipe import PAPER_SIZE, MVSplatRecipe
from scube.training.perception.bonnet_recipe import BonnetRecipe
from scube.training.perception.cache import CropCache
from scube.training.perception.matte_recipe import MatteRecipe
from scube.training.perception.recipe import DecoderRecipe
from scube.training.perception.vehicle_recipe import VehicleRecipe
from scube.training.text.album import Album
from scube.training.text.recipes import EnlargerRecipe, SketcherRecipe

Trained = TypeVar("Trained", bound=Network)

# For users with the data and the GPUs. The shipped sizes are the configurations' defaults.
PAPER_SIZES: dict[type, Any] = {
    DecoderConfig: DecoderConfig(
        "facebook/dinov2-base", 768, 384, attention_layers=6, cell_channels=64, depth_bins=80
    ),
    MVSplatConfig: PAPER_SIZE,
    MatteConfig: MatteConfig(channels=128),
    BonnetConfig: BonnetConfig(encoder_channels=768),
    VehicleConfig: VehicleConfig(encoder_channels=768, channels=256),
    VaeConfig: VaeConfig(channels=128, child_channels=128),
    CoarseConfig: CoarseConfig(channels=(192, 384, 768), blocks=(2, 2, 4)),
    FineConfig: FineConfig(channels=128, inner_channels=256),
    RefinerConfig: RefinerConfig(channels=(64, 96, 128, 192, 256)),
    SketcherConfig: SketcherConfig((192, 384, 768), local_blocks=4, cross_view_blocks=12, condition=384),
    EnlargerConfig: EnlargerConfig((128, 256, 512), local_blocks=4, condition=128),
    SkyConfig: SkyConfig(features=96),
    VoxSplatConfig: VoxSplatConfig(image_channels=64, channels=(64, 128, 256), head_channels=128),
}


def make_recipe(
    model: str, data: Path, run: Path, *, size: str, streets: int, start_from: Path | None
) -> Recipe:
    """The recipe for a new network, or for the one in `start_from`.

    A network that it builds on is the run's own if the run has trained one, and else the shipped one.
    """
    torch.manual_seed(0)

    def network(kind: type[Trained]) -> Trained:
        if start_from:
            return kind.load(start_from)
        return kind(PAPER_SIZES[kind.config_type] if size == "paper" else kind.config_type())

    def crops(decoder: Decoder) -> CropCache:
        return CropCache(run / f"crops-{Path(decoder.config.encoder).name}", data, streets)

    pieces = StreetPieces(run, streets)
    match model:
        case "perception":
            decoder = network(Decoder)
            return DecoderRecipe(decoder, crops(decoder))
        case "sky-matte":
            decoder = Decoder.load(run)
            return MatteRecipe(network(Matte), crops(decoder), decoder)
        case "bonnet":
            return BonnetRecipe(network(BonnetFinder), data, Decoder.load(run).config.encoder)
        case "vehicles":
            decoder = Decoder.load(run)
            return VehicleRecipe(network(VehicleFinder), crops(decoder), decoder.config.encoder)
        case "mvsplat":
            return MVSplatRecipe(network(MVSplat), data, run, streets)
        case "coarse-vae":
            return VaeRecipe(network(CoarseVae), pieces, data)
        case "fine-vae":
            return VaeRecipe(network(FineVae), pieces, data)
        case "coarse-diffusion":
            return CoarseRecipe(network(CoarseDenoiser), pieces, data, CoarseVae.load(run), run)
        case "coarse-regressor":
            return CoarseRecipe(
                CoarseDenoiser(CoarseConfig(steps=1, guidance=0)), pieces, data, CoarseVae.load(run), run
            )
        case "fine-diffusion":
            return FineRecipe(network(FineDenoiser), pieces, FineVae.load(run))
        case "sky":
            return SkyRecipe(network(SkyDecoder), streets)
        case "appearance":
            return AppearanceRecipe(network(VoxSplat), Shelf(run, data, streets))
        case "refiner":
            return RefinerRecipe(network(Refiner), Shelf(run, data, streets))
        case "text-sketcher":
            return SketcherRecipe(network(Sketcher), Album(run, streets))
        case "text-enlarger":
            return EnlargerRecipe(network(Enlarger), Album(run, streets))
    raise ValueError(model)
