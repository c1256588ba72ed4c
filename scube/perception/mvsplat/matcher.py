"""MVSplat on a capture's views, shrunk to the network's size, a few views at a time."""

import math
from collections.abc import Iterator, Sequence

import torch

from scube.core.camera import Camera
from scube.core.capture import RIG_SPAN_M, View
from scube.nn.device import mixed_precision
from scube.nn.images import resize
from scube.perception.mvsplat.neighbours import Neighbours
from scube.perception.mvsplat.network import SIDE_MULTIPLE, MVSplat, Prediction

PIXELS_PER_PHOTO = 110_000
STEREO_PIXELS_PER_PHOTO = 220_000  # Over a short baseline things shift little, so resolution sets the error.
VIEWS_AT_ONCE = 12  # Bounds the memory. Their neighbours run with them.


def network_camera(camera: Camera, pixels: int = PIXELS_PER_PHOTO) -> Camera:
    """The camera of a photo resized for the network."""
    zoom = math.sqrt(pixels / (camera.width * camera.height)) / SIDE_MULTIPLE
    return camera.resized(
        *(max(2, round(side * zoom)) * SIDE_MULTIPLE for side in (camera.width, camera.height))
    )


def match_views(
    network: MVSplat, views: Sequence[View], neighbours: Neighbours, wanted: Sequence[int]
) -> Iterator[Prediction]:
    """The predictions for the wanted views, in order. All are stretched to the first one's shape."""
    device, height_m = next(network.parameters()).device, float(views[0].camera.position[2])
    for start in range(0, len(wanted), VIEWS_AT_ONCE):
        group = wanted[start : start + VIEWS_AT_ONCE]
        members = list(dict.fromkeys([*group, *(other for index in group for other in neighbours[index])]))
        positions_m = torch.stack([views[index].camera.position for index in members])
        is_stereo = torch.cdist(positions_m, positions_m).max() < RIG_SPAN_M
        size = network_camera(
            views[group[0]].camera, STEREO_PIXELS_PER_PHOTO if is_stereo else PIXELS_PER_PHOTO
        )
        cameras = [views[index].camera.resized(size.width, size.height).to(device) for index in members]
        images = [resize(views[index].image.to(device) / 255, size.height, size.width) for index in members]
        partners = [
            [members.index(other) for other in neighbours[index] if other in members] for index in members
        ]
        with torch.no_grad(), mixed_precision(device):
            predictions = network(torch.stack(images), cameras, partners, height_m)
        yield from predictions[: len(group)]
