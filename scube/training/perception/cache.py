"""Crops and their frozen features, made once and kept on disk: encoding costs more than a training step."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor

from scube.core.errors import ScubeError
from scube.nn.device import fast_dtype
from scube.perception.encoder import Encoder
from scube.training.caching import unfinished
from scube.training.perception.crops import (
    WIDE_CROP_SIZE,
    Crop,
    crop_size,
    near_whole_crop,
    random_crop,
    recolored,
)
from scube.training.perception.photos import Photo, Source, depth_sources, labelled_sources
from scube.training.perception.procedural import street_shots, whole_street_shots

MOST_COPIES = 10


@dataclass
class CropCache:
    """Pools of crops: of real photos with depth, of real photos with classes, and of procedural streets."""

    folder: Path
    data: Path
    streets: int
    pools: dict[str, list[Path]] = field(default_factory=dict)

    def fill(self, encoder: Encoder) -> None:
        """Write the crops that the folder lacks. A crop's name seeds its augmentation."""
        with_depth = depth_sources(self.data)
        labelled = labelled_sources(self.data, held_out=False)
        if not with_depth and not labelled:
            raise ScubeError(f"{self.data} holds no transforms.json with depth and no labels folder.")
        wide = [source for source in with_depth if crop_size(source.size) == WIDE_CROP_SIZE]
        plans = {
            "depth": (random_crop, _balanced([source for source in with_depth if source not in wide], 85)),
            "wide": (random_crop, _balanced(wide, 20)),
            "whole": (near_whole_crop, _balanced(with_depth, 18)),
            "labels": (random_crop, [(source, 2) for source in labelled]),
            "streets": (recolored, [(shot.source, 1) for shot in street_shots(self.streets)]),
            "whole_streets": (recolored, [(shot.source, 1) for shot in whole_street_shots(self.streets)]),
        }
        for pool, (take, plan) in plans.items():
            self.pools[pool] = []
            for source, copies in track(plan, f"Encoding {pool}"):
                paths = [self.folder / pool / f"{source.name}-{copy}.safetensors" for copy in range(copies)]
                self.pools[pool] += paths
                if not all(path.exists() for path in paths):
                    _write_crops(source, take, paths, encoder)

    def draw(self, counts: Mapping[str, int], rng: np.random.Generator) -> list[Path]:
        """So many random crops of each pool that has any."""
        pools = [(self.pools[name], count) for name, count in counts.items() if self.pools[name]]
        return [pool[index] for pool, count in pools for index in rng.integers(len(pool), size=count)]


def read_batch(
    paths: Sequence[Path], device: torch.device
) -> tuple[Crop, Float[Tensor, "crop feature row column"]]:
    """Cached crops of one size, and their features."""
    files = [load_file(path) for path in paths]
    batch = {key: torch.stack([file[key] for file in files]).to(device) for key in files[0]}
    patches = batch["patches"].permute(0, 3, 1, 2).to(fast_dtype(device))
    return Crop(*(batch[column.name] for column in fields(Crop))), patches


def _balanced(sources: Sequence[Source], lone_copies: int) -> list[tuple[Source, int]]:
    """How many crops to take of each photo: fewer, the more photos its camera has."""
    photos = Counter(source.size for source in sources)
    return [
        (source, min(MOST_COPIES, math.ceil(lone_copies / photos[source.size] ** 0.5))) for source in sources
    ]


def _write_crops(
    source: Source,
    take: Callable[[Photo, np.random.Generator], Crop],
    paths: Sequence[Path],
    encoder: Encoder,
) -> None:
    photo = source.load()
    crops = [take(photo, np.random.default_rng(zlib.crc32(path.name.encode()))) for path in paths]
    images = torch.stack([crop.image for crop in crops]).to(encoder.model.device)
    features = encoder(images.permute(0, 3, 1, 2) / 255).permute(0, 2, 3, 1).cpu().bfloat16()
    for path, crop, patches in zip(paths, crops, features, strict=True):
        compact = {"sky": crop.sky.half(), "accepted": crop.accepted.half(), "patches": patches.clone()}
        with unfinished(path) as part:
            save_file(vars(crop) | compact, part)
