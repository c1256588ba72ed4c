"""What perception knows of a photo before its camera has a place."""

import functools
from dataclasses import dataclass

from jaxtyping import Float
from torch import Tensor

from scube.core.capture import View
from scube.perception.cells import Cells
from scube.perception.placing.keypoints import Keypoints, find_keypoints
from scube.perception.standing import Sighting, sight_ground


@dataclass(frozen=True, eq=False)
class Glance:
    view: View
    patches: Float[Tensor, "feature row column"]
    cells: Cells

    @functools.cached_property
    def keypoints(self) -> Keypoints:
        return find_keypoints(self.view, self.patches, self.cells)

    @functools.cached_property
    def sighting(self) -> Sighting | None:
        return sight_ground(self.cells)
