"""The training cells as `auto`'s learners see them, and how a learner is examined on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from llp_core.models.auto.folds import held_out_folds
from llp_core.models.auto.learner import Learner
from llp_core.models.auto.well_effects import scatter_well_effects
from llp_core.models.base import Weights
from llp_core.models.mixture import softmax_of_rows
from llp_core.models.training_set import UNKNOWN, TrainingSet, cell_priors

FEWEST_FAIR_CELLS = 20
CELLS_FOR_ZERO = 1_000


@dataclass(frozen=True)
class Lesson:
    """Cells are in random order, labelled ones early, so that a learner's sample is simply the first rows.

    features : (cells, features), less `centre`, with well effects scattered
    classes : those that occur in training; the others are left out of every array here
    priors : (classes, cells), a label, or the bag's shares softened by the tolerance
    folds : the rows held out in turn
    judged : the held-out rows on which learners are judged
    judged_priors : (classes, judged cells), without the labels of cells picked for being doubtful
    """

    features: np.ndarray
    centre: np.ndarray
    classes: np.ndarray
    priors: np.ndarray
    folds: list[np.ndarray]
    judged: np.ndarray
    judged_priors: np.ndarray

    @classmethod
    def of(cls, data: TrainingSet, tolerance: float, rng: np.random.Generator) -> Self:
        order = np.argsort(rng.random(len(data.bags)) * np.where(data.labels == UNKNOWN, 1, 0.1))
        features, bags, labels = data.features[order], data.bags[order], data.labels[order]
        scatter_well_effects(features, bags, data.proportions, rng)
        centre = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        features -= centre

        pooled = data.cell_priors.mean(axis=0)
        classes = np.flatnonzero(pooled > 0)
        softened = data.proportions + tolerance / 2 * (pooled - data.proportions)

        def priors_from(labels: np.ndarray) -> np.ndarray:
            known = cell_priors(bags, softened, labels).T[classes]
            return np.ascontiguousarray(known + 1e-4 * (1 / len(classes) - known), dtype=np.float32)

        priors = priors_from(labels)
        fair = priors if data.picked is None else priors_from(np.where(data.picked[order], UNKNOWN, labels))
        usable = ~np.isnan(fair[0])
        # Where only picked cells tell the classes apart, a cautious calibration on them beats none.
        if usable.sum() < FEWEST_FAIR_CELLS or np.ptp(fair[:, usable], axis=1).max() < 1e-6:
            fair, usable = priors, np.ones_like(usable)
        folds = held_out_folds(bags, data.proportions[:, classes], priors, usable)
        judged = np.concatenate(folds)
        return cls(features, centre, classes, priors, folds, judged, fair.take(judged, axis=1))

    def held_out_scores(self, learner: Learner, n_cells: int) -> np.ndarray:
        """(classes, judged cells), each from a fit that saw neither its bag's shares nor its label."""
        scores = []
        for fold in self.folds:
            priors = self.priors[:, :n_cells].copy()
            hidden = fold[fold < priors.shape[1]]
            priors[:, hidden] = np.delete(priors, hidden, axis=1).mean(axis=1, keepdims=True)
            weights = self.teach(learner, priors)
            scores.append(learner.scores(weights, self.features[fold]) - weights["zero"])
        return np.hstack(scores)

    def teach(self, learner: Learner, priors: np.ndarray) -> Weights:
        """The learner's weights, with the "zero" that makes the scores of its different fits comparable."""
        weights = learner.fit(priors)
        zero = learner.scores(weights, self.features[:CELLS_FOR_ZERO]).mean(axis=1, keepdims=True)
        return {**weights, "zero": zero}

    def soft_labels(self, evidence: np.ndarray) -> np.ndarray:
        """(classes, judged cells): each cell's prior, updated by held-out log likelihood ratios."""
        return softmax_of_rows(evidence + np.log(self.priors[:, self.judged]))
