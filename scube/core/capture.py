"""Photos with their cameras: what every source of input is turned into."""

from dataclasses import dataclass

from jaxtyping import Bool, Float, Float64, UInt8
from torch import Tensor

from scube.core.camera import Camera

# Between a hand-held phone and a car's roof: where cameras stand until the ground has been seen.
TYPICAL_CAMERA_HEIGHT_M = 1.6
RIG_SPAN_M = 2.0  # Cameras nearer to each other than this count as standing in one place.
# The names of a prompt's views, from left to right, which are also their places in a result folder.
DRAWN_VIEWS = ("views/front_left.png", "views/front.png", "views/front_right.png")


@dataclass(frozen=True, eq=False)
class View:
    """One undistorted sRGB photo at working size."""

    name: str  # The file's name as the user knows it, with no folder of this machine in it.
    camera: Camera
    image: UInt8[Tensor, "height width 3"]
    valid: Bool[Tensor, "height width"]  # False where masked, transparent or outside the lens.
    rig_camera: str | None = None  # The `camera` key of transforms.json.
    measured_depth_m: Float[Tensor, "height width"] | None = None  # z-depth; 0 where there is none.
    focal_guessed: bool = False  # Nothing has told the focal length yet, so the camera's is a typical one.
    tilt_known: bool = False  # Without poses: its pitch and roll come from a panorama or from matches.


@dataclass(frozen=True, eq=False)
class Capture:
    """The views, in the user's order, and how far their cameras can be trusted.

    The scene frame has its origin on the ground under the first camera, z up, and x the way the
    cameras face. Until perception has seen the ground, the flags below say which of that is a guess.
    """

    views: tuple[View, ...]
    world_to_scene: Float64[Tensor, "4 4"]  # A similarity; the identity without poses.
    posed: bool  # The user gave the poses. Otherwise perception places the cameras.
    height_known: bool  # The ground is at z = 0 by a rig preset or the user's word.
    assumptions: tuple[str, ...] = ()
    yaw_known: bool = False  # Without poses: a rig preset or a panorama says where each camera looks.
