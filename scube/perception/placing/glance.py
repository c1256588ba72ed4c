"""What perception knows of a photo before its camera has a place."""

import functools
from dataclasses import dataclass, replace

from jaxtyping import Float
from torch import Tensor

from scube.core.capture import View
from scube.perception.cells import Cells
from scube.perception.horizon import level_by_lines, over_paving
from scube.perception.placing.keypoints import Keypoints, find_keypoints
from scube.perception.standing import Sighting, sight_ground


@dataclass(frozen=True, eq=False)
class Glance:
    view: View
    patches: Float[Tensor, "feature row column"]
    cells: Cells
    posed: bool = False  # Then its tilt is known, and is not worth measuring.

    @functools.cached_property
    def keypoints(self) -> Keypoints:
        return find_keypoints(self.view, self.patches, self.cells)

    @functools.cached_property
    def sighting(self) -> Sighting | None:
        sighting = sight_ground(self.cells)
        if self.posed or not sighting:
            return sighting
        paving = self.cells.camera.local_rays()[self.cells.ground > 0.5].cpu()
        plane = over_paving(level_by_lines(self.view, sighting.plane), sighting.plane, paving)
        return replace(sighting, plane=plane)
