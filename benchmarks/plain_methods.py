"""The thesis's methods written plainly, around scikit-learn's SVC and Keras's `fit`: the speed baselines."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from llp_core.models.bagging_psvm import bag_priors


def plain_psvm(
    X: np.ndarray,
    bags: np.ndarray,
    proportions: np.ndarray,
    rng: np.random.Generator,
    *,
    kernel: str = "linear",
    restarts: int = 1,
    times_drawn: np.ndarray | None = None,
) -> SVC:
    """Algorithm 1 with C = C_p = 1, for two classes."""
    weights = np.ones(len(X)) if times_drawn is None else times_drawn[bags].astype(float)
    X, bags, weights = X[weights > 0].astype(np.float64), bags[weights > 0], weights[weights > 0]
    runs = []
    for _ in range(restarts):
        signs, cost = np.where(rng.random(len(X)) < proportions[bags, 1], 1, -1), 1e-5
        while cost < 1:
            cost, objective = min(1.5 * cost, 1.0), np.inf
            while True:
                svm = SVC(kernel=kernel, C=cost).fit(X, signs, sample_weight=weights)
                scores = X @ svm.coef_[0] + svm.intercept_ if kernel == "linear" else svm.decision_function(X)
                previous, objective = objective, svm.dual_coef_[0] @ scores[svm.support_] / 2
                earlier = signs.copy()
                for bag in np.unique(bags):
                    rows = np.flatnonzero(bags == bag)
                    signs[rows], loss = _relabel(scores[rows], proportions[bag, 1], cost)
                    objective += weights[rows[0]] * loss
                if previous - objective < 1e-4 or (signs == earlier).all():
                    break
        runs.append((objective, svm))
    return min(runs, key=lambda run: run[0])[1]


def _relabel(scores: np.ndarray, share: float, cost: float) -> tuple[np.ndarray, float]:
    ranks = np.argsort(np.argsort(-scores))
    descending = np.sort(scores)[::-1]
    as_negative, as_positive = np.maximum(0, 1 + descending), np.maximum(0, 1 - descending)
    hinge = as_negative.sum() + np.r_[0, np.cumsum(as_positive - as_negative)]
    losses = cost * hinge + np.abs(np.arange(len(scores) + 1) - share * len(scores))
    return np.where(ranks < losses.argmin(), 1, -1), losses.min()


def plain_bagging(
    X: np.ndarray, bags: np.ndarray, proportions: np.ndarray, rng: np.random.Generator, members: int
) -> list[SVC]:
    draws = rng.multinomial(len(proportions), bag_priors(proportions), size=members)
    return [plain_psvm(X, bags, proportions, rng, times_drawn=times) for times in draws]


def keras_mlp(X: np.ndarray, bags: np.ndarray, proportions: np.ndarray, seed: int) -> Any:
    """The network of `mlp`, fed a bag a step by a generator, as in algorithm 2."""
    import keras

    class BagGenerator(keras.utils.PyDataset):
        def __len__(self) -> int:
            return len(proportions)

        def __getitem__(self, bag: int) -> tuple[np.ndarray, np.ndarray]:
            cells = X[bags == bag]
            return cells, np.tile(proportions[bag].astype(np.float32), (len(cells), 1))

    def batch_averager(shares: Any, probabilities: Any) -> Any:
        return keras.losses.kl_divergence(shares[0], keras.ops.mean(probabilities, axis=0))

    keras.utils.set_random_seed(seed)
    model = keras.Sequential([keras.Input(X.shape[1:])])
    for width in (128, 64, 32):
        model.add(keras.layers.Dense(width, "relu"))
        model.add(keras.layers.Dropout(0.2))
    model.add(keras.layers.Dense(proportions.shape[1], "softmax"))
    model.compile(keras.optimizers.Adam(0.001), batch_averager)
    model.fit(BagGenerator(), epochs=100, verbose=0)
    return model
