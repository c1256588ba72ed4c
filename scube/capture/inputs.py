"""Sorting what the user handed over (files, folders, zips) into photos and a calibration."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scube.capture.colmap import CAMERAS_FILES, MODEL_FILE
from scube.capture.options import MAX_UNPACKED_BYTES, MAX_ZIP_ENTRIES
from scube.capture.paths import PHOTO_SUFFIXES, is_within
from scube.capture.video import VIDEO_SUFFIXES
from scube.core.errors import ScubeError
from scube.core.wording import left_out, listing

# Pictures that cannot be read still count as photos, so that the user hears why they were left out.
_PICTURE_SUFFIXES = (*PHOTO_SUFFIXES, ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".avif", ".dng")
_CALIBRATION_FILE = re.compile(r"(transforms.*|cameras)\.json")
_PREFERRED_CALIBRATIONS = ("transforms.json", "transforms_train.json")
_NOT_PHOTO_FOLDERS = {"depth", "depths", "mask", "masks", "labels"}


@dataclass
class Inputs:
    """The files that matter, before any is opened."""

    calibration: Path | None = None  # A transforms.json, or the cameras file of a COLMAP model.
    beside_calibration: list[Path] = field(default_factory=list)  # Pictures in its folder.
    # The name and file of each photo and video that was given apart from it.
    photos: list[tuple[str, Path]] = field(default_factory=list)
    places: list[Path] = field(default_factory=list)  # Each input, with zips unpacked.
    confined: bool = False
    notes: list[str] = field(default_factory=list)


def gather(paths: Sequence[Path], scratch: Path, confined: bool) -> Inputs:
    """Look through the inputs. Zips are unpacked under `scratch`."""
    inputs = Inputs(confined=confined)
    for path in paths:
        if not path.exists():
            raise ScubeError(f"{path.name if confined else path} does not exist.")
    for path in _with_model_together(paths, scratch):
        zipped = path.suffix.lower() == ".zip" and path.is_file()
        place = _unzip(path, scratch) if zipped else path
        inputs.places.append(place)
        calibration, photos = (
            _sort_folder(_walk(place, confined), path.name, inputs.notes)
            if place.is_dir()
            else _sort_file(place)
        )
        if calibration is None:
            inputs.photos += zip(_short_names(photos), photos, strict=True)
        elif inputs.calibration is None:
            inputs.calibration, inputs.beside_calibration = calibration, photos
            inputs.confined |= zipped
        else:
            raise ScubeError(
                f"There are two calibrations, {inputs.calibration.name} and {calibration.name}; give one."
            )
    if not inputs.calibration and not inputs.photos:
        where = f" in {listing(path.name or str(path) for path in paths)}" if paths else ""
        raise ScubeError(f"There are no photos{where}; give JPEG, PNG, WebP or HEIC files, or a video.")
    return inputs


def _short_names(files: Sequence[Path]) -> list[str]:
    """Each file's path from the folder that they all share."""
    shared = os.path.commonpath([file.parent for file in files] or [Path()])
    return [file.relative_to(shared).as_posix() for file in files]


def _with_model_together(paths: Sequence[Path], scratch: Path) -> list[Path]:
    """The paths, with one for all the files of a COLMAP model. A browser puts each in a folder of its own."""
    parts = [path for path in paths if MODEL_FILE.fullmatch(path.name)]
    if not parts:
        return list(paths)
    if len({part.parent for part in parts}) > 1:
        folder = tempfile.mkdtemp(dir=scratch)
        cameras = Path(folder, f"cameras{parts[0].suffix}")
        for part in parts:
            shutil.copy(part, folder)
    else:
        cameras = parts[0].with_stem("cameras")
    return [cameras, *(path for path in paths if path not in parts)]


def _sort_file(file: Path) -> tuple[Path | None, list[Path]]:
    return (file, []) if file.suffix.lower() == ".json" or file.name in CAMERAS_FILES else (None, [file])


def _sort_folder(files: Sequence[Path], name: str, notes: list[str]) -> tuple[Path | None, list[Path]]:
    """The calibration and photos of the topmost level that has either, so that wrapping does not matter."""
    calibrations = [file for file in files if _CALIBRATION_FILE.fullmatch(file.name.lower())]
    pictures = [file for file in files if file.suffix.lower() in _PICTURE_SUFFIXES]
    models = [file for file in files if file.name in CAMERAS_FILES]
    if models and not calibrations:
        if len({model.parent for model in models}) > 1:
            notes.append(f"{name} holds several COLMAP models, and {_short_names(models)[0]} was used.")
        return models[0], pictures
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    if pictures or calibrations:
        notes += left_out(
            (video.name for video in videos), f"{name} also holds photos, and only those are read"
        )
    else:
        pictures = videos
    top = min((len(file.parts) for file in calibrations + pictures), default=0)
    calibrations = [file for file in calibrations if len(file.parts) == top]
    photos = [file for file in pictures if len(file.parts) == top]
    if not calibrations:
        deeper = (file.name for file in pictures if len(file.parts) > top)
        notes += left_out(deeper, f"{name} has photos nearer its top, and only those are read")
        return None, photos
    for preferred in _PREFERRED_CALIBRATIONS:
        calibrations = [file for file in calibrations if file.name.lower() == preferred] or calibrations
    if len(calibrations) > 1:
        raise ScubeError(
            f"{name} holds several calibrations ({listing(_short_names(calibrations))}); give one."
        )
    return calibrations[0], photos


def _walk(folder: Path, confined: bool) -> list[Path]:
    """The folder's files in natural order, without hidden ones, masks, depth maps and macOS's extras."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if _is_shown(name) and name.lower() not in _NOT_PHOTO_FOLDERS]
        files += [Path(parent, name) for name in names if _is_shown(name)]
    within = [folder] if confined else None
    return sorted((file for file in files if is_within(file, within)), key=_natural_order)


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _natural_order(file: Path) -> list[int | str]:
    """Sorts 2.jpg before 10.jpg."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(file).casefold())]


def _unzip(path: Path, scratch: Path) -> Path:
    """Unpack into a new folder. `extractall` keeps every entry inside it and makes no links."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if (
                len(entries) > MAX_ZIP_ENTRIES
                or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES
            ):
                raise ScubeError(
                    f"{path.name} unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB or "
                    f"{MAX_ZIP_ENTRIES:,} files; zip only what the scene needs."
                )
            for entry in entries:
                entry.filename = entry.filename.replace("\\", "/")  # As PowerShell writes them.
            folder = Path(tempfile.mkdtemp(dir=scratch))
            archive.extractall(folder, entries)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise ScubeError(f"{path.name} is cut off, damaged or encrypted; zip the files again.") from error
    except OSError as error:
        raise ScubeError(f"{path.name} could not be unpacked ({error.strerror or error}).") from error
    return folder
