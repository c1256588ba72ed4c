"""Pieces of the sentences that tell users what was assumed."""

from collections.abc import Iterable, Mapping

_MOST_LISTED = 10  # More would bury the rest of the sentence.


def listing(items: Iterable[str]) -> str:
    """`a, b and c`, or the first few and a count of the others."""
    listed = list(items)
    if len(listed) > _MOST_LISTED:
        listed[_MOST_LISTED:] = [f"{len(listed) - _MOST_LISTED} more"]
    *leading, last = listed
    return f"{', '.join(leading)} and {last}" if leading else last


def left_out(names: Iterable[str], reason: str) -> list[str]:
    """The sentence that names what was left out, or none if nothing was."""
    names = list(names)
    return [f"Left out {listing(names)}: {reason}."] if names else []


def bearings(yaws_deg: Mapping[str, float]) -> str:
    """Such as `a.jpg 45° left and b.jpg ahead`."""
    phrases = []
    for name, yaw_deg in sorted(yaws_deg.items(), key=lambda item: -item[1]):
        turn_deg, side = round(abs(yaw_deg)), "left" if yaw_deg > 0 else "right"
        phrases.append(f"{name} " + {0: "ahead", 180: "behind"}.get(turn_deg, f"{turn_deg}° {side}"))
    return listing(phrases)
