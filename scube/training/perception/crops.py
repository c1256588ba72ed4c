"""Augmentation: a photo retaken by a random other camera, with its truth carried along.

Turning a camera about its centre and changing its lens is exact without knowing depth, so one
dashcam stands in for many focal lengths, pitches and rolls.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from jaxtyping import Float, UInt8
from scipy.spatial.transform import Rotation
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import UNLABELLED, Label
from scube.perception.decoder import FARTHEST_M, cell_camera
from scube.perception.encoder import encoder_camera
from scube.training.perception.photos import Photo

CROP_SIZE = (462, 294)
WIDE_CROP_SIZE = (616, 224)  # For letterbox photos such as KITTI's.
TURN_STD_DEG = (5.0, 4.0, 2.5)  # Pitch, yaw and roll.
MOST_ZOOM = 1.5  # Over the widest crop that fits.
WHOLE_BOLDNESS = 0.2  # The share of those turns and zooms that a nearly whole crop gets.


@dataclass(frozen=True, eq=False)
class Crop:
    """One training example or, with a leading axis on every field, a batch."""

    image: UInt8[Tensor, "*crop height width 3"]
    sky: Float[Tensor, "*crop height width"]  # NaN where unknown.
    rays: Float[Tensor, "*crop row column 3"]
    ground: Float[Tensor, "*crop 3"]
    depth_m: Float[Tensor, "*crop row column"]  # 0 where unknown.
    accepted: Float[Tensor, "*crop row column label"]  # How well each class fits; all 1 where unknown.


def crop_size(photo_size: tuple[int, int]) -> tuple[int, int]:
    return WIDE_CROP_SIZE if photo_size[0] > 2.5 * photo_size[1] else CROP_SIZE


def random_crop(photo: Photo, rng: np.random.Generator) -> Crop:
    """The photo through another lens, at another angle and in other colours."""
    source = _at_origin(photo)
    return _retake(photo, _random_camera(source, crop_size((source.width, source.height)), 1, rng), rng)


def near_whole_crop(photo: Photo, rng: np.random.Generator) -> Crop:
    """Nearly all of the photo, at its size in use. The decoder's sense of scale depends on both."""
    source = encoder_camera(photo.view.camera)
    return _retake(
        photo, _random_camera(_at_origin(photo), (source.width, source.height), WHOLE_BOLDNESS, rng), rng
    )


def recolored(photo: Photo, rng: np.random.Generator) -> Crop:
    """For a procedural photo, whose camera is random already."""
    return _retake(photo, _at_origin(photo), rng)


def _at_origin(photo: Photo) -> Camera:
    return replace(photo.view.camera, camera_to_scene=torch.eye(4))


def _retake(photo: Photo, camera: Camera, rng: np.random.Generator) -> Crop:
    """The photo as seen by a camera whose pose is relative to the photo's own."""
    source, cells = _at_origin(photo), cell_camera(camera)
    # Warping at twice the size and then halving it keeps a shrunk photo from aliasing.
    factor = 2 if camera.fx < source.fx else 1
    enlarged = camera.resized(factor * camera.width, factor * camera.height)
    large = _warp(photo.view.image, source, enlarged, cv2.INTER_LINEAR)
    image = cv2.resize(large.numpy(), (camera.width, camera.height), interpolation=cv2.INTER_AREA)

    labels = photo.labels.where(photo.view.valid, UNLABELLED)
    if photo.sky is None:
        sky = (labels == Label.SKY).float().where(labels != UNLABELLED, torch.nan)
    else:
        sky = photo.sky
    depth_m = _cell_depths(photo, source, cells)
    cell_labels = _warp(labels, source, cells, cv2.INTER_NEAREST).long()
    accepted = torch.cat([photo.leniency, torch.ones(1, len(Label))])[cell_labels.clamp(max=len(Label))]
    return Crop(
        image=torch.from_numpy(_recolor(image, rng)),
        sky=_warp(sky, source, camera, cv2.INTER_LINEAR),
        rays=cells.local_rays(),
        ground=photo.ground @ camera.rotation,
        depth_m=depth_m,
        accepted=accepted,
    )


def _random_camera(
    source: Camera, size: tuple[int, int], boldness: float, rng: np.random.Generator
) -> Camera:
    """A camera, mirrored half of the time, whose whole picture lies inside the source's."""
    width, height = size
    focal = (
        source.fx
        * max(width / source.width, height / source.height)
        * MOST_ZOOM ** (boldness * rng.random() ** 2)
    )
    mirror = np.diag([rng.choice([-1, 1]), 1, 1])
    corners = torch.tensor(
        [[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]], dtype=torch.float32
    )
    limits = torch.tensor([source.width, source.height])
    while True:
        pose = torch.eye(4)
        turn = Rotation.from_rotvec(boldness * rng.normal(0, TURN_STD_DEG), degrees=True)
        pose[:3, :3] = torch.from_numpy(turn.as_matrix() @ mirror)
        spare = (limits / source.fx * focal - torch.tensor([width, height])).numpy()
        target = limits.numpy() / 2 + rng.uniform(-0.5, 0.5, 2) * spare * source.fx / focal
        ray = source.intrinsics.inverse() @ torch.tensor([*target, 1], dtype=torch.float32) @ pose[:3, :3]
        cx, cy = (torch.tensor([width, height]) / 2 - focal * ray[:2] / ray[2]).tolist()
        camera = Camera(width, height, focal, focal, cx, cy, pose)
        pixels, _ = source.project(corners @ (camera.rotation @ camera.intrinsics.inverse()).T)
        if ((pixels >= -2) & (pixels <= limits + 2)).all():
            return camera
        focal *= 1.002


def _warp(values: Tensor, source: Camera, target: Camera, interpolation: int) -> Tensor:
    pixels = (source.project(target.rays())[0] - 0.5).numpy()
    return torch.from_numpy(
        cv2.remap(values.numpy(), pixels, None, interpolation, borderMode=cv2.BORDER_REPLICATE)
    )


def _cell_depths(photo: Photo, source: Camera, cells: Camera) -> Float[Tensor, "row column"]:
    """Each cell's depth from the measurement nearest its centre. Sampling would miss sparse LiDAR."""
    depth_m = np.zeros((cells.height, cells.width), np.float32)
    if photo.view.measured_depth_m is not None:
        measured = (photo.view.measured_depth_m > 0) & photo.view.valid
        pixels, depths = cells.project(source.unproject(photo.view.measured_depth_m)[measured])
        inside = cells.contains(pixels, depths)
        pixels, depths = pixels[inside], depths[inside]
        central_last = (pixels.frac() - 0.5).norm(dim=-1).argsort(descending=True)
        columns, rows = pixels[central_last].long().T.numpy()
        depth_m[rows, columns] = depths[central_last].clamp(max=FARTHEST_M).numpy()
    return torch.from_numpy(depth_m)


def _recolor(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another camera's exposure, white balance, tone curve, focus, noise and compression."""
    color = (image / np.float32(255)) ** np.float32(math.exp(rng.normal(0.05, 0.22)))
    grey = color.mean(-1, keepdims=True)
    color = grey + (color - grey) * rng.uniform(0.5, 1.6)
    color *= np.exp(rng.normal(0.08, 0.25) + rng.normal(0, 0.05, 3)).astype(np.float32)
    color = cv2.GaussianBlur(color, (0, 0), rng.uniform(0.1, 0.7))
    color += rng.standard_normal(color.shape, np.float32) * rng.uniform(0, 0.012)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(65, 100))]
    return cv2.imdecode(
        cv2.imencode(".jpg", (color.clip(0, 1) * 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR
    )
