"""The decoder's losses: measured depth, coarse classes, and what streets are known to be like."""

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.capture import TYPICAL_CAMERA_HEIGHT_M
from scube.core.labels import Label
from scube.perception.decoder import Prediction
from scube.perception.ground import fit_ground
from scube.training.perception.crops import Crop

Map = Float[Tensor, "crop row column"]
SLOPE_STRIDES = (1, 3, 9, 27)  # In cells. Long strides also pair up the points of sparse LiDAR.
PLAUSIBLE_HEIGHTS_M = (0.9, 2.8)  # Outside these, a labelled photo was not taken standing in the street.
# Added to the weight of these classes' cells. They are so few that finding half of each would cost nothing.
RARE_WEIGHTS = {Label.PERSON: 6.0, Label.POLE: 2.0, Label.VEHICLE: 0.5}


def expected_log_depth(prediction: Prediction) -> Map:
    return (prediction.depth_logits.softmax(-1) * prediction.bin_log_depths).sum(-1)


def depth_losses(prediction: Prediction, log_depth: Map, crops: Crop) -> dict[str, Tensor]:
    """Cross-entropy over the bins, and the error of their mean, in its value and in its slopes."""
    known = crops.depth_m > 0
    target = crops.depth_m.clamp(min=0.1).log()
    last = prediction.depth_logits.shape[-1] - 1
    position = ((target - prediction.bin_log_depths[..., 0]) / prediction.bin_width).clamp(0, last - 1e-3)
    around = torch.stack([position.floor(), position.floor() + 1], dim=-1).long()
    lower, upper = prediction.depth_logits.log_softmax(-1).gather(-1, around).unbind(-1)

    error = log_depth - target
    slopes = [
        _mean((_later(error, axis, stride) - _earlier(error, axis, stride)).abs(), _both(known, axis, stride))
        for axis in (1, 2)
        for stride in SLOPE_STRIDES
    ]
    return {
        "bins": 0.15 * _mean(-torch.lerp(lower, upper, position.frac()), known),
        "depth": _mean(error.abs(), known),
        "slopes": torch.stack(slopes).mean(),
    }


def class_loss(prediction: Prediction, crops: Crop) -> Tensor:
    """Cross-entropy that accepts a set of classes where the label is coarse."""
    accepted = (prediction.class_logits.softmax(-1) * crops.accepted).sum(-1)
    is_exact = crops.accepted.sum(-1) == 1
    weights = 1 + sum(
        extra * (crops.accepted[..., label] * is_exact) for label, extra in RARE_WEIGHTS.items()
    )
    return 0.4 * -(weights * (accepted + 1e-6).log()).mean()


def self_training_loss(prediction: Prediction, log_depth: Map, crops: Crop) -> Tensor:
    """For photos with classes but no depth: learn from the decoder's own depth, tidied by geometry.

    The tidied depth has one flat ground at a standing person's height, and walls that rise straight from it.
    """
    truth = (crops.accepted == 1) & (crops.accepted.sum(-1, keepdim=True) < len(Label))
    predicted = prediction.class_logits.argmax(-1)
    paved = (truth[..., Label.ROAD] | truth[..., Label.SIDEWALK]) & (predicted <= Label.SIDEWALK)
    wall = truth[..., Label.BUILDING] & (predicted == Label.BUILDING)
    total = _bend_loss(log_depth, wall)
    for index in (crops.depth_m.flatten(1).amax(1) == 0).nonzero()[:, 0].tolist():
        one = slice(index, index + 1)
        solid = predicted[one] != Label.SKY
        total = total + _street_loss(log_depth[one], crops.rays[one], paved[one], wall[one], solid) / len(
            log_depth
        )
    return total


def _street_loss(
    log_depth: Map,
    rays: Float[Tensor, "1 row column 3"],
    paved: Bool[Tensor, "1 row column"],
    wall: Bool[Tensor, "1 row column"],
    solid: Bool[Tensor, "1 row column"],
) -> Tensor:
    own = log_depth.detach()
    level = own.new_tensor([0, 1 / TYPICAL_CAMERA_HEIGHT_M, 0])
    ground, support = fit_ground((rays * own.exp()[..., None]).flatten(0, 2), paved.flatten().float(), level)
    height_m = 1 / float(ground.norm())
    down = ground * height_m
    if support < 0.04 or down[1] < 0.94 or not PLAUSIBLE_HEIGHTS_M[0] < height_m < PLAUSIBLE_HEIGHTS_M[1]:
        return log_depth.new_zeros(())

    descent = rays @ down
    on_ground = paved & (descent > 0.05)
    rescaled = own + own.new_tensor(TYPICAL_CAMERA_HEIGHT_M / height_m).log()
    tidied = (TYPICAL_CAMERA_HEIGHT_M / descent.clamp(min=0.05)).log().where(on_ground, rescaled)
    # People hold cameras at differing heights, so small errors count for little.
    loss = _mean(F.smooth_l1_loss(log_depth, tidied, reduction="none", beta=0.15), solid)

    log_distance = log_depth + (rays - descent[..., None] * down).norm(dim=-1).log()
    for stride in SLOPE_STRIDES[:3]:
        lean = _later(log_distance, 1, stride) - _earlier(log_distance, 1, stride)
        loss = loss + _mean(lean.abs().clamp(max=0.03 * stride), _both(wall, 1, stride)) / stride**0.5
    return loss


def _bend_loss(log_depth: Map, wall: Bool[Tensor, "crop row column"]) -> Tensor:
    """Walls are flat between their corners. The cap lets corners and steps be."""
    bends = [
        _mean(log_depth.diff(n=2, dim=axis).abs().clamp(max=0.03), _both(wall, axis, 2)) for axis in (1, 2)
    ]
    return torch.stack(bends).mean()


def _earlier(values: Tensor, axis: int, stride: int) -> Tensor:
    return values.narrow(axis, 0, values.shape[axis] - stride)


def _later(values: Tensor, axis: int, stride: int) -> Tensor:
    return values.narrow(axis, stride, values.shape[axis] - stride)


def _both(mask: Tensor, axis: int, stride: int) -> Tensor:
    return _earlier(mask, axis, stride) & _later(mask, axis, stride)


def _mean(values: Map, mask: Bool[Tensor, "crop row column"]) -> Tensor:
    """The mean of each crop's own mean, so that dense depth does not drown out sparse."""
    return ((values * mask).sum((1, 2)) / (mask.sum((1, 2)) + 50)).mean()
