"""Scoring posed clips: reconstruct from one time step, then compare with that step and the next two.

The product is given images, masks and cameras, and never depth. docs/quality.md states the rules.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.capture import CaptureOptions
from scube.capture.transforms import Frame, capture_from_frames, frame_camera, load_view, read_frames
from scube.core.errors import ScubeError
from scube.evaluation.hidden import score_completion
from scube.evaluation.lidar import score_lidar, sweep_in_depth
from scube.evaluation.metrics import abs_rel, psnr, ssim
from scube.evaluation.refined import RefinerJudge
from scube.models import Models
from scube.pipeline import build_scene
from scube.scene import Scene

INPUT_CAMERAS = (("front", "front_left", "front_right"), ("left",))  # The first set that a clip has any of.
INPUT_EVERY_STEPS = 3
LATER_STEPS = 2
FULL_SIZE = 1 << 16


@dataclass(frozen=True, eq=False)
class Comparison:
    """A real photo beside the scene's picture from the same place."""

    steps_later: int
    photo: UInt8[Tensor, "height width 3"]
    render: UInt8[Tensor, "height width 3"]
    depth_m: Tensor
    scores: dict[str, float]


@dataclass
class ClipResult:
    name: str
    values: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    samples: list[Comparison] = field(default_factory=list)  # Those of the first input step.
    completion: dict[str, float] = field(default_factory=dict)  # For a clip with several LiDAR sweeps.
    lidar: dict[str, float] = field(default_factory=dict)

    @property
    def means(self) -> dict[str, float]:
        return {score: float(np.mean(values)) for score, values in self.values.items()}


def score_clip(transforms: Path, models: Models, quality: str, refine: bool = False) -> ClipResult:
    root, steps = transforms.parent, input_steps(transforms)
    result = ClipResult(root.resolve().name)
    judge = RefinerJudge(models) if refine else None
    for start in range(0, max(1, len(steps) - LATER_STEPS), INPUT_EVERY_STEPS):
        inputs = [replace(frame, depth_file_path=None) for frame in steps[start]]
        scene = build_scene(capture_from_frames(root, inputs, CaptureOptions()), models, quality)
        for comparison in _compare(scene, root, steps[start : start + LATER_STEPS + 1], judge):
            for score, value in comparison.scores.items():
                if not np.isnan(value):
                    result.values[score].append(value)
            if start == 0:
                result.samples.append(comparison)
        if start == 0:
            result.completion, result.lidar = _against_lidar(scene, root, steps)
    return result


def input_steps(transforms: Path) -> list[list[Frame]]:
    """The frames of the input cameras, by time step."""
    frames = read_frames(transforms)
    for cameras in INPUT_CAMERAS:
        steps = defaultdict(list)
        for frame in (frame for camera in cameras for frame in frames if frame.rig_camera == camera):
            steps[frame.timestep or 0].append(frame)
        if steps:
            return [steps[timestep] for timestep in sorted(steps)]
    raise ScubeError(f"{transforms} has no frame whose camera is front, front_left, front_right or left.")


def _compare(
    scene: Scene, root: Path, steps: Sequence[Sequence[Frame]], judge: RefinerJudge | None
) -> Iterator[Comparison]:
    for later, frames in enumerate(steps):
        for frame in frames:
            truth = load_view(root, frame, scene.capture.world_to_scene, FULL_SIZE)
            drawn = scene.render(truth.camera, scene.exposure_of(frame.name, frame.rig_camera))
            pair = drawn.pixels() / 255, truth.image / 255, truth.valid
            # A clip of one step has no novel views, and stays out of all the pictures' scores.
            scores = {f"PSNR +{later}": psnr(*pair), f"SSIM +{later}": ssim(*pair)} if len(steps) > 1 else {}
            if later == 0 and truth.measured_depth_m is not None:
                scores["AbsRel"] = abs_rel(drawn.depth_m, truth.measured_depth_m, truth.valid)
            if judge and later == 1:
                scores |= judge.score(drawn, truth)
            yield Comparison(later, truth.image, drawn.pixels(), drawn.depth_m, scores)


def _against_lidar(
    scene: Scene, root: Path, steps: Sequence[Sequence[Frame]]
) -> tuple[dict[str, float], dict[str, float]]:
    """The scores of the completion, for which it takes several sweeps, and of the simulated LiDAR."""
    world_to_scene = scene.capture.world_to_scene
    fronts = {step[0].timestep: frame_camera(step[0], world_to_scene) for step in steps}
    truths = [load_view(root, frame, world_to_scene, FULL_SIZE) for frame in steps[0]]
    paths = sorted(root.glob("lidar/*.npy"))
    sweeps = [(fronts[int(path.stem)], torch.from_numpy(np.load(path)[:, :3]).float()) for path in paths]
    own = sweeps[:1] or [
        sweep_in_depth(truth, scene) for truth in truths if truth.measured_depth_m is not None
    ]
    return score_completion(scene, truths, sweeps) if sweeps[1:] else {}, score_lidar(
        scene, own
    ) if own else {}
