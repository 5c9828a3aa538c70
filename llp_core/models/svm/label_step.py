"""The best labels for a bag, given the SVM's scores (thesis, equation 5.2)."""

import numpy as np

from llp_core.models.svm.solver import compiled


@compiled
def best_signs(scores: np.ndarray, wanted: float, penalty: float) -> np.ndarray:
    """The signs that minimise `sum(hinge(signs * scores)) + penalty * |positives - wanted|`.

    Whatever their number, the positives are best taken from the top of the scores, so only the number is
    searched, from none to all.
    """
    order = np.argsort(-scores)
    best_count, best_loss, hinge = 0, penalty * abs(wanted), 0.0
    for rank, cell in enumerate(order):
        hinge += max(0.0, 1.0 - scores[cell]) - max(0.0, 1.0 + scores[cell])
        loss = hinge + penalty * abs(rank + 1 - wanted)
        if loss < best_loss:
            best_count, best_loss = rank + 1, loss
    signs = np.full(len(scores), -1, np.int8)
    for cell in order[:best_count]:
        signs[cell] = 1
    return signs
