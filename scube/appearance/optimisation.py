"""Per-scene optimisation, as in 3D Gaussian splatting, from the Gaussians that the networks gave.

Imagined Gaussians stay as they are: the photos say nothing about them, and Adam would follow the noise.
"""

from dataclasses import replace

import torch
import torch.nn.functional as F

from scube.appearance.layers import Layers
from scube.core.gaussians import Gaussians
from scube.core.rendering import Rasterizer
from scube.core.sky import Sky
from scube.nn.similarity import photo_loss

STEPS_PER_PHOTO = 20
# For the shift in a Gaussian's own widths, its log scales, rotation, logit of opacity and colour.
LEARNING_RATES = (0.02, 0.02, 0.003, 0.06, 0.006)
# Without it, outlines would be matched by painting them in the sky's colour.
MATTE_WEIGHT = 0.3


class Optimisation:
    def __init__(self, start: Gaussians, sky: Sky, rasterize: Rasterizer) -> None:
        self.sky, self.rasterize = sky, rasterize
        self.seen, self.imagined = (seen := start[start.seen]), start[~start.seen]
        self.widths_m = seen.scales_m.median(1, keepdim=True).values
        starts = seen.scales_m.log(), seen.rotations_wxyz, seen.opacities.logit(1e-4), seen.colors
        self.leaves = [leaf.requires_grad_() for leaf in (torch.zeros_like(seen.means_m), *starts)]
        groups = [
            {"params": leaf, "lr": rate} for leaf, rate in zip(self.leaves, LEARNING_RATES, strict=True)
        ]
        self.optimizer = torch.optim.Adam(groups, betas=(0.7, 0.99), eps=1e-9, fused=True)

    def gaussians(self) -> Gaussians:
        shifts, log_scales, rotations, logits, colors = self.leaves
        fitted = replace(
            self.seen,
            means_m=self.seen.means_m + self.widths_m * shifts,
            scales_m=log_scales.exp(),
            rotations_wxyz=F.normalize(rotations, dim=1),
            opacities=logits.sigmoid(),
            colors=colors.clamp(min=0),
        )
        return Gaussians.concatenate([fitted, self.imagined])

    @torch.enable_grad()
    def step(self, photo: Layers) -> None:
        drawn = self.rasterize(self.gaussians(), photo.camera)
        image = drawn.color + (1 - drawn.alpha[..., None]) * self.sky.colors(photo.camera.rays())
        image, truth = image * photo.exposure, (photo.image * photo.exposure).clamp(max=1)
        image = image.clamp(max=1).where(truth >= 1, image)  # Where it is burnt out, brighter is right too.
        # What another tile's photo shows better is missing here, and must not be made up for.
        weights = (photo.owned | photo.valid & (drawn.alpha > photo.opacity - 0.5)).float()
        matte_error = ((drawn.alpha - photo.opacity).abs() * weights).mean()
        (photo_loss(image, truth, weights) + MATTE_WEIGHT * matte_error).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
