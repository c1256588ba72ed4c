"""Finding the ground plane, which tells a photo's height, pitch and roll.

A plane is one vector: straight down, divided by the height of the origin over the ground. Its dot
product with a point is 1 on the ground, and with a camera's ray it is the ground's inverse depth.
"""

import math

import torch
from jaxtyping import Float
from torch import Tensor

FIT_RANGE_M = 25.0  # Farther out, streets rise and fall.
ROUGHNESS = (0.3, 0.15, 0.08, 0.04, 0.04)  # Allowed bumps, in camera heights, tightened step by step.
GUESS_WEIGHT = 1e-3  # Just enough to settle a tilt that a narrow strip of ground leaves open.


def fit_ground(
    points: Float[Tensor, "point 3"], weights: Float[Tensor, " point"], guess: Float[Tensor, "3"]
) -> tuple[Float[Tensor, "3"], float]:
    """A robust plane through weighted points, and the share of all the points that lie on it."""
    weights = weights / (1 + (points.norm(dim=-1) / FIT_RANGE_M) ** 4)
    plane, trust = guess, weights / (1 + (points @ guess - 1).square() / 0.25) ** 2
    for roughness in ROUGHNESS:
        weighted = points * (trust / trust.sum().clamp(min=1e-6))[:, None]
        normal_matrix = weighted.T @ points + GUESS_WEIGHT * torch.eye(3, device=points.device)
        plane = torch.linalg.solve(normal_matrix, weighted.sum(0) + GUESS_WEIGHT * guess)
        trust = weights / (1 + ((points @ plane - 1) / roughness).square()) ** 2
    return plane, float(trust.mean())


def tilt_rad(plane: Float[Tensor, "3"]) -> tuple[float, float]:
    """How far a camera looks down and leans right, from the ground's plane in its frame."""
    right, down, forward = plane.tolist()
    return math.atan2(forward, math.hypot(right, down)), math.atan2(right, down)
