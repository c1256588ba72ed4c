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
    depth_m: Float[np.ndarray, "height width"], sky: Float[np.ndarray, "height width"]
) -> UInt8[np.ndarray, "height width 3"]:
    """A picture of a depth map, with the sky matte laid over it."""
    stops = np.log(np.geomspace(*DEPTH_RANGE_M, len(DEPTH_COLORS)))
    surface = np.dstack([np.interp(np.log(depth_m), stops, ramp) for ramp in np.transpose(DEPTH_COLORS)])
    return (surface + sky[..., None] * (INFINITE_DEPTH_COLOR - surface)).round().astype(np.uint8)


def paint_classes(labels: UInt8[np.ndarray, "height width"]) -> UInt8[np.ndarray, "height width 3"]:
    """A picture of a label map."""
    return np.array(CLASS_COLORS, np.uint8)[labels]
