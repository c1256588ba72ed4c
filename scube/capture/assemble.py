"""From frames and their files to a capture, leaving out and naming what cannot be used."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scube.capture.frames import Frame, display_name, rigid_pose
from scube.capture.options import MAX_PHOTOS, MAX_STRANGERS_PHOTOS, CaptureOptions
from scube.capture.paths import extra_paths
from scube.capture.posed import place_by_poses
from scube.capture.unposed import place_without_poses
from scube.capture.views import FocalSource, Shot, read_shot
from scube.core.capture import Capture, View
from scube.core.errors import ScubeError
from scube.core.wording import left_out, listing

_FOCAL_NOTES = {
    FocalSource.EXIF: "The horizontal field of view of {names} was taken from EXIF as {fov_deg}°.",
    FocalSource.RIG: "The horizontal field of view of {names} was taken from the preset as {fov_deg}°.",
}


def assemble(frames: Sequence[Frame], files: Mapping[str, Path], options: CaptureOptions) -> Capture:
    """The capture of these frames. `files` holds those that exist, by their path as written."""
    present, file_notes = _with_photos(
        frames, files, MAX_STRANGERS_PHOTOS if options.confined else MAX_PHOTOS
    )
    posed = any(frame.camera_to_world is not None for frame in present)
    shots, shot_notes = _read_usable(present, files, options, posed)
    if posed:
        capture = place_by_poses(shots, options)
    else:
        capture, shots = place_without_poses(shots, options)
    notes = (*file_notes, *shot_notes, *capture.assumptions, *_focal_notes(shots, options))
    return replace(capture, assumptions=notes)


def _with_photos(
    frames: Sequence[Frame], files: Mapping[str, Path], most: int
) -> tuple[list[Frame], list[str]]:
    present = [frame for frame in frames if frame.file_path in files]
    missing = [frame.name for frame in frames if frame.file_path not in files]
    if not present:
        raise ScubeError(f"No photo was found for {listing(missing or ['any frame'])}; add the photos.")
    if len(present) > most:
        raise ScubeError(f"A scene takes at most {most} photos, not {len(present)}; choose fewer.")
    notes = left_out(missing, "the photo was not found")
    if absent := [display_name(written) for written in extra_paths(present) if written not in files]:
        notes.append(f"The scene was made without these missing masks or depth maps: {listing(absent)}.")
    return present, notes


def _read_usable(
    frames: Sequence[Frame], files: Mapping[str, Path], options: CaptureOptions, posed: bool
) -> tuple[list[Shot], list[str]]:
    shots: dict[bytes, Shot] = {}  # By the digest of their pixels.
    faults = []
    for frame in frames:
        try:
            if posed:
                rigid_pose(frame)
            shot = read_shot(frame, files, options)
            _require_content(shot.view)
        except ScubeError as fault:
            faults.append(str(fault))
            continue
        original = shots.setdefault(hashlib.sha256(shot.view.image.numpy().tobytes()).digest(), shot)
        if original is not shot:
            faults.append(f"{frame.name} is a duplicate of {original.view.name}.")
    if not shots:
        preface = f"None of the {len(frames)} photos can be used: " if len(frames) > 1 else ""
        raise ScubeError(preface + faults[0])
    return list(shots.values()), [f"A photo was left out: {fault}" for fault in faults]


def _require_content(view: View) -> None:
    if not view.valid.any():
        raise ScubeError(f"{view.name} is wholly masked or transparent; in a mask, black is ignored.")
    if view.image.equal(view.image[0, 0].expand_as(view.image)):
        raise ScubeError(f"{view.name} is one flat colour; use a photo of a street.")


def _focal_notes(shots: Sequence[Shot], options: CaptureOptions) -> list[str]:
    names = defaultdict(list)
    for shot in shots:
        names[shot.focal_source, round(shot.view.camera.fov_deg)].append(shot.view.name)
    notes = [
        _FOCAL_NOTES[source].format(names=listing(group), fov_deg=fov_deg)
        for (source, fov_deg), group in names.items()
        if source in _FOCAL_NOTES
    ]
    if options.fov_deg and any(shot.focal_source is FocalSource.CALIBRATION for shot in shots):
        notes.append("The field of view that you gave was not used for photos that have a calibration.")
    return notes
