"""What the user can say about the photos, and the limits on what is read."""

from dataclasses import dataclass

from scube.capture.rigs import RIGS
from scube.core.errors import ScubeError

MAX_PHOTOS = 600  # The finished scene must fit in memory, at about 15 MB a photo.
MAX_STRANGERS_PHOTOS = 120  # Others are waiting for the same server.
MAX_KEYFRAMES = 40  # Of one video.
MAX_VIDEO_S = 600
MAX_VIDEO_PIXELS = 40_000_000  # A frame of 8K passes.
MAX_PIXELS = 250_000_000  # A 200-megapixel phone photo passes.
MIN_SIDE = 32  # Barely two patches of the image encoder.
MAX_JSON_BYTES = 32_000_000
MAX_FRAMES = 20_000  # In one transforms.json, of which a scene may use a few.
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_ZIP_ENTRIES = 20_000

FOV_RANGE_DEG = (5, 170)  # A pinhole picture grows without bound towards 180 degrees.
CAMERA_HEIGHT_RANGE_M = (0.1, 30)  # The voxel grid ends a little higher.


@dataclass(frozen=True)
class CaptureOptions:
    """Facts that the files may lack. Poses and focal lengths in a transforms.json win over them."""

    rig: str | None = None
    fov_deg: float | None = None  # Horizontal.
    camera_height_m: float | None = None
    max_side: int = 1024
    confined: bool = False  # The inputs are a stranger's: no path in them may lead to any other file.

    def __post_init__(self) -> None:
        if self.rig is not None and self.rig not in RIGS:
            raise ScubeError(f"There is no rig named {self.rig!r}; choose {' or '.join(RIGS)}.")
        _check_range("The field of view", self.fov_deg, FOV_RANGE_DEG, "degrees")
        _check_range("The camera height", self.camera_height_m, CAMERA_HEIGHT_RANGE_M, "metres")
        if self.max_side < MIN_SIDE:
            raise ScubeError(f"The working size must be at least {MIN_SIDE} pixels, not {self.max_side}.")


def _check_range(subject: str, value: float | None, bounds: tuple[float, float], unit: str) -> None:
    least, most = bounds
    if value is not None and not least <= value <= most:
        raise ScubeError(f"{subject} must be from {least} to {most} {unit}, not {value:g}.")
