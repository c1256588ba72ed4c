"""Finding the files that frames name, without leaving an upload."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from scube.capture.frames import Frame
from scube.core.errors import ScubeError

PHOTO_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".heic", ".heif")


def find_by_path(frames: Sequence[Frame], root: Path, within: Sequence[Path] | None) -> dict[str, Path]:
    """The files that exist, by their path as written. Those outside `within` count as missing."""
    found = {}
    for written in [frame.file_path for frame in frames] + extra_paths(frames):
        # The functions of os.path take a path that is too long, or a loop of links, for a missing file.
        candidates = (Path(os.path.realpath(root / spelling)) for spelling in _spellings(written))
        file = next(filter(os.path.isfile, candidates), None)
        if file and is_within(file, within):
            found[written] = file
    return found


def find_by_name(frames: Sequence[Frame], files: Iterable[Path], found: dict[str, Path]) -> dict[str, Path]:
    """Match files that came without their folders to the paths not yet `found`. Photos go before masks."""
    taken = set(found.values())
    spare = [file for file in files if file.resolve() not in taken]
    photos = _by_base_name(frame.file_path for frame in frames if frame.file_path not in found)
    extras = _by_base_name(written for written in extra_paths(frames) if written not in found)
    matched: dict[str, Path] = {}
    for file in spare:
        claims = photos.get(_base_name(file.name)) or extras.get(_base_name(file.name), set())
        if len(claims) > 1 or claims & matched.keys():
            raise ScubeError(f"{file.name} cannot be matched to one frame by name; give the folder or a zip.")
        matched |= dict.fromkeys(claims, file.resolve())
    return matched


def extra_paths(frames: Sequence[Frame]) -> list[str]:
    """The masks and depth maps that the frames name, each once."""
    paths = (path for frame in frames for path in (frame.mask_path, frame.depth_file_path) if path)
    return list(dict.fromkeys(paths))


def is_within(file: Path, places: Sequence[Path] | None) -> bool:
    """Whether the file, with links followed, is or lies under one of the places. None allows any file."""
    return places is None or any(file.resolve().is_relative_to(place.resolve()) for place in places)


def _spellings(written: str) -> list[str]:
    """Older files leave out the extension, and macOS stores accents apart from their letters."""
    suffixes = ("",) if written.lower().endswith(PHOTO_SUFFIXES) else ("", *PHOTO_SUFFIXES)
    forms = dict.fromkeys((written, normalize("NFC", written), normalize("NFD", written)))
    return [form + cased for form in forms for suffix in suffixes for cased in (suffix, suffix.upper())]


def _base_name(written: str) -> str:
    return normalize("NFC", PurePosixPath(written).name).casefold()


def _by_base_name(paths: Iterable[str]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for written in paths:
        for spelling in _spellings(written):
            index[_base_name(spelling)].add(written)
    return index
