"""Finding the cameras of photos that came without poses, and checking poses that were given.

Photos are linked in pairs by matched keypoints, which predicted depth turns into metres. The largest
linked group is adjusted as a whole. Photos that share nothing at all are set edge to edge.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scube.core.capture import Capture, View
from scube.core.wording import listing
from scube.perception.placing.edge_to_edge import set_edge_to_edge
from scube.perception.placing.given import check_poses
from scube.perception.placing.glance import Glance
from scube.perception.placing.matched import place_by_matches

__all__ = ["Glance", "place_cameras"]


def place_cameras(capture: Capture, glances: Sequence[Glance]) -> Capture:
    """The capture with its cameras in place and in metres, less the photos that have no place."""
    if capture.posed:
        capture = check_poses(capture, glances)
    elif not capture.yaw_known:
        views, notes = place_by_matches(glances) or set_edge_to_edge(capture.views)
        capture = replace(capture, views=tuple(views), assumptions=(*capture.assumptions, *notes))
    return replace(capture, assumptions=(*capture.assumptions, *_guessed_lenses(capture.views)))


def _guessed_lenses(views: Sequence[View]) -> list[str]:
    names = defaultdict(list)
    for view in views:
        if view.focal_guessed:
            names[round(view.camera.fov_deg)].append(view.name)
    return [
        f"No focal length is known for {listing(group)}, so a view {fov_deg}° wide was assumed."
        for fov_deg, group in names.items()
    ]
