"""Robust least squares over a table of unknowns with one row for each photo (Levenberg-Marquardt)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

Unknowns = Float[np.ndarray, "photo unknown"]

STEP = 1e-6  # For derivatives by finite differences.
FIRST_DAMPING = 1e-5
MOST_ITERATIONS = 12
SETTLED = 0.05  # A smaller gain in log likelihood changes nothing that could be seen.


@dataclass(frozen=True, eq=False)
class Term:
    """Errors of one kind, in standard deviations, for groups that each depend on a few photos.

    `errors` maps (trial, group, member, unknown) to (trial, group, error, axis). Under a Cauchy loss,
    an error counts less and less once it is longer than `tolerance`.
    """

    members: Int[np.ndarray, "group member"]
    errors: Callable[[np.ndarray], np.ndarray]
    tolerance: float
    weights: Float[np.ndarray, "group error"] | float = 1.0

    def squares(self, unknowns: Unknowns) -> Float[np.ndarray, "group error"]:
        return np.square(self.errors(unknowns[self.members][None])[0]).sum(-1)


def total_cost(terms: Sequence[Term], unknowns: Unknowns) -> float:
    """The negative log likelihood, up to a constant."""
    losses = (
        term.weights * term.tolerance**2 / 2 * np.log1p(term.squares(unknowns) / term.tolerance**2)
        for term in terms
    )
    return float(sum(loss.sum() for loss in losses))


def minimize(terms: Sequence[Term], unknowns: Unknowns, free: Bool[np.ndarray, "photo unknown"]) -> Unknowns:
    """The nearest minimum of the total cost, changing only the free unknowns."""
    cost, damping, chosen = total_cost(terms, unknowns), FIRST_DAMPING, free.ravel()
    for _ in range(MOST_ITERATIONS):
        hessian, gradient = _normal_equations(terms, unknowns)
        hessian, gradient = hessian[np.ix_(chosen, chosen)], gradient[chosen]
        while damping < 1 / FIRST_DAMPING:
            trial = unknowns.copy()
            trial[free] -= np.linalg.solve(hessian + np.diag(damping * (hessian.diagonal() + 1)), gradient)
            if (gain := cost - total_cost(terms, trial)) > 0:
                unknowns, cost, damping = trial, cost - gain, damping / 10
                break
            damping *= 30
        if gain < SETTLED:
            break
    return unknowns


def _normal_equations(terms: Sequence[Term], unknowns: Unknowns) -> tuple[np.ndarray, np.ndarray]:
    hessian, gradient = np.zeros((unknowns.size, unknowns.size)), np.zeros(unknowns.size)
    for term in terms:
        values = unknowns[term.members]
        count = values[0].size
        nudges = STEP * np.eye(count + 1, count, -1).reshape(count + 1, 1, *values.shape[1:])
        trials = term.errors(values + nudges)
        trust = term.weights / (1 + np.square(trials[0]).sum(-1) / term.tolerance**2)
        trials = (trials * np.sqrt(trust)[..., None]).reshape(count + 1, len(values), -1)
        jacobian = ((trials[1:] - trials[0]) / STEP).swapaxes(0, 1)
        columns = np.arange(unknowns.size).reshape(unknowns.shape)[term.members].reshape(len(values), count)
        np.add.at(hessian, (columns[:, :, None], columns[:, None]), jacobian @ jacobian.swapaxes(1, 2))
        np.add.at(gradient, columns, (jacobian @ trials[0][..., None])[..., 0])
    return hessian, gradient
