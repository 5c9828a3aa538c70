"""Multinomial logistic regression whose only teacher is the mixture likelihood."""

import numpy as np
from scipy.optimize import minimize

from llp_core.models.mixture import MixtureObjective

ITERATIONS = 15
DOUBT = 0.1
TYPICAL_CURVATURE = 0.1


def fit_logistic(
    basis: np.ndarray,
    priors: np.ndarray,
    prior_variances: np.ndarray,
    *,
    decisiveness: float,
    basis_variances: np.ndarray | float = 1.0,
    start: np.ndarray | None = None,
    iterations: int = ITERATIONS,
) -> np.ndarray:
    """(classes, columns) slopes on a centred `basis` (cells, columns), each with a Gaussian prior."""
    n_classes, n_cells = priors.shape
    objective = MixtureObjective(priors, pull=1, doubt=DOUBT, decisiveness=decisiveness)
    # The last column is the bias, which has no penalty.
    penalties = np.append(1 / prior_variances, 0)
    variances = np.append(np.broadcast_to(basis_variances, prior_variances.shape), 1)
    # In these units the loss curves about equally in every direction, so a few iterations suffice.
    units = 1 / np.sqrt(variances * n_cells * TYPICAL_CURVATURE / n_classes + penalties)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = parameters.reshape(n_classes, -1) * units
        value, by_score = objective(_times(slopes[:, :-1], basis.T) + slopes[:, -1:].astype(np.float32))
        gradient = np.column_stack([_times(by_score, basis), by_score.sum(axis=1)]) + slopes * penalties
        return value + (slopes**2 * penalties).sum() / 2, (gradient * units).ravel()

    first = np.zeros((n_classes, len(units)))
    if start is not None:
        first[:, :-1] = start / units[:-1]
    options = {"maxiter": iterations, "maxcor": 5, "ftol": 1e-5}
    best = minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options=options).x
    return (best.reshape(n_classes, -1) * units)[:, :-1].astype(np.float32)


def _times(by_class: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`by_class @ matrix`. Two classes mirror each other, and one vector product is several times faster."""
    by_class = by_class.astype(np.float32)
    if len(by_class) > 2:
        return by_class @ matrix
    second = by_class[1] @ matrix
    return np.stack([-second, second])
