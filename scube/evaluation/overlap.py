"""Methods side by side on the same inputs, with and without overlap. docs/mvsplat.md states the rules."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scube.capture import CaptureOptions
from scube.capture.transforms import Frame, capture_from_frames, load_view, read_frames
from scube.core.capture import Capture, View
from scube.evaluation.clips import FULL_SIZE, INPUT_EVERY_STEPS, LATER_STEPS, input_steps
from scube.evaluation.metrics import abs_rel, chamfer, psnr, ssim
from scube.render.view import Frame as Picture
from scube.scene import Scene

Method = Callable[[Capture], Scene]

STEREO_PARTNER = "right"
NEEDS_TWO_PHOTOS = "mvsplat"
CHAMFER_RANGE_M = 50.0


def score_overlap(transforms: Path, methods: Mapping[str, Method]) -> dict[str, dict[str, float]]:
    """A row of mean scores for each kind of input and each method. A clip needs three steps to have any."""
    root = transforms.parent
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for kind, inputs, between in _trials(transforms):
        capture = capture_from_frames(
            root, [replace(one, depth_file_path=None) for one in inputs], CaptureOptions()
        )
        for name, method in methods.items():
            if len(inputs) > 1 or name != NEEDS_TWO_PHOTOS:
                for score, value in _scores(method(capture), root, inputs, between):
                    if not math.isnan(value):
                        rows[f"{root.resolve().name}, {kind}, {name}"][score].append(value)
    return {
        name: {score: statistics.fmean(values) for score, values in row.items()} for name, row in rows.items()
    }


def _trials(transforms: Path) -> Iterator[tuple[str, list[Frame], list[Frame]]]:
    """Each set of inputs, and the frames of the step after its first."""
    steps, frames = input_steps(transforms), read_frames(transforms)
    for start in range(0, len(steps) - LATER_STEPS, INPUT_EVERY_STEPS):
        first, between, last = steps[start : start + 3]
        yield "one step", first, between
        yield "two steps", first + last, between
        partners = [
            one for one in frames if (one.rig_camera, one.timestep) == (STEREO_PARTNER, first[0].timestep)
        ]
        if partners:
            yield "stereo", first + partners, between


def _scores(
    scene: Scene, root: Path, inputs: Sequence[Frame], between: Sequence[Frame]
) -> Iterator[tuple[str, float]]:
    def compare(frame: Frame) -> tuple[View, Picture]:
        truth = load_view(root, frame, scene.capture.world_to_scene, FULL_SIZE)
        return truth, scene.render(
            truth.camera, scene.exposure_of(frame.name, frame.rig_camera, truth.camera)
        )

    for truth, drawn in map(compare, between):
        pair = drawn.pixels() / 255, truth.image / 255, truth.valid
        yield from (("PSNR", psnr(*pair)), ("SSIM", ssim(*pair)))
        if truth.measured_depth_m is not None:
            measured = truth.valid & (truth.measured_depth_m > 0) & (truth.measured_depth_m < CHAMFER_RANGE_M)
            ours = truth.camera.unproject(drawn.depth_m)[measured & (drawn.depth_m < CHAMFER_RANGE_M)]
            yield "Chamfer (m)", chamfer(ours, truth.camera.unproject(truth.measured_depth_m)[measured])
    for truth, drawn in map(compare, inputs):
        if truth.measured_depth_m is not None:
            yield "AbsRel", abs_rel(drawn.depth_m, truth.measured_depth_m, truth.valid)
