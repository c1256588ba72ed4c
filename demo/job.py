"""One visitor's job: files in, and a stream of results out, each as soon as it exists."""

import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

import scube
from demo import palette, viewer_file

SCENE_SUFFIX = ".safetensors"
STEPS = (*scube.STAGES, "files", "video")


@dataclass(frozen=True)
class Order:
    """What the visitor asked for. A setting that is empty or 0 is estimated from the photos."""

    files: list[str] | None
    rig: str | None
    fov_deg: float | None
    camera_height_m: float | None
    video: bool = True


@dataclass(frozen=True)
class StepStarted:
    name: str  # One of STEPS.


@dataclass(frozen=True)
class SceneReady:
    viewer_file: Path
    assumptions: tuple[str, ...]
    pictures: list[tuple[Image.Image, str]]  # With captions: each photo, its depth and its classes.


@dataclass(frozen=True)
class FilesReady:
    archive: Path
    files: list[Path]
    video: Path | None


Event = StepStarted | SceneReady | FilesReady
Report = Callable[[Event], None]


def run(order: Order, folder: Path, report: Report) -> None:
    """Do the job in an empty folder."""
    scene = _make_scene(order, report)
    splats = folder / "scene.splats"
    splats.write_bytes(viewer_file.pack(scene))
    report(SceneReady(splats, scene.capture.assumptions, _pictures(scene)))

    report(StepStarted("files"))
    result = folder / "scene"
    scene.save(result, video=False)
    report(_gather(result, video=None))

    if order.video:
        report(StepStarted("video"))
        video = result / "birds_eye.mp4"
        scene.save_video(video)
        report(_gather(result, video))


def _make_scene(order: Order, report: Report) -> scube.Scene:
    if not order.files:
        raise scube.ScubeError("Add some street photos first, or pick an example.")
    files = [Path(file) for file in order.files]
    saved = [file for file in files if file.suffix.lower() == SCENE_SUFFIX]
    if saved and len(files) > 1:
        raise scube.ScubeError(f"{saved[0].name} is a saved scene; open it on its own.")
    if saved:
        return scube.load(saved[0])
    return scube.reconstruct(
        files,
        rig=order.rig or None,
        fov=order.fov_deg or None,
        camera_height=order.camera_height_m or None,
        confined=True,
        progress=lambda stage: report(StepStarted(stage)),
    )


def _pictures(scene: scube.Scene) -> list[tuple[Image.Image, str]]:
    pictures = []
    for view, evidence in zip(scene.capture.views, scene.evidence, strict=True):
        pictures += [
            (view.image.numpy(), view.name),
            (palette.paint_depth(evidence.depth_m.numpy(), evidence.sky.numpy()), "Depth"),
            (palette.paint_classes(evidence.labels.numpy()), "Classes"),
        ]
    return [(Image.fromarray(pixels), caption) for pixels, caption in pictures]


def _gather(result: Path, video: Path | None) -> FilesReady:
    """The files so far, and their zip, in a folder of its own since an earlier one may still be read."""
    files = sorted(file for file in result.rglob("*") if file.is_file())
    archive = Path(tempfile.mkdtemp(dir=result.parent), "scene.zip")
    # Stored, not deflated: splats hardly shrink, and trying takes longer than making them.
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in files:
            zipped.write(file, file.relative_to(result))
    return FilesReady(archive, files, video)
