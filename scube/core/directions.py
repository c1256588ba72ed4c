"""The directions that photos are named after, such as `front_left`."""

import re
from collections.abc import Sequence

from scube.core.capture import View
from scube.core.wording import left_out

SIDES = {"left": 1, "right": -1}  # The sign of their yaw.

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


def by_direction(views: Sequence[View]) -> tuple[dict[str, View], list[str]]:
    """The first photo of each direction, and a note on the rest. Empty unless all are named after one."""
    named: dict[str, View] = {}
    for view in views:
        direction = direction_in(view.rig_camera or "") or direction_in(view.name)
        if direction is None:
            return {}, []
        named.setdefault(direction, view)
    for side in SIDES:
        # In left, front, right it is the front's neighbour; beside a front_left it is the side camera.
        slot = f"side_{side}" if f"front_{side}" in named else f"front_{side}"
        if side in named:
            named.setdefault(slot, named.pop(side))
    repeats = (view.name for view in views if view not in named.values())
    return named, left_out(repeats, "at one spot, only one photo of each direction can be placed")
