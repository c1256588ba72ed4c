"""The noise schedule and the sampler that all our diffusion models share.

The voxel denoisers return v. Inside, they estimate the clean latent and convert: most of a street is empty,
and a narrow network can say "empty" far more easily than it can echo the noise.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal

import torch
from jaxtyping import Float, Int64
from torch import Tensor, nn

TIMESTEPS = 1000
LEAST_NOISE = 0.1  # Converting to v divides by the noise level. Sampling ends above this.


def make_scheduler(prediction: str = "v_prediction") -> Any:
    from diffusers import DDIMScheduler  # Takes seconds, which a preview should not pay.

    return DDIMScheduler(
        TIMESTEPS,
        beta_schedule="squaredcos_cap_v2",
        prediction_type=prediction,
        timestep_spacing="trailing",
        clip_sample=False,
    )


@functools.cache
def _signal_shares() -> Tensor:
    return make_scheduler().alphas_cumprod


def signal_and_noise(timesteps: Int64[Tensor, "*latent"]) -> tuple[Tensor, Tensor]:
    """The factors of the clean latent and of the noise in a noisy one."""
    share = _signal_shares().to(timesteps.device)[timesteps]
    return share.sqrt(), (1 - share).sqrt()


def velocity(noisy: Tensor, clean: Tensor, timesteps: Int64[Tensor, "*latent"]) -> Tensor:
    signal, noise = signal_and_noise(timesteps)
    return (signal * noisy - clean.float()) / noise.clamp(min=LEAST_NOISE)


def sample(
    denoise: Callable[[Tensor, Tensor], Tensor],
    draw_noise: Callable[[], Tensor],
    steps: int,
    eta: float = 0,
    prediction: Literal["v_prediction", "sample"] = "v_prediction",
) -> Tensor:
    """Run DDIM from pure noise. `denoise` takes latents and a timestep, and returns v or the clean sample.

    With `eta` at 1, each step trades some noise for fresh, which lets later steps mend earlier mistakes.
    """
    scheduler, latents = make_scheduler(prediction), draw_noise()
    scheduler.set_timesteps(steps)
    eta = min(eta, 0.9999)  # At exactly 1, rounding can make the scheduler take the root of a negative.
    for timestep in scheduler.timesteps:
        predicted = denoise(latents, timestep.to(latents.device))
        latents = scheduler.step(predicted, timestep, latents, eta, variance_noise=draw_noise()).prev_sample
    return latents


class TimeGain(nn.Sequential):
    """Channel gains that tell a block how noisy its input is. They start at 1."""

    def __init__(self, channels: int) -> None:
        super().__init__(nn.Linear(4, 32), nn.SiLU(), nn.Linear(32, channels))
        nn.init.zeros_(self[2].weight)  # type: ignore[arg-type]
        nn.init.ones_(self[2].bias)  # type: ignore[arg-type]

    def forward(self, timesteps: Int64[Tensor, " latent"]) -> Float[Tensor, "latent channel"]:
        signal, noise = signal_and_noise(timesteps)
        levels = torch.stack([2 * signal, 2 * noise, (signal + 0.02).log(), (noise + 0.02).log()], dim=-1)
        return super().forward(levels)
