"""A user's own drives as training data: LiDAR sweeps accumulated into voxels, without what moved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from scube.capture import CaptureOptions
from scube.capture.transforms import capture_from_frames, read_frames
from scube.core.capture import Capture
from scube.core.evidence import Evidence
from scube.core.labels import Label
from scube.core.tensors import moved
from scube.core.voxels import COARSE_VOXEL_M
from scube.geometry.layout import COARSE_SHAPE, LATENT_SPAN
from scube.perception.perceiver import Perceiver
from scube.training.geometry.truth import coarse_indices, coarse_labels

EXAMPLE_EVERY_STEPS = 5
RAY_SAMPLES = 128
# A ray clears only what it passes well before its end. Near it, it grazes the surface that it hits.
CLEARED_SHARE, CLEARED_MARGIN_M = 0.85, 2 * COARSE_VOXEL_M
OBSERVED_SHARE = 0.4  # Of a latent cell's voxels. Those under the ground or indoors never are.
GROUND_M = 0.3  # Points that no photo shows are road up to this height, and of no known class above it.


@dataclass(frozen=True, eq=False)
class Sweep:
    sensor_m: Float[Tensor, "3"]
    points_m: Float[Tensor, "point 3"]
    labels: UInt8[Tensor, " point"]

    def moved(self, transform: Tensor) -> "Sweep":
        rotation, shift = transform[:3, :3].T.float(), transform[:3, 3].float()
        return Sweep(self.sensor_m @ rotation + shift, self.points_m @ rotation + shift, self.labels)


def clip_examples(
    transforms: Path, perceiver: Perceiver
) -> Iterator[tuple[Capture, Evidence, dict[str, Tensor]]]:
    """For every few steps of a clip: its photos as perceived, and the whole clip's voxels around them."""
    frames = defaultdict(list)
    for frame in read_frames(transforms):
        frames[frame.timestep or 0].append(replace(frame, depth_file_path=None))
    sweeps, examples = [], []
    for index, path in enumerate(sorted(transforms.parent.glob("lidar/*.npy"))):
        capture = capture_from_frames(transforms.parent, frames[int(path.stem)], CaptureOptions())
        capture, evidence = moved(perceiver.perceive(capture), "cpu")
        in_world = torch.from_numpy(np.load(path)[:, :3]).double()
        points_m = (in_world @ capture.world_to_scene[:3, :3].T + capture.world_to_scene[:3, 3]).float()
        sweep = Sweep(capture.views[0].camera.position, points_m, _classify(points_m, capture, evidence))
        sweeps.append((sweep, capture.world_to_scene.inverse()))
        if index % EXAMPLE_EVERY_STEPS == 0:
            examples.append((capture, evidence))
    for capture, evidence in examples:
        labels, observed = accumulate(
            [sweep.moved(capture.world_to_scene @ to_world) for sweep, to_world in sweeps]
        )
        yield capture, evidence, {"coarse0": labels, "headings": torch.zeros(1), "observed": observed}


def accumulate(
    sweeps: Sequence[Sweep],
) -> tuple[UInt8[Tensor, "x y z"], Bool[Tensor, "cell_x cell_y cell_z"]]:
    """Coarse labels, and which latent cells were observed well enough to learn from.

    A voxel that more sweeps look through than hit held something that moved.
    """
    hits, passes = torch.zeros(2, *COARSE_SHAPE)
    labels = torch.zeros(COARSE_SHAPE, dtype=torch.uint8)
    for sweep in sweeps:
        hit = coarse_labels(sweep.points_m, sweep.labels)
        rays = sweep.points_m - sweep.sensor_m
        reach = (CLEARED_SHARE - CLEARED_MARGIN_M / rays.norm(dim=1, keepdim=True)).clamp(min=0)
        passed = torch.zeros(hit.numel(), dtype=torch.bool)
        for share in torch.linspace(0, 1, RAY_SAMPLES):
            passed[coarse_indices(sweep.sensor_m + rays * reach * share)[0]] = True
        hits += hit > 0
        passes += passed.view_as(hit) & (hit == 0)
        labels = hit.where((labels == 0) | (labels == Label.OTHER) & (hit > 0), labels)
    observed = F.avg_pool3d((hits + passes).clamp(max=1)[None], LATENT_SPAN)[0] > OBSERVED_SHARE
    return labels * (hits >= passes), observed


def _classify(
    points_m: Float[Tensor, "point 3"], capture: Capture, evidence: Evidence
) -> UInt8[Tensor, " point"]:
    labels = torch.where(points_m[:, 2] < GROUND_M, Label.ROAD, Label.OTHER).byte()
    for view, maps in zip(capture.views, evidence, strict=True):
        pixels, depth_m = view.camera.project(points_m)
        inside = view.camera.contains(pixels, depth_m)
        columns, rows = pixels[inside].long().T
        labels[inside] = maps.labels[rows, columns].where(
            maps.labels[rows, columns] != Label.SKY, labels[inside]
        )
    return labels
