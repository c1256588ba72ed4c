"""The cameras from above, on a map of what they saw, so that a wrong guess is plain at a glance."""

import base64
import io
import math
from html import escape

import numpy as np
from jaxtyping import Float
from PIL import Image

import scube
from demo import palette

SIDE = 320  # Of the drawing, in its own units. Forward is up.
MAP_PX = 160
MARGIN_M = 24.0  # Of street round the cameras.
LEAD_M = 12.0  # The map is shifted this far towards where the cameras look.
HEADROOM_M = 1.0  # The map is cut this far over the cameras, so that no tree hides the road.
WEDGE_LENGTH = 64
MOST_NUMBERED = 12  # More numbers would hide each other.
SCALE_BAR_M = 10


def draw(scene: scube.Scene) -> str:
    """An SVG picture."""
    views = scene.capture.views
    positions_m = np.stack([view.camera.position.numpy() for view in views])
    low_m, high_m = positions_m.min(axis=0), positions_m.max(axis=0)
    facing = np.mean([view.camera.forward.numpy() for view in views], axis=0)
    center_m = ((low_m + high_m) / 2 + LEAD_M * facing)[:2]
    side_m = float((high_m - low_m)[:2].max()) + 2 * MARGIN_M

    def on_plan(points_m: Float[np.ndarray, "point 3"]) -> Float[np.ndarray, "point 2"]:
        """Across and down, from 0 to 1."""
        return 0.5 - (points_m[:, :2] - center_m)[:, ::-1] / side_m

    voxels = scene.voxels[scene.voxels.seen & (scene.voxels.centers_m[:, 2] < high_m[2] + HEADROOM_M)]
    voxels = voxels[voxels.centers_m[:, 2].argsort()]
    wedges = [
        _wedge(view.camera, place * SIDE, view.name, str(index + 1) if len(views) <= MOST_NUMBERED else "")
        for index, (view, place) in enumerate(zip(views, on_plan(positions_m), strict=True))
    ]
    return f"""
    <svg class="plan" viewBox="0 0 {SIDE} {SIDE}" role="img" aria-label="The cameras from above">
      <image href="{_map_url(on_plan(voxels.centers_m.numpy()), voxels.labels.numpy())}" width="{SIDE}" />
      {"".join(wedges)}
      <path class="bar" d="M12 {SIDE - 16}v4h{SCALE_BAR_M / side_m * SIDE:.1f}v-4" />
      <text x="28" y="{SIDE - 26}">{SCALE_BAR_M} m</text>
    </svg>"""


def _wedge(camera: scube.Camera, place: Float[np.ndarray, "2"], name: str, number: str) -> str:
    forward_x, forward_y, _ = camera.forward.tolist()
    yaw, half_fov = math.atan2(forward_y, forward_x), math.radians(camera.fov_deg) / 2

    def towards(angle: float, length: float) -> list[float]:
        return (place - length * np.array([math.sin(angle), math.cos(angle)])).round(1).tolist()

    (x, y), (number_x, number_y) = towards(yaw, 0), towards(yaw, 0.7 * WEDGE_LENGTH)
    (left_x, left_y), (right_x, right_y) = (towards(yaw + side * half_fov, WEDGE_LENGTH) for side in (1, -1))
    outline = f"M{x} {y}L{left_x} {left_y}A{WEDGE_LENGTH} {WEDGE_LENGTH} 0 0 1 {right_x} {right_y}z"
    return (
        f'<g><title>{escape(name)}</title><path class="wedge" d="{outline}" />'
        f'<text x="{number_x}" y="{number_y}">{number}</text></g>'
    )


def _map_url(places: Float[np.ndarray, "voxel 2"], labels: np.ndarray) -> str:
    """The classes as a PNG. Later voxels cover earlier ones."""
    inside = ((places >= 0) & (places < 1)).all(axis=1)
    columns, rows = (places[inside] * MAP_PX).astype(int).T
    pixels = np.zeros((MAP_PX, MAP_PX, 4), np.uint8)
    pixels[rows, columns] = np.pad(
        palette.paint_classes(labels[inside]), [(0, 0), (0, 1)], constant_values=255
    )
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
