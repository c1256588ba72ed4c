"""Each photo's exposure and white balance, solved from what neighbouring photos both show."""

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.camera import neighbours
from scube.core.capture import Capture
from scube.core.evidence import Evidence
from scube.nn.images import resize, sample

SHRINK = 8  # Colours are compared in blocks of this many pixels, which forgives errors of depth.
USABLE_LEVELS = (0.04, 0.96)  # Outside these a camera clips, and ratios mean nothing.
NEUTRAL_BLOCKS = 10.0  # The belief that a photo needs no correction counts as this many blocks.


def solve_exposures(capture: Capture, evidence: Evidence) -> Float[Tensor, "view 3"]:
    """Gains that take scene colours to each photo's. The first photo's are 1."""
    blocks = []
    for view, maps in zip(capture.views, evidence, strict=True):
        camera = view.camera.resized(-(-view.camera.width // SHRINK), -(-view.camera.height // SHRINK))
        image = view.image / 255
        usable = view.valid & (image.amin(-1) > USABLE_LEVELS[0]) & (image.amax(-1) < USABLE_LEVELS[1])
        small = resize(torch.cat([image, usable[..., None]], dim=-1), camera.height, camera.width)
        blocks.append(
            (camera, small, camera.unproject(1 / resize(1 / maps.depth_m.cpu(), camera.height, camera.width)))
        )

    around = neighbours([view.camera for view in capture.views])
    normal_matrix, right_side = NEUTRAL_BLOCKS * torch.eye(len(blocks)), torch.zeros(len(blocks), 3)
    for index, other in ((index, other) for index, others in enumerate(around) for other in others):
        (_, ours, points), (camera, image, _) = blocks[index], blocks[other]
        pixels, depth_m = camera.project(points)
        inside = camera.contains(pixels, depth_m) & (ours[..., 3] > 0.7)
        pairs = torch.stack([ours[inside], sample(image, pixels[inside])])
        pairs = pairs[:, pairs[1, :, 3] > 0.7, :3]
        if count := pairs.shape[1]:
            difference = torch.zeros(len(blocks))
            difference[index], difference[other] = 1, -1
            normal_matrix += count * difference.outer(difference)
            right_side += count * difference.outer((pairs[0] / pairs[1]).log().median(dim=0).values)
    log_gains = torch.linalg.solve(normal_matrix, right_side)
    return (log_gains - log_gains[0]).exp()
