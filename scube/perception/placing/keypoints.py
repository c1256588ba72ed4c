"""Keypoints with predicted depth, and their matches between photos.

SIFT says exactly where a corner is, and DINOv2 says what it is a corner of. Photos are upright, so
descriptors are not turned: that tells the four corners of a window apart.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import View
from scube.core.scene import MIDGROUND_RANGE_M
from scube.nn.images import dilate, resize, sample
from scube.perception.cells import Cells

DETECTION_PIXELS = 400_000  # Larger photos are shrunk to this, which bounds the time.
MOST_KEYPOINTS = 3000
# Far below SIFT's usual demands, because a narrow overlap may show nothing but asphalt or leaves.
LEAST_CONTRAST, MOST_ELONGATION = 0.015, 15
EQUALISING_LIMIT, EQUALISING_TILES = 3, (8, 4)  # Evens out exposure, which differs between cameras.
CONTEXT_CHANNELS = 96
CONTEXT_WEIGHT = 0.2  # Against 1 for SIFT. More makes the edges of photos match badly.
OUTLINE_CELLS = 3
MOST_MATCHES = 400
GLANCE_KEYPOINTS = 400  # Enough to tell which photos of a large set are worth matching.
AMBIGUITY = 0.9  # A match must cost less than this share of the runner-up.

Descriptors = Float[Tensor, "keypoint channel"]
Matches = Int[np.ndarray, "match 2"]  # Keypoints of the first and the second photo, the surest first.


@dataclass(frozen=True, eq=False)
class Keypoints:
    """The corners of one photo, as the camera that it was read with sees them."""

    camera: Camera
    rays: Float[np.ndarray, "keypoint 3"]  # In the camera's frame, with z = 1.
    depth_m: Float[np.ndarray, " keypoint"]
    descriptors: Descriptors


def find_keypoints(view: View, patches: Float[Tensor, "feature row column"], cells: Cells) -> Keypoints:
    shrink = min(1, (DETECTION_PIXELS / view.valid.numel()) ** 0.5)
    camera = view.camera.resized(*(max(1, round(side * shrink)) for side in view.valid.shape[::-1]))
    pixels, shapes = _sift(view, camera)
    across = pixels / torch.tensor([camera.width, camera.height])

    def at_keypoints(image: Tensor) -> Tensor:
        return sample(image.cpu(), across * torch.tensor([image.shape[1], image.shape[0]]))

    context = patches.float().unflatten(0, (-1, CONTEXT_CHANNELS)).mean(0).permute(1, 2, 0)
    context = F.normalize(at_keypoints(context), dim=1) * CONTEXT_WEIGHT**0.5
    # A corner of the sky's outline belongs to what stands before it.
    nearness = (1 / cells.depth_m).where(cells.solid > 0.5, 1 / MIDGROUND_RANGE_M)
    depth_m = 1 / at_keypoints(nearness.where(cells.solid > 0.5, dilate(nearness, OUTLINE_CELLS)))
    rays = F.pad(pixels, (0, 1), value=1) @ camera.intrinsics.inverse().T
    return Keypoints(camera, rays.double().numpy(), depth_m.double().numpy(), torch.cat([shapes, context], 1))


def match(first: Descriptors, second: Descriptors) -> Matches:
    """Keypoints that are each other's nearest."""
    if min(len(first), len(second)) < 2:
        return np.zeros((0, 2), dtype=int)
    likeness = first @ second.T
    best, nearest = likeness.topk(2)
    costs = (1 + CONTEXT_WEIGHT - best).clamp(min=1e-6)
    ambiguity = costs[:, 0] / costs[:, 1]
    sure = ((likeness.amax(0)[nearest[:, 0]] == best[:, 0]) & (ambiguity < AMBIGUITY)).nonzero()[:, 0]
    sure = sure[ambiguity[sure].argsort(stable=True)[:MOST_MATCHES]]
    return torch.stack([sure, nearest[sure, 0]], dim=1).numpy()


def likely_pairs(photos: Sequence[Keypoints], neighbours: int) -> list[tuple[int, int]]:
    """Each photo with the next, and with those that share the most of its largest keypoints."""
    count = len(photos)
    every_pair = list(itertools.combinations(range(count), 2))
    if count <= neighbours + 1:
        return every_pair
    largest = [photo.descriptors[:GLANCE_KEYPOINTS] for photo in photos]
    shared = -torch.eye(count)
    for first, second in every_pair:
        shared[first, second] = shared[second, first] = len(match(largest[first], largest[second]))
    likest = shared.topk(neighbours).indices.tolist()
    return [
        (first, second)
        for first, second in every_pair
        if second == first + 1 or second in likest[first] or first in likest[second]
    ]


def _sift(view: View, camera: Camera) -> tuple[Float[Tensor, "keypoint 2"], Float[Tensor, "keypoint 128"]]:
    """Pixel positions and upright RootSIFT descriptors, the largest keypoint first."""
    size = camera.width, camera.height
    grey = cv2.resize(
        cv2.cvtColor(view.image.numpy(), cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA
    )
    grey = cv2.createCLAHE(EQUALISING_LIMIT, EQUALISING_TILES).apply(grey)
    valid = resize(view.valid.float(), camera.height, camera.width) > 0.5
    sift = cv2.SIFT_create(
        MOST_KEYPOINTS, 3, LEAST_CONTRAST, MOST_ELONGATION, 1.6, enable_precise_upscale=True
    )
    found = {point.pt: point for point in sift.detect(grey, valid.byte().numpy())}
    if not found:
        return torch.zeros(0, 2), torch.zeros(0, 128)
    for point in found.values():
        point.angle = 0
    points, descriptors = sift.compute(
        grey, sorted(found.values(), key=lambda point: (-point.size, point.pt))
    )
    pixels = torch.tensor([point.pt for point in points]) + 0.5
    return pixels, F.normalize(torch.from_numpy(descriptors).sqrt(), dim=1)
