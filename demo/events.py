"""What a job reports as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

import scube

PROGRESS_STEP = 0.04


@dataclass(frozen=True)
class Progress:
    steps: tuple[str, ...]  # All of this job's.
    current: str
    share: float | None = None  # Of the current step, where that is known.
    title: str | None = None  # In place of the step's own.


@dataclass(frozen=True, eq=False)
class ViewsReady:
    drawing: scube.Drawing
    request: tuple[
        str, str, str | None, int
    ]  # The prompt, negative prompt, model and seed as they were given.


@dataclass(frozen=True)
class SceneReady:
    viewer_file: Path


@dataclass(frozen=True)
class DetailsReady:
    cameras: dict[str, scube.Camera]  # By the name of the photo.
    assumptions: tuple[str, ...]
    plan: str  # The cameras from above, as SVG.
    pictures: list[tuple[Image.Image, str]]  # With captions.


@dataclass(frozen=True)
class FilesReady:
    archive: Path
    files: list[Path]


Event = Progress | ViewsReady | SceneReady | DetailsReady | FilesReady
Report = Callable[[Event], None]
Job = Callable[[Path, Report], None]  # It works in an empty folder.
Updates = dict[Any, Any]  # What the page makes of an event: new values or properties, by component.


def throttled(report: Report) -> Callable[[Progress], None]:
    """Passes progress on only when its share has moved. A report a frame would keep a browser busy."""
    reported = -1.0

    def pass_on(progress: Progress) -> None:
        nonlocal reported
        if abs((progress.share or 0) - reported) >= PROGRESS_STEP:
            reported = progress.share or 0
            report(progress)

    return pass_on
