"""Frames for what comes with no calibration: photos, 360° panoramas and videos."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scube.capture.frames import Frame
from scube.capture.options import CaptureOptions
from scube.capture.panorama import cut_panorama
from scube.capture.video import VIDEO_SUFFIXES, extract_keyframes
from scube.core.errors import ScubeError

Sources = tuple[list[Frame], dict[str, Path], list[str]]  # Frames, their files by written path, and notes.


def loose_sources(given: Sequence[tuple[str, Path]], options: CaptureOptions, scratch: Path) -> Sources:
    """Frames are numbered where two share a name. Those cut from a file are saved under `scratch`."""
    frames, faults = [], []
    notes: list[str] = []
    files: dict[str, Path] = {}
    for name, file in given:
        try:
            pictures, note = _pictures(name, file, options, Path(tempfile.mkdtemp(dir=scratch)))
        except ScubeError as fault:
            faults.append(fault)
            continue
        notes += filter(None, [note])
        for frame, picture in pictures.items():
            # A panorama's bearings say nothing about how it lies among other photos.
            yaw_deg = frame.yaw_deg if len(given) == 1 else None
            frames.append(replace(frame, file_path=_unused(frame.file_path, files), yaw_deg=yaw_deg))
            files[frames[-1].file_path] = picture
    if not frames:
        raise faults[0]
    return frames, files, notes + [f"A video was left out: {fault}" for fault in faults]


def _pictures(name: str, file: Path, options: CaptureOptions, folder: Path) -> tuple[dict[Frame, Path], str]:
    if file.suffix.lower() in VIDEO_SUFFIXES:
        return extract_keyframes(file, name, options.max_side, folder)
    if not (options.fov_deg or options.rig):
        with suppress(ScubeError):  # A fault in a photo is told when it is read as one.
            if ring := cut_panorama(file, name, options.max_side, folder):
                return ring, f"{name} was taken to be a level 360° panorama, and cut into {len(ring)} views."
    return {Frame(name): file}, ""


def _unused(name: str, files: dict[str, Path]) -> str:
    unique, count = Path(name), 1
    while unique.as_posix() in files:
        count += 1
        unique = unique.with_stem(f"{Path(name).stem} ({count})")
    return unique.as_posix()
