"""The result folder: every file of it, written as a whole or not at all."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from scube.core.capture import DRAWN_VIEWS
from scube.core.errors import ScubeError
from scube.core.scene import SceneData
from scube.export.report import read_report, write_report
from scube.export.scene_file import is_scene_file, save_scene
from scube.export.splats import exported_gaussians, write_splat_ply, write_spz
from scube.export.staging import staged
from scube.export.world import write_cameras, write_voxels

SCENE_FILE = "scene.safetensors"
PLY_FILE = "scene.ply"
SPZ_FILE = "scene.spz"
VIDEO_FILE = "birds_eye.mp4"
VOXELS_FILE = "voxels.ply"
SKY_FILE = "sky.png"
CAMERAS_FILE = "cameras.json"
REPORT_FILE = "report.json"
RESULT_FILES = (SCENE_FILE, PLY_FILE, SPZ_FILE, VIDEO_FILE, VOXELS_FILE, SKY_FILE, CAMERAS_FILE, REPORT_FILE)


def write_result(
    scene: SceneData,
    folder: Path,
    *,
    renderer: str,
    sky: bool = True,
    write_video: Callable[[Path], None] | None = None,
) -> None:
    """Write the result, and replace an earlier one only once this one is whole.

    Without `sky`, the splat files hold neither dome nor midground. `write_video` is given the path at
    which to make the video.
    """
    drawn = [view for view in scene.capture.views if scene.provenance.prompt and view.name in DRAWN_VIEWS]
    check_writable(folder, with_views=bool(drawn))
    names = RESULT_FILES + DRAWN_VIEWS * (bool(drawn) or _holds_views(folder))
    gaussians = exported_gaussians(scene, sky)
    with explained(folder), staged(folder.resolve(), names) as staging, ThreadPoolExecutor() as pool:
        spz = pool.submit(write_spz, gaussians, staging / SPZ_FILE)  # It takes as long as all the rest.
        save_scene(scene, staging / SCENE_FILE)
        write_splat_ply(gaussians, staging / PLY_FILE)
        write_voxels(scene, staging / VOXELS_FILE)
        Image.fromarray(scene.sky.panorama.numpy()).save(staging / SKY_FILE, compress_level=1)
        write_cameras(scene.capture, staging / CAMERAS_FILE)
        write_report(scene, renderer, staging / REPORT_FILE)
        for view in drawn:
            (staging / view.name).parent.mkdir(exist_ok=True)
            Image.fromarray(view.image.numpy()).save(staging / view.name)
        spz.result()
        if write_video is not None:
            write_video(staging / VIDEO_FILE)


def check_writable(folder: Path, with_views: bool = False) -> None:
    """Refuse a folder that cannot be written, or where the result would replace a file of the user's."""
    with explained(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ScubeError(f"{nearest} is a file, so the result cannot go into {folder}.")
        tempfile.TemporaryFile(dir=nearest).close()
        holds_result = is_scene_file(folder / SCENE_FILE) or bool(read_report(folder / REPORT_FILE))
        for name in RESULT_FILES + DRAWN_VIEWS * with_views:
            path, is_ours = folder / name, _holds_views(folder) if name in DRAWN_VIEWS else holds_result
            if path.is_dir() or (os.path.lexists(path) and not is_ours):
                raise ScubeError(f"{path} is not from an earlier result; move it or choose another folder.")


def _holds_views(folder: Path) -> bool:
    """Whether the earlier result came from a prompt. Otherwise a `views` folder is the user's own."""
    return bool(read_report(folder / REPORT_FILE).get("prompt"))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield where to write one file. It takes the place of `path` only once it is whole."""
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".scube-file-", dir=path.parent) as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(path)


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScubeError(f"The result cannot be written to {folder} ({error.strerror or error}).") from error
