"""The built-in generator: a cascade of multi-view diffusion models, trained on procedural streets.

The sketcher denoises three small views together, under classifier-free guidance. The enlarger doubles them
three times. After every step the views' estimates are joined where they overlap, so the next step carries on
from one street and not from three.
"""

import itertools
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from scube.core.capture import Capture
from scube.nn.device import mixed_precision
from scube.nn.diffusion import TIMESTEPS, sample
from scube.text.denoisers import DETAIL_SIGNAL, SKETCH_SIGNAL, Enlarger, Sketcher, Views, colors, resized
from scube.text.drawing import Steps, Wish, capture_of
from scube.text.rig import LAYERS, SIDES_PX, YAWS_DEG, rig_cameras, rig_rays
from scube.text.seams import Seams
from scube.text.words import WordEncoder

BUILT_IN = "built-in"
NOTE = "The views were drawn by the built-in model, which knows only empty, computer-made streets."
PROMPTED_FROM = 0.4  # Of the noise schedule. By then the prompt has had its say.
# A small network errs towards a grey smear, and a part of it errs more. So it is steered away from that part.
SHARPENING, SHARPENED_BELOW = 0.17, 0.75

Estimate = Callable[[Views, Tensor], Views]  # From noisy views and a timestep to clean ones.


class BuiltInGenerator:
    def __init__(self, device: torch.device, weights: Path | None = None) -> None:
        self.device, self.encode = device, WordEncoder(device)
        self.sketcher, self.enlarger = Sketcher.load(weights).to(device), Enlarger.load(weights).to(device)
        self.rays = {side: rig_rays(side)[None].to(device) for side in SIDES_PX}
        self.seams = {side: Seams([camera.to(device) for camera in rig_cameras(side)]) for side in SIDES_PX}

    @torch.no_grad()
    def draw(self, wish: Wish, steps: Steps) -> Capture:
        generator = torch.Generator().manual_seed(wish.seed)  # On the CPU, so that all devices draw alike.
        done, total = itertools.count(1), self.sketcher.config.steps + sum(self.enlarger.config.steps)

        def denoised(estimate: Estimate, side: int, count: int, eta: float) -> Views:
            def step(noisy: Views, timestep: Tensor) -> Views:
                steps(next(done), total)
                with mixed_precision(self.device):
                    clean = estimate(noisy, timestep[None])
                return self.seams[side].joined(clean[0])[None]

            def draw_noise() -> Views:
                return torch.randn(1, len(YAWS_DEG), side, side, LAYERS, generator=generator).to(self.device)

            return sample(step, draw_noise, count, eta, prediction="sample")

        # Fresh noise at each step mends a layout, but would smooth fine detail away.
        views = (
            denoised(self._sketching(wish), SIDES_PX[0], self.sketcher.config.steps, eta=1) / SKETCH_SIGNAL
        )
        for doubling, (side, count) in enumerate(zip(SIDES_PX[1:], self.enlarger.config.steps, strict=True)):
            views = resized(views, side)
            views = views + denoised(self._enlarging(views, doubling), side, count, eta=0) / DETAIL_SIGNAL
        images = (255 * colors(views[0])).round().byte().cpu()
        return capture_of(rig_cameras(SIDES_PX[-1]), images.unbind(), height_known=True, notes=[NOTE])

    def _sketching(self, wish: Wish) -> Estimate:
        (wanted, unwanted), rays = self.encode([wish.prompt, wish.negative]).split(1), self.rays[SIDES_PX[0]]

        def estimate(noisy: Views, timestep: Tensor) -> Views:
            def guess(prompt: Tensor, shallow: bool = False) -> Views:
                return self.sketcher(noisy, timestep, rays, prompt, shallow)[0]

            clean = plain = guess(wanted)
            if timestep >= PROMPTED_FROM * TIMESTEPS:
                clean = guess(unwanted).lerp(plain, self.sketcher.config.guidance)
            if timestep < SHARPENED_BELOW * TIMESTEPS:
                clean = clean + SHARPENING * (plain - guess(wanted, shallow=True))
            return SKETCH_SIGNAL * clean

        return estimate

    def _enlarging(self, blurred: Views, doubling: int) -> Estimate:
        rays, which = self.rays[blurred.shape[2]], torch.tensor([doubling], device=self.device)
        return lambda noisy, timestep: self.enlarger(noisy, timestep, rays, blurred, which)
