"""Photos, videos, panoramas, transforms.json and COLMAP models become views with pinhole cameras."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scube.capture.assemble import assemble
from scube.capture.colmap import CAMERAS_FILES, photo_folder, read_model
from scube.capture.frames import read_frames
from scube.capture.inputs import Inputs, gather
from scube.capture.loose import Sources, loose_sources
from scube.capture.options import CaptureOptions
from scube.capture.paths import PHOTO_SUFFIXES, find_by_name, find_by_path
from scube.capture.rigs import RIGS
from scube.capture.video import VIDEO_SUFFIXES
from scube.core.capture import Capture
from scube.core.errors import ScubeError
from scube.core.wording import left_out, listing

__all__ = ["INPUT_SUFFIXES", "RIGS", "CaptureOptions", "read_capture"]

INPUT_SUFFIXES = (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES, ".json", ".bin", ".txt", ".zip")


def read_capture(inputs: Sequence[Path], options: CaptureOptions) -> Capture:
    """Read files, folders or zips, with at most one calibration among them. See docs/inputs.md."""
    with tempfile.TemporaryDirectory() as scratch:
        given = gather(inputs, Path(scratch), options.confined)
        if given.calibration:
            frames, files, notes = _calibrated(given, given.calibration)
        else:
            frames, files, notes = loose_sources(given.photos, options, Path(scratch))
        capture = assemble(frames, files, options)
    return replace(capture, assumptions=(*given.notes, *notes, *capture.assumptions))


def _calibrated(given: Inputs, calibration: Path) -> Sources:
    """The calibration's frames: all of them, or just those of the photos that were listed with it."""
    if calibration.name in CAMERAS_FILES:
        frames, root = read_model(calibration), photo_folder(calibration)
    else:
        frames, root = read_frames(calibration), calibration.parent
    files = find_by_path(frames, root, given.places if given.confined else None)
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
