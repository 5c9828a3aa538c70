"""A linear SVM by dual coordinate descent (Hsieh and others, 2008) that resumes from its last solution.

As in libsvm, the bias is not regularised. Its constraint, that the signed duals sum to zero, is kept by an
augmented Lagrangian whose multiplier is the bias itself.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

SWEEPS_PER_CHECK = 20


@compiled
def solve(
    X: np.ndarray,
    squared_norms: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    duals: np.ndarray,
    w: np.ndarray,
    bias: float,
    scores: np.ndarray,
    tolerance: float,
    max_checks: int,
) -> float:
    """Minimise `|w|^2 / 2 + sum(costs * hinge(signs * (X w + bias)))` and return the bias.

    `duals` are signed, with `w = duals @ X` on entry. They, `w` and `scores` are updated in place. It stops
    when no cell's margin is further than `tolerance` from what optimality asks of it.
    """
    n_cells = len(X)
    # With tiny costs the duals can hardly move, so the bias must answer them more strongly.
    stiffness = 0.02 * squared_norms.mean() + np.sqrt(n_cells) / costs.sum()
    for i in range(n_cells):
        if duals[i] * signs[i] < 0:
            _add(w, X[i], -duals[i])
            duals[i] = 0.0
    imbalance = duals.sum()
    active = np.empty(n_cells, np.int32)
    state = 1

    for check in range(max_checks + 1):
        n_active, worst = 0, stiffness * abs(imbalance)
        for i in range(n_cells):
            scores[i] = dot(w, X[i]) + bias
            slack = 1.0 - signs[i] * scores[i]
            if not _is_held(duals[i] * signs[i], costs[i], slack, 0.0):
                worst = max(worst, abs(slack))
            if not _is_held(duals[i] * signs[i], costs[i], slack, 2 * tolerance):
                active[n_active] = i
                n_active += 1
        if worst < tolerance or check == max_checks:
            break

        for _ in range(SWEEPS_PER_CHECK):
            state = _shuffle(active[:n_active], state)
            n_kept, reach, worst = 0, worst, 0.0
            for i in active[:n_active]:
                slack = 1.0 - signs[i] * (dot(w, X[i]) + bias)
                dual = duals[i] * signs[i]
                if not _is_held(dual, costs[i], slack, reach):
                    active[n_kept] = i
                    n_kept += 1
                if _is_held(dual, costs[i], slack, 0.0):
                    continue
                worst = max(worst, abs(slack))
                moved = signs[i] * min(max(dual + slack / (squared_norms[i] + stiffness), 0.0), costs[i])
                step, duals[i] = moved - duals[i], moved
                _add(w, X[i], step)
                imbalance += step
                bias += stiffness * step
            n_active = n_kept
            bias += stiffness * imbalance
            if max(worst, stiffness * abs(imbalance)) < tolerance / 2:
                break
    return bias


@compiled
def _is_held(dual: float, cost: float, slack: float, force: float) -> bool:
    """Whether a dual sits on a bound and is pressed against it with at least this force."""
    return (dual <= 0.0 and slack <= -force) or (dual >= cost * (1 - 1e-9) and slack >= force)


@compiled
def dot(w: np.ndarray, x: np.ndarray) -> np.float32:
    total = np.float32(0)
    for j in range(len(w)):
        total += w[j] * x[j]
    return total


@compiled
def _add(w: np.ndarray, x: np.ndarray, step: float) -> None:
    single = np.float32(step)
    for j in range(len(w)):
        w[j] += single * x[j]


@compiled
def _shuffle(values: np.ndarray, state: int) -> int:
    """Has a generator of its own, since numba's belongs to the thread, which would then decide the result."""
    for last in range(len(values) - 1, 0, -1):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (state * (last + 1)) >> 32
        values[last], values[other] = values[other], values[last]
    return state
