"""Each photo beside what the scene shows from the same place."""

import math

from PIL import Image

import scube
from demo import palette

COLUMNS = ("Photo", "Render", "Depth", "Classes")
MOST_PHOTOS = 6  # Of more, an even choice is shown.
LONG_SIDE_PX = 640


def compare(scene: scube.Scene) -> list[tuple[Image.Image, str]]:
    """A row of `COLUMNS` for each photo, with captions."""
    pictures = []
    rows = list(zip(scene.capture.views, scene.evidence, scene.exposures, strict=True))
    for view, evidence, exposure in rows[:: math.ceil(len(rows) / MOST_PHOTOS)]:
        row = [
            view.image.numpy(),
            scene.render(view.camera, exposure).pixels().numpy(),
            palette.paint_depth(evidence.depth_m.numpy(), evidence.sky.numpy()),
            palette.paint_classes(evidence.labels.numpy()),
        ]
        for pixels, caption in zip(row, [view.name, *COLUMNS[1:]], strict=True):
            picture = Image.fromarray(pixels)
            picture.thumbnail((LONG_SIDE_PX, LONG_SIDE_PX))
            pictures.append((picture, caption))
    return pictures
