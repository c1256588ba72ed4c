"""Photos, folders, zips and transforms.json become undistorted views with pinhole cameras."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scube.capture.assemble import assemble
from scube.capture.frames import Frame, read_frames
from scube.capture.inputs import Inputs, gather
from scube.capture.options import CaptureOptions
from scube.capture.paths import find_by_name, find_by_path
from scube.capture.rigs import RIGS
from scube.capture.wording import left_out, listing
from scube.core.capture import Capture
from scube.core.errors import ScubeError

__all__ = ["RIGS", "CaptureOptions", "read_capture"]

_Sources = tuple[list[Frame], dict[str, Path], list[str]]  # Frames, their files by written path, and notes.


def read_capture(inputs: Sequence[Path], options: CaptureOptions) -> Capture:
    """Read photos, folders or zips, with at most one transforms.json among them. See docs/inputs.md."""
    with tempfile.TemporaryDirectory() as scratch:
        given = gather(inputs, Path(scratch), options.confined)
        frames, files, notes = _calibrated(given, given.calibration) if given.calibration else _loose(given)
        capture = assemble(frames, files, options)
    return replace(capture, assumptions=(*given.notes, *notes, *capture.assumptions))


def _loose(given: Inputs) -> _Sources:
    """A frame for each photo, with nothing known but its name, numbered where two share one."""
    files: dict[str, Path] = {}
    for name, file in given.photos:
        unique, count = Path(name), 1
        while unique.as_posix() in files:
            count += 1
            unique = unique.with_stem(f"{Path(name).stem} ({count})")
        files[unique.as_posix()] = file
    return [Frame(name) for name in files], files, []


def _calibrated(given: Inputs, calibration: Path) -> _Sources:
    """The calibration's frames: all of them, or just those of the photos that were listed with it."""
    frames = read_frames(calibration)
    files = find_by_path(frames, calibration.parent, given.places if given.confined else None)
    if not given.photos:
        return frames, files | find_by_name(frames, given.beside_calibration, files), []

    listed = {file.resolve(): name for name, file in given.photos}
    for frame in frames:
        if files.get(frame.file_path) not in listed:
            files.pop(frame.file_path, None)
    files |= find_by_name(frames, (file for _, file in given.photos), files)
    chosen = [frame for frame in frames if frame.file_path in files]
    unmatched = [name for file, name in listed.items() if file not in files.values()]
    if not chosen:
        raise ScubeError(f"{calibration.name} has no frame for {listing(listed.values())}; check the names.")
    return chosen, files, left_out(unmatched, f"{calibration.name} has no frame of that name")
