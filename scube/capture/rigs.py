"""The presets for known vehicles."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RigCamera:
    """A level camera. Positive yaw turns left, and the field of view is horizontal."""

    yaw_deg: float
    fov_deg: float


@dataclass(frozen=True)
class Rig:
    """A vehicle's cameras by direction, from left to right and then the back."""

    title: str
    height_m: float
    cameras: dict[str, RigCamera]


RIGS = {
    "waymo": Rig(
        "Waymo",
        height_m=2.1,
        cameras={
            "side_left": RigCamera(90, 50),
            "front_left": RigCamera(45, 50),
            "front": RigCamera(0, 50),
            "front_right": RigCamera(-45, 50),
            "side_right": RigCamera(-90, 50),
        },
    ),
    "nuscenes": Rig(
        "nuScenes",
        height_m=1.5,
        cameras={
            "back_left": RigCamera(110, 65),
            "front_left": RigCamera(55, 65),
            "front": RigCamera(0, 65),
            "front_right": RigCamera(-55, 65),
            "back_right": RigCamera(-110, 65),
            "back": RigCamera(180, 89),
        },
    ),
}
