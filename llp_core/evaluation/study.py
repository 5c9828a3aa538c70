"""Everything that is known about a plate, as arrays."""

from dataclasses import dataclass

import numpy as np

from llp_core.matrix import Matrix


@dataclass(frozen=True)
class Study:
    """The cells that take part in an analysis; cells that the user left out are not here.

    features : (cells, features), raw
    bags : (cells,), from 0, or -1 for no bag
    proportions : (bags, classes), a row of NaN where unknown (every row, with labels only)
    tolerance : (bags,), how far each bag's given shares may be from the truth
    training_labels : (cells,), class indices that models may learn from, or -1
    checking_labels : (cells,), class indices that serve only for scoring and never reach a model, or -1
    picked : (cells,), true where a training label was chosen for being doubtful or by a lasso, which makes
        it unfit for scores, calibration and verdicts
    bag_word : what to call a bag in a sentence
    """

    features: Matrix
    feature_names: list[str]
    classes: list[str]
    bags: np.ndarray
    bag_names: list[str]
    proportions: np.ndarray
    tolerance: np.ndarray
    training_labels: np.ndarray
    checking_labels: np.ndarray
    picked: np.ndarray
    bag_word: str = "well"

    @property
    def bags_are_clusters(self) -> bool:
        """Whether bags may have been computed from the features, unlike wells or images."""
        return self.bag_word == "cluster"
