"""`scube evaluate`: the table of scores and the sheet of pictures for a folder of clips."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from scube.core.errors import ScubeError
from scube.evaluation.clips import LATER_STEPS, ClipResult, Comparison, score_clip
from scube.evaluation.labelled import held_out_iou
from scube.evaluation.metrics import DEPTH_RANGE_M
from scube.models import Models

COLUMNS = ["AbsRel", *(f"{score} +{later}" for later in range(LATER_STEPS + 1) for score in ("PSNR", "SSIM"))]
TILE_WIDTH = 320


def evaluate(clips: Path, output: Path, models: Models, labelled: Path | None = None) -> str:
    """Score every clip under a folder, write `scores.md`, `scores.json` and `sheet.jpg`, and return the table."""
    results = [score_clip(path, models) for path in sorted(clips.rglob("transforms.json"))]
    if not results:
        raise ScubeError(f"{clips} holds no clip with a transforms.json.")
    rows = [(result.name, result.means) for result in results]
    scored = [column for column in COLUMNS if any(column in means for _, means in rows)]
    overall = {
        column: float(np.mean([means[column] for _, means in rows if column in means])) for column in scored
    }
    table = _table([*rows, ("Mean", overall)], scored)
    scores = {"clips": dict(rows), "mean": overall}
    if labelled:
        scores["iou"] = iou = held_out_iou(labelled, models.perceiver)
        table += "\n" + _table([("Held-out IoU", iou)], list(iou))

    output.mkdir(parents=True, exist_ok=True)
    (output / "scores.md").write_text(table, encoding="utf-8")
    (output / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
    _sheet(results).save(output / "sheet.jpg", quality=90)
    return table


def _table(rows: Sequence[tuple[str, dict[str, float]]], columns: Sequence[str]) -> str:
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    for name, means in rows:
        figures = (
            f"{means[column]:.{2 if 'PSNR' in column else 3}f}" if column in means else ""
            for column in columns
        )
        lines.append([name, *figures])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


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
