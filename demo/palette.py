"""The colours of the layers, shared by the viewer and the pictures of each view."""

import numpy as np
from jaxtyping import Float, UInt8

import scube

# Depth runs through these colours evenly in its logarithm, from the nearest road that a camera sees
# to well past the voxel grid. Lightness falls all the way, so the order reads without a legend.
DEPTH_RANGE_M = (2.0, 128.0)
DEPTH_COLORS = ((255, 240, 170), (250, 170, 75), (225, 85, 90), (140, 55, 140), (50, 45, 115))
INFINITE_DEPTH_COLOR = (20, 22, 40)

IMAGINED_COLOR = (170, 90, 255)

CLASS_NAMES = [label.name.capitalize() for label in scube.Label]
CLASS_COLORS = [scube.LABEL_COLORS[label] for label in scube.Label]


def paint_depth(
    depth_m: Float[np.ndarray, "*pixel"], sky: Float[np.ndarray, "*pixel"] | None = None
) -> UInt8[np.ndarray, "*pixel 3"]:
    """The colours of depths, with any sky matte laid over them."""
    stops = np.log(np.geomspace(*DEPTH_RANGE_M, len(DEPTH_COLORS)))
    colors = np.stack([np.interp(np.log(depth_m), stops, ramp) for ramp in np.transpose(DEPTH_COLORS)], -1)
    if sky is not None:
        colors += sky[..., None] * (INFINITE_DEPTH_COLOR - colors)
    return colors.round().astype(np.uint8)


def paint_classes(labels: UInt8[np.ndarray, "*pixel"]) -> UInt8[np.ndarray, "*pixel 3"]:
    """The colours of labels."""
    return np.array(CLASS_COLORS, np.uint8)[labels]
