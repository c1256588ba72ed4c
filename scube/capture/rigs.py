"""The directions that cameras are named after, and the presets for known vehicles."""

import re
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

_WORD = "front|back|rear|side|left|right"
_PHRASE = re.compile(rf"(?<![a-z])(?:cam)?((?:(?:{_WORD})[-_ ]?)+)(?![a-z])")


def direction_in(name: str) -> str | None:
    """The direction that a name such as `CAM_FRONT_LEFT_01.jpg` gives, spelled `front_left`."""
    phrases = _PHRASE.findall(name.lower())
    if not phrases:
        return None
    words = set(re.findall(_WORD, phrases[-1].replace("rear", "back")))
    along = [word for word in ("front", "back", "side") if word in words]
    across = [word for word in ("left", "right") if word in words]
    if len(along) > 1 or len(across) > 1 or words == {"side"}:
        return None
    return "_".join(along + across)
