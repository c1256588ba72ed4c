"""Plain Gaussians at chosen places."""

import torch

from scube.core.gaussians import Gaussians


def lattice(low_m, high_m, spacing_m):
    axes = [torch.linspace(a, b, round((b - a) / spacing_m) + 1) for a, b in zip(low_m, high_m, strict=True)]
    return torch.cartesian_prod(*axes)


def cloud(means_m, label, colors=0.5, scales_m=0.05, seen=True):
    count = len(means_m)
    return Gaussians(
        means_m=means_m,
        scales_m=torch.as_tensor(scales_m).expand(count, 3),
        rotations_wxyz=torch.tensor([1.0, 0, 0, 0]).expand(count, 4),
        opacities=torch.ones(count),
        colors=torch.as_tensor(colors).expand(count, 3),
        labels=torch.full((count,), label, dtype=torch.uint8),
        seen=torch.full((count,), seen),
        midground=torch.zeros(count, dtype=torch.bool),
    )
