"""Rendered views as files: a PNG and a depth map each."""

from pathlib import Path

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image
from torch import Tensor

from scube.core.labels import LABEL_COLORS, Label
from scube.export.folder import explained


def picture_path(folder: Path, stem: str) -> Path:
    return folder / f"{stem}.png"


def write_render(
    folder: Path, stem: str, pixels: UInt8[Tensor, "height width 3"], depth: Float[Tensor, "height width"]
) -> None:
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.numpy()).save(picture_path(folder, stem), compress_level=1)
        np.save(folder / f"{stem}.depth.npy", depth.cpu().numpy())


def write_class_map(folder: Path, stem: str, labels: UInt8[Tensor, "height width"]) -> None:
    """A PNG with a palette: people see the legend's colours, and programs read the class numbers."""
    picture = Image.fromarray(labels.numpy())
    picture.putpalette([part for label in Label for part in LABEL_COLORS[label]])
    with explained(folder):
        picture.save(folder / f"{stem}.classes.png", bits=8)
