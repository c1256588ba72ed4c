"""Packs a scene into the one file that the viewer fetches, at 24 bytes a splat.

The file is a uint32 length, a JSON header of that length, four columns with one texel per splat, and
the sky as a JPEG. `viewer/scene.js` splits it and `viewer/shaders/splat.vert.glsl` decodes the texels.
"""

import io
import json
from typing import Any

import numpy as np
from jaxtyping import Float, Float32, UInt32
from PIL import Image

import scube
from demo import palette

COLOR_RANGE = (-0.25, 1.25)  # Sharpening takes colours past black and white.
LOG_SCALE_RANGE = (-9.0, 3.5)  # 0.1 mm to 33 m, in steps of 5%.
MIDGROUND_FLAG, IMAGINED_FLAG = 0x80, 0x40  # They share a byte with the label.
SKY_JPEG_QUALITY = 95
STRAY_VOXELS = 0.01  # The share, at each side, that the bird's-eye view may leave out.


def pack(scene: scube.Scene) -> bytes:
    """The viewer's file for a scene."""
    gaussians = scene.gaussians
    colors = _quantize(gaussians.colors.numpy(), COLOR_RANGE, bits=8)
    opacities = _quantize(gaussians.opacities.numpy(), (0, 1), bits=8)
    log_scales = _quantize(gaussians.scales_m.log().numpy(), LOG_SCALE_RANGE, bits=8)
    kinds = gaussians.labels.numpy() + MIDGROUND_FLAG * gaussians.midground.numpy()
    kinds += IMAGINED_FLAG * ~gaussians.seen.numpy()
    # Spaces keep the columns aligned to four bytes, which typed arrays need.
    header = json.dumps(_header(scene)).encode()
    header += b" " * (-len(header) % 4)

    file = io.BytesIO()
    file.write(len(header).to_bytes(4, "little") + header)
    file.write(gaussians.means_m.numpy().astype("<f4").tobytes())
    file.write(np.column_stack([colors, opacities]).astype(np.uint8).tobytes())
    file.write(np.column_stack([log_scales, kinds]).astype(np.uint8).tobytes())
    file.write(_pack_rotations(gaussians.rotations_wxyz.numpy()).astype("<u4").tobytes())
    Image.fromarray(scene.sky.panorama.numpy()).save(file, "JPEG", quality=SKY_JPEG_QUALITY, subsampling=0)
    return file.getvalue()


def _header(scene: scube.Scene) -> dict[str, Any]:
    return {
        "count": len(scene.gaussians),
        "colorRange": COLOR_RANGE,
        "logScaleRange": LOG_SCALE_RANGE,
        "photos": [{"name": view.name, **_camera_fields(view.camera)} for view in scene.capture.views],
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


def _pack_rotations(wxyz: Float32[np.ndarray, "splat 4"]) -> UInt32[np.ndarray, " splat"]:
    """Two bits name a quaternion's largest part, and ten bits each hold the three that follow it.

    A byte a part is too coarse: a splat on a distant road is metres long and seen almost edge on.
    """
    largest = np.abs(wxyz).argmax(axis=1, keepdims=True)
    rolled = np.take_along_axis(wxyz, (largest + np.arange(4)) % 4, axis=1)
    ratios = _quantize(rolled[:, 1:] / rolled[:, :1], (-1, 1), bits=10)
    return np.bitwise_or.reduce(np.hstack([ratios, largest]) << [0, 10, 20, 30], axis=1)


def _quantize(
    values: Float[np.ndarray, "*value"], limits: tuple[float, float], bits: int
) -> UInt32[np.ndarray, "*value"]:
    low, high = limits
    return (np.clip((values - low) / (high - low), 0, 1) * (2**bits - 1)).round().astype(np.uint32)
