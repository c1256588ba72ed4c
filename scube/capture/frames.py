"""Parsing transforms.json, as nerfstudio and instant-ngp write it, into frames and their cameras."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

import torch
from jaxtyping import Float64
from pydantic import AfterValidator, BaseModel, Field, ValidationError
from torch import Tensor

from scube.capture.lens import Lens
from scube.capture.options import MAX_FRAMES, MAX_JSON_BYTES
from scube.core.camera import Camera
from scube.core.errors import ScubeError

IDENTITY = torch.eye(4, dtype=torch.float64)
_MILLIMETRE_M = 0.001
_OPENGL_TO_OPENCV = torch.tensor([1, -1, -1, 1])  # The signs of a pose's columns.
_LARGEST_COORDINATE = 1e12  # Past any map's, even in millimetres.
_RIGID_TOLERANCE = 0.02  # Passes rotations that were typed with two decimals.


@dataclass(frozen=True, eq=False)
class Frame:
    """What is known of one photo before it is opened. Paths are as written, with forward slashes."""

    file_path: str
    camera_to_world: Float64[Tensor, "4 4"] | None = None  # OpenCV axes. `rigid_pose` checks it.
    lens: Lens = field(default_factory=Lens)
    rig_camera: str | None = None
    timestep: int | None = None
    mask_path: str | None = None
    depth_file_path: str | None = None
    semantic_file_path: str | None = None
    depth_unit_m: float = _MILLIMETRE_M
    yaw_deg: float | None = None  # Without a pose: where a rig preset or a panorama says that it looks.

    @property
    def name(self) -> str:
        return display_name(self.file_path)


def display_name(written: str) -> str:
    """A path as users see it: whole if it lies under the transforms.json, otherwise its last part."""
    path = PurePosixPath(written)
    return path.name if PureWindowsPath(written).anchor or ".." in path.parts else str(path)


_Path = Annotated[str, Field(pattern=r"^[^\x00]*$"), AfterValidator(lambda path: path.replace("\\", "/"))]
_Row = tuple[float, float, float, float]


class _Entry(Lens, frozen=True, coerce_numbers_to_str=True):
    file_path: Annotated[_Path, Field(min_length=1)]
    transform_matrix: Annotated[list[_Row], Field(min_length=3, max_length=4)] | None = None
    camera: str | None = None
    timestep: int | None = None
    mask_path: _Path | None = None
    depth_file_path: _Path | None = None
    semantic_file_path: _Path | None = None
    integer_depth_scale: float = Field(default=_MILLIMETRE_M, gt=0, allow_inf_nan=False)


class _File(BaseModel, extra="allow"):
    frames: list[dict[str, Any]] = Field(min_length=1)


def read_frames(path: Path) -> list[Frame]:
    """The frames of a transforms.json. A bad pose or focal length is refused only when its frame is used."""
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ScubeError(f"{path.name} is over {MAX_JSON_BYTES // 10**6} MB; keep fewer frames in it.")
        file = _File.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise ScubeError(f"{path.name} cannot be opened ({error.strerror}).") from error
    except ValidationError as error:
        raise ScubeError(f"{path.name} is not a transforms.json with a list of frames.") from error
    except (ValueError, RecursionError) as error:
        raise ScubeError(f"{path.name} is not valid JSON ({error}).") from error
    if len(file.frames) > MAX_FRAMES:
        raise ScubeError(f"{path.name} has over {MAX_FRAMES:,} frames; keep fewer in it.")
    shared = _known_fields(dict(file))
    return [
        _frame(shared | _known_fields(entry), f"Frame {number} of {path.name}")
        for number, entry in enumerate(file.frames, 1)
    ]


def frame_camera(frame: Frame, world_to_scene: Float64[Tensor, "4 4"] = IDENTITY) -> Camera:
    """The frame's undistorted camera at its full size. No file is opened."""
    if frame.lens.size is None:
        raise ScubeError(f"The frame {frame.name} has no image size; add w and h to it.")
    return placed(frame.lens.pinhole(frame.name, frame.lens.size), frame, world_to_scene)


def placed(camera: Camera, frame: Frame, world_to_scene: Float64[Tensor, "4 4"]) -> Camera:
    """`camera` at the frame's pose, if it has one. The similarity's scale moves it and leaves it rigid."""
    if frame.camera_to_world is None:
        return camera
    pose = world_to_scene.double() @ rigid_pose(frame)
    pose[:3, :3] /= pose[:3, 0].norm()
    return replace(camera, camera_to_scene=pose.float())


def rigid_pose(frame: Frame) -> Float64[Tensor, "4 4"]:
    """The frame's camera-to-world with an exact rotation, free of any rounding or even scale."""
    pose = frame.camera_to_world
    if pose is None:
        raise ScubeError(f"{frame.name} has no transform_matrix; give it a pose.")
    subject = f"The pose of {frame.name}"
    if not (pose.abs() < _LARGEST_COORDINATE).all():
        raise ScubeError(f"{subject} holds NaN or a huge number; correct its transform_matrix.")
    left, stretch, right = torch.linalg.svd(pose[:3, :3])
    if stretch[2] <= stretch[0] * (1 - _RIGID_TOLERANCE):
        raise ScubeError(f"{subject} is singular or skewed; its transform_matrix must hold a rotation.")
    if not torch.allclose(pose[3], IDENTITY[3], atol=1e-4):
        raise ScubeError(f"{subject} does not end in the row 0 0 0 1; is its transform_matrix transposed?")
    if torch.linalg.det(left @ right) < 0:
        raise ScubeError(f"{subject} is mirrored; its axes must be x right, y up and z backwards.")
    rigid = IDENTITY.clone()
    rigid[:3, :3], rigid[:3, 3] = left @ right, pose[:3, 3]
    return rigid


def _known_fields(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in _Entry.model_fields and value is not None}


def _frame(fields: dict[str, Any], subject: str) -> Frame:
    try:
        entry = _Entry.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ScubeError(f"{subject} has no usable {fault['loc'][0]} ({fault['msg']}).") from error
    pose = None
    if rows := entry.transform_matrix:
        pose = IDENTITY.clone()
        pose[: len(rows)] = pose.new_tensor(rows) * _OPENGL_TO_OPENCV
    return Frame(
        file_path=entry.file_path,
        camera_to_world=pose,
        lens=Lens.model_validate(fields),
        rig_camera=entry.camera,
        timestep=entry.timestep,
        mask_path=entry.mask_path or None,
        depth_file_path=entry.depth_file_path or None,
        semantic_file_path=entry.semantic_file_path or None,
        depth_unit_m=entry.integer_depth_scale,
    )
