"""`scube evaluate`: the table of scores and the sheet of pictures for a folder of clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from scube.core.errors import ScubeError
from scube.evaluation.clips import ClipResult, Comparison, score_clip
from scube.evaluation.labelled import held_out_iou
from scube.evaluation.metrics import DEPTH_RANGE_M
from scube.evaluation.overlap import score_overlap
from scube.evaluation.procedural import score_streets
from scube.evaluation.tables import with_mean, write_tables
from scube.evaluation.unposed import score_unposed
from scube.export.folder import explained
from scube.models import Models
from scube.pipeline import build_mvsplat_scene, build_scene

TILE_WIDTH = 320


@dataclass(frozen=True)
class Extras:
    """What to score besides the clips' own steps. Each takes longer than those do."""

    refine: bool = False
    overlap: bool = False
    unposed: bool = False
    labelled: Path | None = None
    streets: int = 0


def evaluate(clips: Path, output: Path, models: Models, quality: str, extras: Extras) -> str:
    """Score the clips under a folder into `scores.md`, `scores.json` and `sheet.jpg`. Return the first."""
    paths = sorted(clips.rglob("transforms.json"))
    if not paths:
        raise ScubeError(f"{clips} holds no clip with a transforms.json.")
    results = [score_clip(path, models, quality, extras.refine) for path in paths]
    tables = {
        "Clips": with_mean({result.name: result.means for result in results}),
        "Completion, %": with_mean({result.name: result.completion for result in results}),
        "LiDAR, %": with_mean({result.name: result.lidar for result in results}),
    }
    if extras.overlap:
        methods = {
            "scube": partial(build_scene, models=models, quality=quality),
            "mvsplat": partial(build_mvsplat_scene, models=models),
        }
        tables["Overlap"] = {
            name: row for path in paths for name, row in score_overlap(path, methods).items()
        }
    if extras.unposed:
        rows = {
            result.name: score_unposed(path, models, quality)
            for path, result in zip(paths, results, strict=True)
        }
        tables["Without poses"] = with_mean(rows)
    if extras.labelled:
        tables["Class IoU"] = {"Held-out photos": held_out_iou(extras.labelled, models.perceiver)}
    if extras.streets:
        tables["Geometry"] = {f"{extras.streets} unseen streets": score_streets(extras.streets, models)}
    text = write_tables({title: rows for title, rows in tables.items() if rows}, output, "scores")
    with explained(output):
        _sheet(results).save(output / "sheet.jpg", quality=90)
    return text


def _sheet(results: Sequence[ClipResult]) -> Image.Image:
    """A row for each input camera: its depth, then photo and render at each step."""
    rows = []
    for result in results:
        inputs = [sample for sample in result.samples if sample.steps_later == 0]
        for index, first in enumerate(inputs):
            row = [_tile(_depth_picture(first), f"{result.name}: depth")]
            for sample in result.samples[index :: len(inputs)]:
                row.append(_tile(sample.photo.numpy(), f"photo +{sample.steps_later}"))
                row.append(_tile(sample.render.numpy(), f"render +{sample.steps_later}"))
            rows.append(row)
    tops = np.cumsum([0, *(row[0].height for row in rows)]).tolist()
    sheet = Image.new("RGB", (TILE_WIDTH * max(map(len, rows)), tops[-1]))
    for row, top in zip(rows, tops, strict=False):
        for column, tile in enumerate(row):
            sheet.paste(tile, (column * TILE_WIDTH, top))
    return sheet


def _depth_picture(sample: Comparison) -> np.ndarray:
    nearness = 1 - sample.depth_m.clamp(*DEPTH_RANGE_M).log().numpy() / np.log(DEPTH_RANGE_M[1])
    return cv2.applyColorMap((nearness * 255).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]


def _tile(pixels: np.ndarray, caption: str) -> Image.Image:
    tile = Image.fromarray(pixels).resize((TILE_WIDTH, round(TILE_WIDTH * pixels.shape[0] / pixels.shape[1])))
    ImageDraw.Draw(tile).text((4, 2), caption, fill="white", stroke_width=2, stroke_fill="black")
    return tile
