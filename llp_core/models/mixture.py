"""The mixture likelihood: a proper score for class probabilities that needs only proportions.

If a class looks alike in every bag, then a cell with class probabilities `q` is `sum_k q_k P_k / pi_k` times
likelier to be in a bag with shares `P` than chance would have it, where `pi` pools the shares of all cells.
"""

import numpy as np
from scipy.optimize import minimize

TINY = 1e-12
CALIBRATION_PULL = 3
TYPICAL_SCALE = 5
ENOUGH_INFORMATION = 40
WEIGHT_OF_TRUST = 5


def mixture_loss(probabilities: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each cell's negative log likelihood; 0 is what knowing nothing scores, and lower is better.

    `priors` holds each cell's bag shares. Both have shape (cells, classes) and pool several bags.
    """
    enrichment = priors / np.maximum(priors.mean(axis=0), TINY)
    return -np.log((probabilities * enrichment).sum(axis=1) + TINY)


def fit_calibration(scores: np.ndarray, priors: np.ndarray) -> tuple[float, np.ndarray]:
    """The scale and biases under which `softmax(scale * scores + biases)` best explains the bags."""
    scale, biases = fit_blend(scores.T[None], priors.T)
    return float(scale[0]), biases + np.log(priors.mean(axis=0) + TINY)


class MixtureObjective:
    """The summed loss of `softmax(scores + log(pooled shares))`, and its gradient; all (classes, cells).

    pull : how firmly the mean probabilities are held to the pooled shares
    doubt : the part of each cell's prior that is disbelieved, so that no one cell can dominate
    decisiveness : the reward for probabilities near 0 or 1, which moves boundaries to where cells are few
    """

    def __init__(self, priors: np.ndarray, *, pull: float, doubt: float, decisiveness: float = 0) -> None:
        self.pooled = (priors.mean(axis=1, keepdims=True, dtype=np.float64) + TINY).astype(np.float32)
        self.enrichment = np.ascontiguousarray(priors / self.pooled + doubt / (1 - doubt), dtype=np.float32)
        self.pull, self.doubt, self.decisiveness = pull, doubt, decisiveness

    def __call__(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax_of_rows(scores + np.log(self.pooled))
        likelihoods = (probabilities * self.enrichment).sum(axis=0)
        shortfall = self.pooled / (probabilities.mean(axis=1, keepdims=True) + TINY)
        loss = -np.log(likelihoods * (1 - self.doubt)).sum(dtype=np.float64) / (1 - self.doubt)
        loss += self.pull * scores.shape[1] * float((self.pooled * np.log(shortfall)).sum())
        gains = self.enrichment / (likelihoods * (1 - self.doubt)) + self.pull * shortfall
        if self.decisiveness:
            loss -= self.decisiveness * ((probabilities**2).sum(dtype=np.float64) - scores.shape[1])
            gains += 2 * self.decisiveness * probabilities
        gains *= probabilities
        return float(loss), probabilities * gains.sum(axis=0) - gains


def fit_blend(
    scores: np.ndarray, priors: np.ndarray, trust: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Positive weights and biases that turn `weights @ scores + biases` into log likelihood ratios.

    scores : (learners, classes, cells)
    priors : (classes, cells)
    trust : (learners,), the weights to expect of calibrated scores. Without it, weights stay near 0 unless
        the bags bear the scores out.
    """
    n_learners, n_classes, n_cells = scores.shape
    objective = MixtureObjective(priors, pull=CALIBRATION_PULL, doubt=1e-4)
    centres = scores.mean(axis=2)
    flat = scores - centres[:, :, None]
    flat = (flat - flat.mean(axis=1, keepdims=True)).reshape(n_learners, -1)
    units = flat.std(axis=1) + 1e-6 if trust is None else np.ones(n_learners)
    flat = (flat / units[:, None]).astype(np.float32)
    # Each weight has a gamma prior. Bags whose shares barely differ must not leave it to decide alone.
    information = float((priors * (objective.enrichment - 1)).sum(dtype=np.float64))
    rate, shape = 1 / TYPICAL_SCALE, np.clip(information / ENOUGH_INFORMATION, 0, 1) / 2
    if trust is not None:
        rate, shape = WEIGHT_OF_TRUST, WEIGHT_OF_TRUST * trust

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs, biases = parameters[:n_learners], parameters[n_learners:]
        weights = np.exp(logs)
        blend = (weights.astype(np.float32) @ flat).reshape(n_classes, -1)
        value, by_score = objective(blend + biases[:, None].astype(np.float32))
        value += (rate * weights - shape * logs).sum()
        by_log = weights * (flat @ by_score.ravel() + rate) - shape
        return value / n_cells, np.concatenate([by_log, by_score.sum(axis=1)]) / n_cells

    start = np.concatenate([np.zeros(n_learners) if trust is None else np.log(trust), np.zeros(n_classes)])
    bounds = [(-7, 4)] * n_learners + [(-50, 50)] * n_classes
    options = {"maxiter": 40, "ftol": 1e-6}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights = np.exp(best[:n_learners]) / units
    return weights.astype(np.float32), (best[n_learners:] - weights @ centres).astype(np.float32)


def softmax_of_rows(scores: np.ndarray) -> np.ndarray:
    """Probabilities from (classes, cells) scores; none is so small as to be a slow, denormal number."""
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    odds /= odds.sum(axis=0)
    return odds
