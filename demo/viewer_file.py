"""Packs a scene into the one file that the viewer streams.

The file is a row of records, each a uint32 length and then its bytes. The first is a JSON header that lists
the others. The splats come in parts, each an even sample of the whole, so that the viewer can draw the whole
scene from the first part, with larger splats, and can stop after any. `viewer/scene.js` reads the file, and
the vertex shaders decode its columns.
"""

import io
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Float32, UInt8, UInt32
from PIL import Image
from scipy.spatial import KDTree

import scube
from demo import palette

FIRST_PART_SPLATS = 40_000  # Under a megabyte even if nothing compresses.
PART_SPLATS = 250_000
PHONE_SPLATS = 800_000  # Phones stop at the last part that keeps within this.
MAX_BYTES, MAX_BYTES_PHOTOS = 25_000_000, 3  # More photos get more bytes, by the root of their number.
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2

# Leaves a mean within four millionths, which is the step that orders the splats of a level surface.
DROPPED_MANTISSA_BITS = 5
COLOR_RANGE = (-0.25, 1.25)  # Sharpening takes colours past black and white.
LOG_SCALE_RANGE = (-9.0, 3.5)  # 0.1 mm to 33 m, in steps of 5%.
MIDGROUND_FLAG, IMAGINED_FLAG = 0x80, 0x40  # They share a byte with the label.
BOX_STEP_M = 0.025  # Divides the distance between any two voxel centres, and reaches 1.6 km in 16 bits.
SKY_JPEG_QUALITY = 95
STRAY_VOXELS = 0.01  # The share, at each side, that the bird's-eye view may leave out.


@dataclass(frozen=True)
class Part:
    entry: dict[str, Any]  # In the header.
    content: bytes


def pack(scene: scube.Scene, scan: scube.Scan | None = None) -> bytes:
    """The viewer's file for a scene, with a LiDAR layer if there is a scan."""
    # A photo darker than the first shows scene colours that lie past white.
    color_range = (COLOR_RANGE[0], COLOR_RANGE[1] / min(1.0, float(scene.exposures.min())))
    splats = _splat_parts(scene, color_range)
    parts = [next(splats), _sky(scene), _voxels(scene), *([_lidar(scene, scan)] if scan else [])]
    header = _header(scene) | {"colorRange": color_range}

    def file_of(parts: list[Part]) -> list[bytes]:
        listed = json.dumps(header | {"parts": [part.entry for part in parts]}).encode()
        records = [listed, *(part.content for part in parts)]
        return [piece for record in records for piece in (len(record).to_bytes(4, "little"), record)]

    max_bytes = MAX_BYTES * math.sqrt(max(1, len(scene.capture.views) / MAX_BYTES_PHOTOS))
    for part in splats:
        if sum(map(len, file_of([*parts, part]))) > max_bytes:
            break
        parts.append(part)
    return b"".join(file_of(parts))


def _header(scene: scube.Scene) -> dict[str, Any]:
    photos = zip(scene.capture.views, scene.exposures.tolist(), strict=True)
    return {
        "sceneSplats": len(scene.gaussians),
        "phoneSplats": PHONE_SPLATS,
        "logScaleRange": LOG_SCALE_RANGE,
        "photos": [
            {"name": view.name, "exposure": row, **_camera_fields(view.camera)} for view, row in photos
        ],
        "footprintM": _footprint_m(scene).tolist(),
        "classNames": palette.CLASS_NAMES,
        "classColors": palette.CLASS_COLORS,
        "imaginedColor": palette.IMAGINED_COLOR,
        "depthRangeM": palette.DEPTH_RANGE_M,
        "depthColors": palette.DEPTH_COLORS,
        "infiniteDepthColor": palette.INFINITE_DEPTH_COLOR,
    }


def _camera_fields(camera: scube.Camera) -> dict[str, Any]:
    return {
        "size": (camera.width, camera.height),
        "focal": (camera.fx, camera.fy),
        "center": (camera.cx, camera.cy),
        "position": camera.position.tolist(),
        "axes": camera.rotation.T.tolist(),
    }


def _footprint_m(scene: scube.Scene) -> Float[np.ndarray, "2 2"]:
    """The least and the greatest corner of the ground plan that holds the cameras and the seen voxels."""
    points = [view.camera.position[:2].numpy() for view in scene.capture.views]
    if len(seen_m := scene.voxels.centers_m[scene.voxels.seen]):
        points.extend(np.quantile(seen_m[:, :2], [STRAY_VOXELS, 1 - STRAY_VOXELS], axis=0))
    return np.stack([np.min(points, axis=0), np.max(points, axis=0)])


