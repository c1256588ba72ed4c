"""Scoring posed clips with their poses, intrinsics, names and order taken away."""

import itertools
import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from scipy.spatial.transform import Rotation

from scube.capture import CaptureOptions
from scube.capture.transforms import Frame, capture_from_frames, frame_camera, load_view
from scube.core.camera import Camera
from scube.core.capture import Capture
from scube.evaluation.clips import FULL_SIZE, INPUT_EVERY_STEPS, LATER_STEPS, input_steps
from scube.evaluation.metrics import psnr
from scube.models import Models
from scube.pipeline import build_scene

DRIVE_STEPS = 5

Cameras = dict[Frame, Camera]


def score_unposed(transforms: Path, models: Models, quality: str) -> dict[str, float]:
    """The errors of the cameras found for single steps and for a short drive, and the PSNR that they cost."""
    root, steps = transforms.parent, input_steps(transforms)
    values = defaultdict(list)
    for start in range(0, max(1, len(steps) - LATER_STEPS), INPUT_EVERY_STEPS):
        for score, value in _score_step(root, steps[start : start + 2], models, quality).items():
            values[score].append(value)
    scores = {score: statistics.fmean(each) for score, each in values.items()}
    return scores | (_score_drive(root, steps[:DRIVE_STEPS], models) if len(steps) > 1 else {})


def _score_step(
    root: Path, steps: Sequence[Sequence[Frame]], models: Models, quality: str
) -> dict[str, float]:
    """One step's cameras and, at the next step, the PSNR of its scene with and without poses."""
    frames = [replace(frame, depth_file_path=None) for frame in steps[0]]
    capture, sources = _stripped(root, frames)
    bare = build_scene(capture, models, quality)
    found = {sources[view.name]: view.camera for view in bare.capture.views}
    scores = _camera_errors("Step", found, len(frames))
    if len(steps) == 1:
        return scores

    posed = build_scene(capture_from_frames(root, frames, CaptureOptions()), models, quality)
    losses = []
    for view, exposure in zip(bare.capture.views, bare.exposures, strict=True):
        before = sources[view.name]
        for after in (frame for frame in steps[1] if frame.rig_camera == before.rig_camera):
            truth = load_view(root, after, posed.capture.world_to_scene, FULL_SIZE)
            # The camera as it was found, moved as the real one moved: in metres, so a wrong scale costs.
            motion = frame_camera(before).camera_to_scene.inverse() @ frame_camera(after).camera_to_scene
            camera = replace(view.camera, camera_to_scene=view.camera.camera_to_scene @ motion)
            pictures = (
                posed.render(truth.camera, posed.exposure_of(before.name, before.rig_camera)),
                bare.render(camera.resized(truth.camera.width, truth.camera.height), exposure),
            )
            with_poses, without = (
                psnr(one.pixels() / 255, truth.image / 255, truth.valid) for one in pictures
            )
            losses.append(with_poses - without)
    return scores | {"PSNR lost": statistics.fmean(losses)}


def _score_drive(root: Path, steps: Sequence[Sequence[Frame]], models: Models) -> dict[str, float]:
    frames = [frame for step in steps for frame in step]
    capture, sources = _stripped(root, frames)
    found = {sources[view.name]: view.camera for view in models.perceiver.perceive(capture)[0].views}
    scores = _camera_errors("Drive", found, len(frames))
    if len(path := [step[0] for step in steps if step[0] in found]) > 1:
        ratio = _length_m([found[frame] for frame in path]) / _length_m(list(map(frame_camera, path)))
        scores["Drive path %"] = 100 * abs(ratio - 1)
    return scores


def _stripped(root: Path, frames: Sequence[Frame]) -> tuple[Capture, dict[str, Frame]]:
    """The photos and their masks alone, shuffled and numbered, and the frame of each number."""
    shuffled = random.Random(0).sample(frames, len(frames))
    bare = [Frame(frame.file_path, mask_path=frame.mask_path) for frame in shuffled]
    capture = capture_from_frames(root, bare, CaptureOptions())
    by_name = {frame.name: frame for frame in frames}
    views = tuple(replace(view, name=str(number)) for number, view in enumerate(capture.views))
    sources = {str(number): by_name[view.name] for number, view in enumerate(capture.views)}
    return replace(capture, views=views), sources


def _camera_errors(title: str, found: Cameras, given: int) -> dict[str, float]:
    """Means over photos, and for rotation over all their pairs."""
    truths = [frame_camera(frame) for frame in found]
    zooms = [
        camera.fx / camera.width / (truth.fx / truth.width)
        for camera, truth in zip(found.values(), truths, strict=True)
    ]
    scores = {
        f"{title} placed %": 100 * len(found) / given,
        f"{title} focal %": 100 * statistics.fmean(abs(zoom - 1) for zoom in zooms),
    }
    offsets = [
        camera.rotation @ truth.rotation.T for camera, truth in zip(found.values(), truths, strict=True)
    ]
    if twists := [first.T @ second for first, second in itertools.combinations(offsets, 2)]:
        twists_rad = torch.tensor(Rotation.from_matrix(torch.stack(twists).numpy()).magnitude())
        scores[f"{title} rotation °"] = float(twists_rad.rad2deg().mean())
    return scores


def _length_m(cameras: Sequence[Camera]) -> float:
    return float(torch.stack([camera.position for camera in cameras]).diff(dim=0).norm(dim=1).sum())
