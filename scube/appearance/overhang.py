"""The overhang: seen foliage, mirrored a little way past the top and the sides of its photo.

Imagined crowns keep clear of every photo, so a tree that the frame cuts would end in a straight line under
a strip of sky. The overhang is right only from near the photos, and so is midground.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from scube.appearance.imagined import grain_at
from scube.core.camera import Camera
from scube.core.evidence import Evidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.nn.images import blur, resize

REACH = 0.1  # In focal lengths, where it is widest.
FRAYING, LEAF_M = 0.25, 0.15
CLUMP, TAPER = 0.03, 0.06  # In focal lengths: the size of its outline's bumps, and of its ends.


def with_overhang(
    imagined: Gaussians, surfels: Sequence[Gaussians], cameras: Sequence[Camera], evidence: Evidence
) -> Gaussians:
    """Given each camera's surfels."""
    parts = []
    for own, camera, maps in zip(surfels, cameras, evidence, strict=True):
        leaves, foliage = own[own.labels == Label.VEGETATION], (maps.labels == Label.VEGETATION).float()
        pixels, depth_m = camera.project(leaves.means_m)
        (x, y), (right, down, _) = pixels.T, camera.rotation.T
        fraying = 1 + FRAYING * grain_at((leaves.means_m / LEAF_M).floor())
        for strip, along_px, inside_px, outwards in (
            (foliage, x, y, -down),
            (foliage.T, y, x, -right),
            (foliage.T.flip(0), y, camera.width - x, right),
        ):
            reaches_px = _reaches_px(strip, camera.fx)[along_px.long().clamp(0, strip.shape[1] - 1)]
            kept = inside_px < reaches_px * fraying
            shifts_m = (2 * inside_px * depth_m / camera.fx)[kept, None] * outwards
            parts.append(replace(leaves[kept], means_m=leaves.means_m[kept] + shifts_m))
    overhang = Gaussians.concatenate(parts)
    for camera in cameras:
        overhang = overhang[~camera.contains(*camera.project(overhang.means_m))]
    yes = torch.ones_like(overhang.seen)
    return Gaussians.concatenate([imagined, replace(overhang, seen=~yes, midground=yes)])


def _reaches_px(foliage: Float[Tensor, "inwards along"], focal_px: float) -> Float[Tensor, " along"]:
    """How far to mirror from each pixel of the first row: no farther than foliage runs unbroken from it."""
    clump_px, length = max(round(CLUMP * focal_px), 1), foliage.shape[1]
    runs_px = (
        (blur(foliage[: round(REACH * focal_px) + 1], clump_px // 5) > 0.4).cumprod(0).sum(0, True).float()
    )
    bumps = torch.rand(1, length // clump_px + 2, generator=torch.Generator().manual_seed(0)).to(foliage)
    tapered_px = runs_px.minimum(blur(runs_px, round(TAPER * focal_px)))
    return (tapered_px * (0.65 + 0.35 * resize(bumps, 1, length)))[0]