def _splat_parts(scene: scube.Scene, color_range: tuple[float, float]) -> Iterator[Part]:
    # In a k-d tree's order neighbours follow each other, which compresses well. Steps of the golden ratio
    # then deal them out so that any first few parts cover the scene evenly.
    order = KDTree(scene.gaussians.means_m, leafsize=4, compact_nodes=False, balanced_tree=False).indices
    turns = np.arange(len(order)) * GOLDEN_RATIO % 1 * len(order)
    part_of = np.ceil((turns - FIRST_PART_SPLATS).clip(min=0) / PART_SPLATS)
    for part in range(int(part_of.max(initial=0)) + 1):
        gaussians = scene.gaussians[torch.from_numpy(order[part_of == part])]
        means_m = gaussians.means_m.numpy().view("<u4") >> DROPPED_MANTISSA_BITS << DROPPED_MANTISSA_BITS
        colors = _quantize(gaussians.colors.numpy(), color_range, bits=8, gamma=2)
        opacities = _quantize(gaussians.opacities.numpy(), (0, 1), bits=8)
        log_scales = _quantize(gaussians.scales_m.log().numpy(), LOG_SCALE_RANGE, bits=8)
        kinds = gaussians.labels.numpy() + MIDGROUND_FLAG * gaussians.midground.numpy()
        kinds += IMAGINED_FLAG * ~gaussians.seen.numpy()
        table = _table(
            means_m,
            np.column_stack([colors, opacities, log_scales, kinds]).astype(np.uint8),
            _pack_rotations(gaussians.rotations_wxyz.numpy()).astype("<u4")[:, None],
        )
        yield Part({"kind": "splats", "count": len(gaussians)}, table)


def _sky(scene: scube.Scene) -> Part:
    brightness = scene.sky.brightness.float()
    white = max(1.0, float(brightness.max()))
    picture = Image.fromarray(_quantize(brightness.numpy(), (0, white), bits=8).astype(np.uint8))
    picture.save(file := io.BytesIO(), "JPEG", quality=SKY_JPEG_QUALITY, subsampling=0)
    return Part({"kind": "sky", "white": white}, file.getvalue())


def _voxels(scene: scube.Scene) -> Part:
    voxels = scene.voxels
    colors = palette.paint_classes(voxels.labels.numpy())
    return _boxes("voxels", voxels.centers_m.numpy(), voxels.sizes_m.numpy(), colors)


def _lidar(scene: scube.Scene, scan: scube.Scan) -> Part:
    to_scene = scene.capture.world_to_scene.numpy()
    points_m = scan.points.numpy() @ to_scene[:3, :3].T + to_scene[:3, 3]
    colors = palette.paint_depth(scan.ranges.numpy() * np.linalg.norm(to_scene[:3, 0]))
    return _boxes("lidar", points_m, np.zeros(len(scan)), colors)


def _boxes(
    kind: str,
    centers_m: Float[np.ndarray, "box 3"],
    sizes_m: Float[np.ndarray, " box"],
    colors: UInt8[np.ndarray, "box 3"],
) -> Part:
    origin_m = centers_m.min(axis=0) if len(centers_m) else np.zeros(3)
    steps = (np.column_stack([centers_m - origin_m, sizes_m]) / BOX_STEP_M).round().astype("<u2")
    entry = {"kind": kind, "count": len(steps), "originM": origin_m.tolist(), "stepM": BOX_STEP_M}
    return Part(entry, _table(steps, np.pad(colors, [(0, 0), (0, 1)])))


def _table(*columns: np.ndarray) -> bytes:
    """Rows of bytes, each less the row before, turned on their side and deflated."""
    rows = np.hstack([np.ascontiguousarray(column).view(np.uint8) for column in columns])
    changes = np.diff(rows, axis=0, prepend=np.uint8(0))
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)  # Longer matches are rare, and slow to look for.
    return deflater.compress(changes.T.tobytes()) + deflater.flush()


def _pack_rotations(wxyz: Float32[np.ndarray, "splat 4"]) -> UInt32[np.ndarray, " splat"]:
    """Two bits name a quaternion's largest part, and ten bits each hold the three that follow it.

    A byte a part is too coarse: a splat on a distant road is metres long and seen almost edge on.
    """
    largest = np.abs(wxyz).argmax(axis=1, keepdims=True)
    rolled = np.take_along_axis(wxyz, (largest + np.arange(4)) % 4, axis=1)
    ratios = _quantize(rolled[:, 1:] / rolled[:, :1], (-1, 1), bits=10)
    return np.bitwise_or.reduce(np.hstack([ratios, largest]) << [0, 10, 20, 30], axis=1)


def _quantize(
    values: Float[np.ndarray, "*value"], limits: tuple[float, float], bits: int, gamma: float = 1
) -> UInt32[np.ndarray, "*value"]:
    """A `gamma` over 1 gives the low values finer steps."""
    low, high = limits
    shares = np.clip((values - low) / (high - low), 0, 1) ** (1 / gamma)
    return (shares * (2**bits - 1)).round().astype(np.uint32)
