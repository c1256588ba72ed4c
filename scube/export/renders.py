"""Rendered views as files: a PNG and a depth map each."""

from pathlib import Path

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image
from torch import Tensor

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
