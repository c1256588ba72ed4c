"""The semantic classes of pixels, voxels and Gaussians."""

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor


class Label(IntEnum):
    """A class, numbered as in label images and in `voxels.ply`."""

    SKY = 0
    ROAD = 1
    SIDEWALK = 2
    TERRAIN = 3
    BUILDING = 4
    VEGETATION = 5
    POLE = 6
    VEHICLE = 7
    PERSON = 8
    OTHER = 9


UNLABELLED = 255
GROUND = slice(Label.ROAD, Label.TERRAIN + 1)  # In a vector with a value for each class.

LABEL_COLORS = {
    Label.SKY: (135, 190, 235),
    Label.ROAD: (110, 90, 130),
    Label.SIDEWALK: (225, 150, 200),
    Label.TERRAIN: (170, 215, 130),
    Label.BUILDING: (200, 130, 85),
    Label.VEGETATION: (55, 130, 60),
    Label.POLE: (245, 215, 60),
    Label.VEHICLE: (50, 90, 215),
    Label.PERSON: (225, 50, 60),
    Label.OTHER: (150, 150, 150),
}


def is_ground(labels: "Tensor") -> "Tensor":
    """Which labels are road, sidewalk or terrain."""
    return (labels >= GROUND.start) & (labels < GROUND.stop)
