"""MVSplat's losses: the paper's, on a render from another place, and others on measured depth."""

from collections.abc import Sequence

import torch
from einops import rearrange
from jaxtyping import Float
from torch import Tensor

from scube.core.capture import View
from scube.core.gaussians import Gaussians
from scube.core.scene import MIDGROUND_RANGE_M
from scube.nn.images import dilate
from scube.perception.mvsplat.features import CELL_PIXELS
from scube.perception.mvsplat.network import Prediction
from scube.perception.mvsplat.splats import pixel_gaussians
from scube.render.rasterize import rasterize

SKY_WEIGHT = 0.15
ERROR_KNEE = 0.15  # Errors of log depth count less beyond this, since most of those could not be avoided.
CRACK_PIXELS = 2  # Narrower gaps in a render count as faults. Wider ones are what no photo saw.


def depth_losses(prediction: Prediction, measured_m: Float[Tensor, "height width"]) -> dict[str, Tensor]:
    """The cross-entropy of the planes, the errors of both depths, and the likelihood of the spread."""
    weights = (measured_m > 0) * torch.where(measured_m < MIDGROUND_RANGE_M, 1, SKY_WEIGHT)
    weights, true_m = weights / weights.sum().clamp(min=1), measured_m.clamp(0.5, MIDGROUND_RANGE_M)
    error = (prediction.depth_m / true_m).log().abs()
    misfit = error.detach() / prediction.depth_spread + prediction.depth_spread.log()

    pattern = "(row down) (column across) -> row column (down across)"
    cell_weights, cell_m = (
        rearrange(pixels, pattern, down=CELL_PIXELS, across=CELL_PIXELS) for pixels in (weights, true_m)
    )
    surprise = -prediction.read(prediction.logits.log_softmax(-1), cell_m)
    coarse_error = (prediction.coarse_depth_m[..., None] / cell_m).log().abs()
    return {
        "planes": 0.25 * (surprise * cell_weights).sum(),
        "coarse": 1.5 * (_robust(coarse_error) * cell_weights).sum(),
        "depth": 3 * (_robust(error) * weights).sum(),
        "spread": 0.05 * (misfit * weights).sum(),
    }


def render_loss(
    predictions: Sequence[Prediction],
    images: Float[Tensor, "view height width 3"],
    target: View,
    background: Float[Tensor, "3"],
) -> Tensor:
    """The squared error of all the views' Gaussians, drawn from the target's camera."""
    gaussians = Gaussians.concatenate(list(map(pixel_gaussians, predictions, images)))
    drawn = rasterize(gaussians, target.camera)
    uncovered = 1 - dilate((drawn.alpha > 0.3).float(), CRACK_PIXELS)
    weights = (1 - dilate(uncovered, CRACK_PIXELS)) * target.valid
    errors = drawn.color + (1 - drawn.alpha[..., None]) * background - target.image / 255
    return (errors.square().mean(-1) * weights).sum() / weights.sum().clamp(min=1)


def _robust(error: Tensor) -> Tensor:
    return ERROR_KNEE * (error / ERROR_KNEE).log1p()
