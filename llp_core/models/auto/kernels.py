"""Curved boundaries, from each cell's likeness to a few hundred landmark cells."""

import numpy as np

from llp_core.models.auto.learner import Learner, agreement, centred, principal_axes, squared_distances
from llp_core.models.auto.logistic import Round, fit_logistic
from llp_core.models.base import Weights

CELLS_FOR_AXES = 4_000
CELLS_FOR_NEIGHBOURS = 1_500
NEAREST = 5
EVENING_OUT = 0.8


class SpectralLogistic:
    """Logistic regression on the principal axes of some columns, whose total variance is scaled to 1."""

    def __init__(self, columns: np.ndarray, mixing: np.ndarray) -> None:
        columns = columns - columns.mean(axis=0)
        axes, variances = principal_axes(columns[:CELLS_FOR_AXES] @ mixing)
        self.projection = mixing @ axes / np.sqrt(variances.sum())
        self.basis, self.variances = columns @ self.projection, variances / variances.sum()

    def fit(self, priors: np.ndarray, *rounds: Round) -> np.ndarray:
        """(classes, columns) slopes."""
        slopes, alike = np.zeros((len(priors), len(self.variances))), np.ones_like(self.variances)
        for settings in rounds:
            slopes = fit_logistic(
                self.basis, priors, settings, relevance=alike, basis_variances=self.variances, start=slopes
            )
        return slopes @ self.projection.T


class GaussianKernel(Learner):
    """Logistic regression on Nystroem features, in the space of `neighbour_axes`."""

    TITLE = "Curved boundaries"
    TRUST = 2
    MAX_CELLS = 20_000
    HUNGRY = True
    LANDMARKS = 400
    COMPONENTS = 60
    ROUNDS = (Round(2, 0.1), Round(10, 0.4, counting=4), Round(40, 0.6, counting=10))

    def __init__(self, features: np.ndarray) -> None:
        axes = neighbour_axes(features, self.COMPONENTS)
        places = features @ axes
        kernel = _kernel(places[: self.LANDMARKS], np.ones(axes.shape[1]), sharpness=2)
        self.kernel, self.model = {**kernel, "axes": axes}, _nystroem(kernel, places)

    def fit(self, priors: np.ndarray) -> Weights:
        return {**self.kernel, "slopes": self.model.fit(priors, *self.ROUNDS)}

    @staticmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        return FocusedKernel.scores(weights, features @ weights["axes"])


class FocusedKernel(Learner):
    """A Gaussian kernel that stretches each feature by how steeply a quick ridge fit changes along it.

    It finds a few features that matter only together, which the other learners miss.
    """

    TITLE = "Features that act together"
    MAX_CELLS = 20_000
    HUNGRY = True
    LANDMARKS = 250
    CELLS_FOR_FOCUS = 5_000
    ROUNDS = 2
    RIDGE = 3.0

    def __init__(self, features: np.ndarray) -> None:
        self.features, self.landmarks = features, features[: self.LANDMARKS]

    def fit(self, priors: np.ndarray) -> Weights:
        targets = centred(priors) / np.sqrt(priors.mean(axis=1, keepdims=True) + 1e-3)
        cells, their_targets = self.features[: self.CELLS_FOR_FOCUS], targets[:, : self.CELLS_FOR_FOCUS]
        stretch = agreement(cells, their_targets) ** 0.25
        for _ in range(self.ROUNDS):
            stretch = self._steepness(self._regress(cells, their_targets, stretch)) ** 0.75
        kernel = _kernel(self.landmarks, stretch, sharpness=1)
        return {**kernel, "slopes": _nystroem(kernel, self.features).fit(priors, Round(3, 0.25, counting=1))}

    @staticmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        return weights["slopes"] @ _likeness(weights, features).T

    def _regress(self, cells: np.ndarray, targets: np.ndarray, stretch: np.ndarray) -> Weights:
        kernel = _kernel(self.landmarks, stretch, sharpness=1)
        likeness = _likeness(kernel, cells)
        penalty = self.RIDGE * likeness[: self.LANDMARKS] + 1e-6 * len(cells) * np.eye(len(self.landmarks))
        likeness -= likeness.mean(axis=0)
        slopes = np.linalg.solve(likeness.T @ likeness + penalty, (targets @ likeness).T).T
        return {**kernel, "slopes": slopes.astype(np.float32)}

    def _steepness(self, weights: Weights) -> np.ndarray:
        """Each feature's root mean square gradient at the landmarks."""
        likeness, landmarks = _likeness(weights, self.landmarks), weights["landmarks"]
        squares = sum(
            (((likeness * slopes) @ landmarks - (likeness @ slopes)[:, None] * landmarks) ** 2).mean(axis=0)
            for slopes in weights["slopes"]
        )
        return np.sqrt(squares) * weights["stretch"]


