"""The photos that perception learns from: folders with depth, folders with classes, and the split."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, UInt8
from PIL import Image
from torch import Tensor

from scube.capture.transforms import Frame, load_view, read_frames
from scube.core.camera import Camera
from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M, View
from scube.core.labels import UNLABELLED, Label
from scube.perception.ground import fit_ground

# Labelled photos whose names start like this are never trained on: whole towns and whole drives.
HELD_OUT_PREFIXES = (
    "ADE_val_00001",
    "Seq05VD",
    "april21_static_outdoor_davis",
    "barcelona_",
    "static_barcelona_",
    "static_outdoor_street_city_barcelona",
    "static_outdoor_urban_city_london",
)
LABELLED_FOV_DEG = 52.0  # Across the long side of a compact camera of the time; the datasets do not say.

# How far a prediction of the second class passes for the first, where a dataset's labels are coarse.
# At a half, "person" would be as good an answer as any wherever road and pavement are hard to tell apart.
_IN_FRONT = {Label.POLE: 0.2, Label.PERSON: 0.2, Label.OTHER: 0.2}
LENIENCY: dict[str, dict[Label, dict[Label, float]]] = {
    "labelmefacade": {
        Label.ROAD: _IN_FRONT,
        Label.SIDEWALK: _IN_FRONT | {Label.TERRAIN: 0.1},
        Label.BUILDING: _IN_FRONT | {Label.VEHICLE: 0.2},
        Label.VEGETATION: {Label.TERRAIN: 1, Label.POLE: 1, Label.PERSON: 0.2, Label.SKY: 0.1},
        Label.SKY: {Label.POLE: 0.3},
    },
    "camvid": {Label.VEGETATION: {Label.TERRAIN: 1}},
    "coco_stuff": {Label.SIDEWALK: {Label.ROAD: 1}, Label.VEGETATION: {Label.SKY: 0.1}},
}


@dataclass(frozen=True, eq=False)
class Photo:
    """A view with whatever truth its source has."""

    view: View
    ground: Float[Tensor, "3"]  # The plane in the camera's frame; zero where unknown.
    labels: UInt8[Tensor, "height width"]
    leniency: Float[Tensor, "label label"]
    sky: Float[Tensor, "height width"] | None = None  # An exact matte.


@dataclass(frozen=True)
class Source:
    """A photo that has not been opened yet."""

    name: str
    size: tuple[int, int]  # Width and height, which stand for the camera when sources are balanced.
    load: Callable[[], Photo]


def leniency_matrix(dataset: str = "") -> Float[Tensor, "label label"]:
    matrix = torch.eye(len(Label))
    for given, passing in LENIENCY.get(dataset, {}).items():
        matrix[given, list(passing)] = torch.tensor(list(passing.values()), dtype=matrix.dtype)
    return matrix


def depth_sources(data: Path) -> list[Source]:
    """Every frame with depth in any transforms.json under a folder."""
    sources = []
    for path in sorted(data.rglob("transforms.json")):
        frames = [frame for frame in read_frames(path) if frame.depth_file_path]
        # World z = 0 is the ground only where a clip starts.
        first_frames = {frame.rig_camera: frame for frame in reversed(frames)}
        for frame in frames:
            with Image.open(path.parent / frame.file_path) as image:
                load = partial(_load_depth_photo, path.parent, frame, first_frames[frame.rig_camera])
                sources.append(Source(f"{path.parent.name}-{Path(frame.file_path).stem}", image.size, load))
    return sources


def labelled_sources(data: Path, *, held_out: bool) -> list[Source]:
    """One side of the split of the photos in `labels/<dataset>/images`."""
    sources = []
    for path in sorted(data.glob("labels/*/images/*")):
        if path.name.startswith(HELD_OUT_PREFIXES) == held_out:
            with Image.open(path) as image:
                name = f"{path.parents[1].name}-{path.stem}"
                sources.append(Source(name, image.size, partial(_load_labelled_photo, path)))
    return sources


def _load_depth_photo(root: Path, frame: Frame, first_frame: Frame) -> Photo:
    view = load_view(root, frame)
    assert view.measured_depth_m is not None
    if first_frame.camera_to_world is not None:
        ground = -view.camera.rotation[2] / float(first_frame.camera_to_world[2, 3])
    else:
        points = (view.camera.local_rays() * view.measured_depth_m[..., None])[view.measured_depth_m > 0]
        level = torch.tensor([0, 1 / TYPICAL_CAMERA_HEIGHT_M, 0])
        ground, support = fit_ground(points, (points[:, 1] > 1).float(), level)
        is_level = torch.cosine_similarity(ground, level, dim=0) > 0.99
        ground = ground * (support > 0.1 and is_level)
    labels = torch.full(view.valid.shape, UNLABELLED, dtype=torch.uint8)
    if frame.semantic_file_path:
        labels = _read_image(root / frame.semantic_file_path, "L")
    return Photo(view, ground, labels, leniency_matrix())


def _load_labelled_photo(path: Path) -> Photo:
    image = _read_image(path, "RGB")
    height, width = image.shape[:2]
    focal = Camera.from_fov(max(width, height), 1, LABELLED_FOV_DEG, torch.eye(4)).fx
    camera = Camera(width, height, focal, focal, width / 2, height / 2, torch.eye(4))
    view = View(path.name, camera, image, torch.ones(height, width, dtype=torch.bool))
    labels = _read_image(path.parents[1] / "labels" / f"{path.stem}.png", "L")
    return Photo(view, torch.zeros(3), labels, leniency_matrix(path.parents[1].name))


def _read_image(path: Path, mode: str) -> Tensor:
    with Image.open(path) as image:
        return torch.from_numpy(np.array(image.convert(mode)))
