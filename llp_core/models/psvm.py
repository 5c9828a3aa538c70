"""The proportion SVM of Yu and others (2013), as in section 3.1 of the thesis."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from llp_core.models.base import Setting, Weights
from llp_core.models.svm.base import BaseSVM
from llp_core.models.training_set import UNKNOWN, TrainingSet
from llp_core.progress import OnProgress


@dataclass(kw_only=True, eq=False, repr=False)
class ProportionSVM(BaseSVM):
    """Seeks the labels and the SVM that together minimise

        |w|^2 / 2 + C * sum(hinge loss of each cell) + C_p * sum(cells by which each bag misses its share)

    from several random labellings, and keeps the run that ends lowest.
    """

    SETTINGS: ClassVar[dict[str, Setting]] = {
        **BaseSVM.SETTINGS,
        "restarts": Setting("Restarts", "How many random starts are tried.", minimum=1, maximum=200),
    }

    restarts: int = 10

    def _fit_planes(self, data: TrainingSet, rng: np.random.Generator, on_progress: OnProgress) -> Weights:
        restarts = self.restarts if (data.labels == UNKNOWN).any() else 1
        thresholds = data.cell_priors.cumsum(axis=1)[:, :-1]
        first_labels = [(rng.random((len(thresholds), 1)) > thresholds).sum(axis=1) for _ in range(restarts)]
        return self._anneal(data, first_labels, rng, on_progress)

    def estimated_seconds(self, n_cells: int, n_features: int, n_classes: int) -> float:
        # Most restarts merge within the first steps.
        return 0.05 + (1 + self.restarts / 10) * self._seconds_per_run(n_cells, n_features, n_classes)
