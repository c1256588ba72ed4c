"""What a job reports as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

import scube


@dataclass(frozen=True)
class Progress:
    steps: tuple[str, ...]  # All of this job's.
    current: str
    share: float | None = None  # Of the current step, where that is known.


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


Event = Progress | SceneReady | DetailsReady | FilesReady
Report = Callable[[Event], None]
Job = Callable[[Path, Report], None]  # It works in an empty folder.
