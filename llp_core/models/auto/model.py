"""How `auto` trains its learners, judges them on held-out cells, and blends them."""

from collections.abc import Callable

import numpy as np

from llp_core.models.auto.additive import Additive, SharpAdditive, SparseLinear
from llp_core.models.auto.discriminant import Discriminant
from llp_core.models.auto.forest import fit_forest, forest_scores
from llp_core.models.auto.kernels import FocusedKernel, GaussianKernel, Neighbourhoods
from llp_core.models.auto.learner import Learner
from llp_core.models.auto.lesson import Lesson
from llp_core.models.base import ProportionModel, Weights
from llp_core.models.matching import DEFAULT_TOLERANCE
from llp_core.models.mixture import fit_blend, mixture_loss, softmax_of_rows
from llp_core.models.training_set import TrainingSet
from llp_core.progress import OnProgress, Progress, part_of

LEARNERS: dict[str, type[Learner]] = {
    "additive": Additive,
    "sharp": SharpAdditive,
    "linear": SparseLinear,
    "discriminant": Discriminant,
    "kernel": GaussianKernel,
    "focused": FocusedKernel,
    "neighbourhoods": Neighbourhoods,
}
SCORERS: dict[str, Callable[[Weights, np.ndarray], np.ndarray]] = {
    **{name: learner.scores for name, learner in LEARNERS.items()},
    "forest": forest_scores,
}
SMALLEST_PART = 0.04
FOREST_PART = 0.35
MAX_CELLS_FOR_FOREST = 10_000
ABSENT = 1e-12
CELLS_IN_CACHE = 2_048
CURVE = "Loss on held-out cells"


class AutoModel(ProportionModel):
    """Blends several cheap learners by how well each explains the shares of cells that it did not see.

    >>> rng = np.random.default_rng(0)
    >>> bags, proportions = np.repeat([0, 1], 100), np.array([[0.8, 0.2], [0.3, 0.7]])
    >>> X = rng.normal(size=(200, 2)) + 4 * (rng.random((200, 1)) < proportions[bags, 1:])
    >>> AutoModel(random_state=0).fit(X, bags, proportions).predict([[0, 0], [4, 4]]).tolist()
    [0, 1]
    """

    MAX_TRAINING_CELLS = 60_000
    MAX_UNLABELLED_CELLS = 0

    def __init__(self, tolerance: float = DEFAULT_TOLERANCE, random_state: int | None = None) -> None:
        self.tolerance = tolerance
        self.random_state = random_state

    def estimated_seconds(self, n_cells: int, n_features: int, n_classes: int) -> float:
        return 0.4 + min(n_cells, self.MAX_TRAINING_CELLS) ** 0.6 * (n_features + 400) * 1.1e-5

    def _fit(self, data: TrainingSet, rng: np.random.Generator, on_progress: OnProgress) -> Weights:
        shares = data.cell_priors.mean(axis=0) if data.plate_shares is None else data.plate_shares
        weights = {"biases": np.log(shares + ABSENT)}
        if np.ptp(data.cell_priors, axis=0).max() < 1e-6:
            return weights
        lesson = Lesson.of(data, self.tolerance, rng)
        learners, scores, scales = _try_learners(lesson, part_of(on_progress, 0, 0.75))
        kept, strengths = _blend(scores, lesson.judged_priors, np.array([each.TRUST for each in learners]))
        blended = np.tensordot(strengths, scores[kept], 1)
        strengths *= scales[kept]

        members: dict[str, Weights] = {}
        for done, index in enumerate(kept):
            on_progress(Progress(0.75 + 0.15 * done / len(kept), "Training on every well"))
            members[list(LEARNERS)[index]] = lesson.teach(learners[index], lesson.priors)
        scale, biases = fit_blend(blended[None], lesson.judged_priors, np.ones(1))
        if len(lesson.features) <= MAX_CELLS_FOR_FOREST and FOREST_PART:
            on_progress(Progress(0.9, "Growing trees"))
            labels = lesson.soft_labels(blended + biases[:, None])
            members["forest"], out_of_bag = fit_forest(lesson.features[lesson.judged], labels, rng)
            own_scale = fit_blend(out_of_bag[None], lesson.judged_priors)[0]
            strengths = np.append((1 - FOREST_PART) * strengths, FOREST_PART * own_scale)
            blended = (1 - FOREST_PART) * blended + strengths[-1] * out_of_bag
            scale, biases = fit_blend(blended[None], lesson.judged_priors, np.ones(1))

        weights["biases"][lesson.classes] += biases
        weights |= {"centre": lesson.centre, "classes": lesson.classes}
        for (name, member), strength in zip(members.items(), scale * strengths, strict=True):
            weights["biases"][lesson.classes] -= strength * member.pop("zero", np.zeros((1, 1)))[:, 0]
            weights |= {f"{name}.{key}": value for key, value in member.items()}
            weights[f"{name}.strength"] = np.array([strength], dtype=np.float32)
        return weights

    def _logits(self, features: np.ndarray) -> np.ndarray:
        logits = np.tile(self.weights_["biases"], (len(features), 1))
        members: dict[str, Weights] = {}
        for key, value in self.weights_.items():
            name, _, part = key.partition(".")
            if part:
                members.setdefault(name, {})[part] = value
        for start in range(0, len(features) if members else 0, CELLS_IN_CACHE):
            cells = features[start : start + CELLS_IN_CACHE] - self.weights_["centre"]
            blend = sum(member["strength"] * SCORERS[name](member, cells) for name, member in members.items())
            logits[start : start + len(cells), self.weights_["classes"]] += np.transpose(blend)
        return logits


def _try_learners(lesson: Lesson, on_progress: OnProgress) -> tuple[list[Learner], np.ndarray, np.ndarray]:
    """Every learner, and its calibrated scores (learners, classes, judged cells) from held-out folds."""
    learners, all_scores, scales, priors = [], [], [], lesson.judged_priors
    for done, kind in enumerate(LEARNERS.values()):
        learner = kind(lesson.features[: kind.MAX_CELLS])
        scores = lesson.held_out_scores(learner)
        scale, biases = fit_blend(scores[None], priors)
        learners.append(learner)
        all_scores.append(scale * scores)
        scales.append(scale[0])
        so_far = softmax_of_rows(np.mean(all_scores, axis=0) + np.log(priors.mean(axis=1, keepdims=True)))
        loss = float(mixture_loss(so_far.T, priors.T).mean())
        on_progress(Progress((done + 1) / len(LEARNERS), f"Trying: {kind.TITLE.lower()}", {CURVE: loss}))
    return learners, np.array(all_scores), np.array(scales)


def _blend(scores: np.ndarray, priors: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which learners earn the time that they take to predict, and their weights."""
    strengths = fit_blend(scores, priors, trust / trust.sum())[0]
    kept = np.flatnonzero(strengths >= SMALLEST_PART * strengths.sum())
    return kept, fit_blend(scores[kept], priors, trust[kept] / trust[kept].sum())[0]