class Neighbourhoods(Learner):
    """Spreads what is known along chains of near neighbours, for classes made of clusters or strands."""

    TITLE = "Neighbourhoods"
    MAX_CELLS = 10_000
    LANDMARKS = 500
    COMPONENTS = 30
    NEIGHBOURS = 10
    MODES = 100

    def __init__(self, features: np.ndarray) -> None:
        axes = neighbour_axes(features, self.COMPONENTS)
        self.graph = {"axes": axes, "landmarks": features[: self.LANDMARKS] @ axes}
        links = self._links(self.graph, features)
        scales = 1 / np.sqrt(links.sum(axis=0) + 1e-6)
        modes, strengths = principal_axes((links - links.mean(axis=0)) * scales)
        # A mode that a random walk hardly leaves has a strength near 1, and is given the most room.
        room = 1 / np.sqrt(1.03 - np.minimum(strengths[: self.MODES] * len(links), 1))
        self.model = SpectralLogistic(links, scales[:, None] * modes[:, : self.MODES] * room)

    def fit(self, priors: np.ndarray) -> Weights:
        return {**self.graph, "slopes": self.model.fit(priors, Round(4, 0.3), Round(10, 0.4, counting=4))}

    @staticmethod
    def scores(weights: Weights, features: np.ndarray) -> np.ndarray:
        return weights["slopes"] @ Neighbourhoods._links(weights, features).T

    @staticmethod
    def _links(graph: Weights, features: np.ndarray) -> np.ndarray:
        """(cells, landmarks): weights that sum to 1 and fade to nothing beyond the nearest landmarks."""
        distances = squared_distances(features @ graph["axes"], graph["landmarks"])
        rank = min(Neighbourhoods.NEIGHBOURS, distances.shape[1] - 1)
        reach = np.partition(distances, rank, axis=1)[:, rank, None] + 1e-3
        links = np.maximum(np.subtract(reach * 1.0001, distances, out=distances), 0, out=distances)
        links /= links.sum(axis=1, keepdims=True) + 1e-12
        return links


def neighbour_axes(features: np.ndarray, n_components: int) -> np.ndarray:
    """(features, axes): the main principal axes, shrunk in the directions in which near neighbours differ.

    Neighbours are mostly of one class, so this evens out the spread within classes without knowing them.
    """
    cells = features[:CELLS_FOR_NEIGHBOURS]
    axes = principal_axes(cells)[0][:, :n_components]
    cells = cells @ axes
    rank = min(NEAREST, len(cells) - 1)
    nearest = np.argpartition(squared_distances(cells, cells), rank, axis=1)[:, : rank + 1]
    steps = (cells[:, None] - cells[nearest]).reshape(-1, axes.shape[1])
    variances, directions = np.linalg.eigh(steps.T @ steps / len(steps))
    # Repeated rows, or features with few values, can leave all neighbours alike.
    floor = 0.05 * variances.mean() + 1e-6
    return axes @ (directions * (variances + floor) ** (-EVENING_OUT / 2))


def _kernel(landmarks: np.ndarray, stretch: np.ndarray, sharpness: float) -> Weights:
    """A Gaussian kernel whose exponent is `-sharpness` at the median distance between landmarks."""
    stretch = ((stretch + 1e-20) / (stretch.max() + 1e-20)).clip(1e-4).astype(np.float32)
    typical = np.median(squared_distances(landmarks * stretch, landmarks[:50] * stretch))
    stretch *= np.sqrt(sharpness / max(typical, 1e-2))
    return {"stretch": stretch, "landmarks": landmarks * stretch}


def _likeness(kernel: Weights, features: np.ndarray) -> np.ndarray:
    distances = squared_distances(features * kernel["stretch"], kernel["landmarks"])
    # Smaller results would be denormal numbers, which slow every product that they enter.
    np.minimum(distances, 20, out=distances)
    return np.exp(np.negative(distances, out=distances), out=distances)


def _nystroem(kernel: Weights, features: np.ndarray) -> SpectralLogistic:
    """The kernel's landmarks are the first of `features`."""
    likeness = _likeness(kernel, features)
    values, vectors = np.linalg.eigh(likeness[: likeness.shape[1]])
    kept = values > values[-1] * 1e-6
    return SpectralLogistic(likeness, vectors[:, kept] / np.sqrt(values[kept]))
