"""The jobs that a visitor can start. Each reports every result as soon as it exists."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import scube
from demo import gpu, offline, pictures, plan, viewer_file
from demo.events import DetailsReady, FilesReady, Progress, Report, SceneReady, throttled
from demo.orders import SCENE_FILE, Order, open_scene

VIEWER_PAGE, SCAN_PLY, SCAN_BIN, MESH_FILE = "viewer.html", "lidar.ply", "lidar.bin", "voxels.glb"
PREVIEW_SPLATS, SPLATS = "preview.splats", "scene.splats"
FIRST_VIDEO = "birds_eye.mp4"
VIDEOS = {FIRST_VIDEO: "Bird's-eye", "drive.mp4": "Drive-through", "orbit.mp4": "Orbit"}  # Named by flight.
EXPORTS = (*VIDEOS, MESH_FILE, SCAN_PLY, SCAN_BIN, VIEWER_PAGE)
EDITING_STEPS = ("geometry", "files", "video")
PLACES = {Path(name).name: name for name in scube.DRAWN_VIEWS}  # In the zip, where not at its top.


def build_for_page(order: Order, folder: Path, report: Report) -> None:
    """The preview first, and then all the rest."""
    scene = order.make_scene(
        report, lambda early: _show(viewer_file.pack(early), folder / PREVIEW_SPLATS, report)
    )
    _present(scene, folder, report, order.refine, order.steps)


def edit_for_page(
    changes: dict[str, Any], earlier: Sequence[str], refine: bool, folder: Path, report: Report
) -> None:
    """Edit the saved scene among a result's files, with the keywords of `scube.edit`."""
    report(Progress(EDITING_STEPS, "geometry"))
    scene = gpu.run("edit", _still_there(earlier)[SCENE_FILE], **changes)
    _present(scene, folder, report, refine, EDITING_STEPS)


def _show(packed: bytes, file: Path, report: Report) -> None:
    file.write_bytes(packed)
    report(SceneReady(file))


def _present(scene: scube.Scene, folder: Path, report: Report, refine: bool, steps: tuple[str, ...]) -> None:
    """The scene in the viewer, the files, and last the video."""
    scan = scene.lidar().sweep()
    packed = viewer_file.pack(scene, scan)
    _show(packed, folder / SPLATS, report)

    report(Progress(steps, "files"))
    cameras = {view.name: view.camera for view in scene.capture.views}
    report(DetailsReady(cameras, scene.capture.assumptions, plan.draw(scene), pictures.compare(scene)))
    result = folder / "scene"
    scene.save(result, video=False, device=gpu.DRAWING_DEVICE)
    (result / VIEWER_PAGE).write_text(offline.viewer_page(packed), encoding="utf-8")
    for name in (SCAN_PLY, SCAN_BIN):
        scan.save(result / name)
    report(_bundle(result.rglob("*.*"), folder))

    _write_video(scene, result / FIRST_VIDEO, steps, report, refine)
    report(_bundle(result.rglob("*.*"), folder))


def build_result_folder(order: Order, video: bool, folder: Path, report: Report) -> None:
    """What `scube reconstruct` writes, and nothing for the page."""
    scene, result = order.make_scene(report), folder / "scene"
    scene.save(result, video=False, device=gpu.DRAWING_DEVICE)
    if video:
        _write_video(scene, result / FIRST_VIDEO, order.steps, report, order.refine)
    report(_bundle(result.rglob("*.*"), folder))


def add_file(
    make: Callable[[Path, Path, Report], Path], earlier: Sequence[str], folder: Path, report: Report
) -> None:
    """Make another file from the saved scene among a result's files, and report it with them."""
    files = _still_there(earlier)
    file = make(files[SCENE_FILE], folder, report)
    files[file.name] = file
    report(_bundle(files.values(), folder))


def export(name: str, refine: bool, saved_scene: Path, folder: Path, report: Report) -> Path:
    """Make one of `EXPORTS`."""
    if name not in EXPORTS:
        raise scube.ScubeError(f"There is no export '{name}': choose from {', '.join(EXPORTS)}.")
    step = "video" if name in VIDEOS else "files"
    report(Progress((step,), step))
    scene, file = open_scene(saved_scene), folder / name
    if name in VIDEOS:
        _write_video(scene, file, (step,), report, refine)
    elif name == MESH_FILE:
        scene.save_mesh(file)
    elif name == VIEWER_PAGE:
        file.write_text(offline.viewer_page(viewer_file.pack(scene, scene.lidar().sweep())), encoding="utf-8")
    else:
        scene.lidar().sweep().save(file)
    return file


def _still_there(earlier: Sequence[str]) -> dict[str, Path]:
    files = {Path(file).name: Path(file) for file in earlier}
    if SCENE_FILE not in files or not all(file.exists() for file in files.values()):
        raise scube.ScubeError("This scene is no longer on the server. Build it again.")
    return files


def _write_video(
    scene: scube.Scene, file: Path, steps: tuple[str, ...], report: Report, refine: bool
) -> None:
    tell = throttled(report)
    scene.save_video(
        file,
        gpu.DRAWING_DEVICE,
        flight=file.stem,
        refine=refine,
        progress=lambda share: tell(Progress(steps, "video", share)),
    )


def _bundle(files: Iterable[Path], folder: Path) -> FilesReady:
    """The files so far, and their zip, in a folder of its own since an earlier one may still be read."""
    files = sorted(files, key=lambda file: file.name)
    archive = Path(tempfile.mkdtemp(dir=folder), "scene.zip")
    # Stored, not deflated: splats hardly shrink, and trying takes longer than making them.
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in files:
            zipped.write(file, PLACES.get(file.name, file.name))
    return FilesReady(archive, files)
