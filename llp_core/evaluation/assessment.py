"""Everything that can be said about a fitted model without circular reasoning."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from llp_core.evaluation.bag_checks import (
    HeldOutBags,
    check_accuracy,
    check_against_guessing,
    check_against_shuffling,
    check_memorising,
)
from llp_core.evaluation.design import Obstacle, lack_of_power, obstacle_to_testing
from llp_core.evaluation.holdout import held_out_probabilities
from llp_core.evaluation.label_check import check_labels
from llp_core.evaluation.leaks import check_leaks, find_leaks
from llp_core.evaluation.metrics import Estimate, Scores, labels_for_scoring, recalls, score
from llp_core.evaluation.mixing import NEARLY_PURE, check_mixing, measure_mixing
from llp_core.evaluation.shares import BagShares, ShareCorrection, bag_sizes, held_out_shares
from llp_core.evaluation.splits import Folds
from llp_core.evaluation.study import Study
from llp_core.evaluation.verdict import Check, Verdict, decide
from llp_core.models.matching import bag_means
from llp_core.models.preprocessing import Scaler
from llp_core.models.training_set import UNKNOWN, sample_rows
from llp_core.progress import OnProgress, Progress, ignore_progress

if TYPE_CHECKING:
    from llp_core.models.base import ProportionModel

MOST_VALUES_SAMPLED = 12_000_000
MOST_CELLS_SAMPLED = 60_000
FEWEST_CELLS_SAMPLED_A_BAG = 40

CLUSTERS = Obstacle(
    reason="Clusters computed from these measurements differ in them by construction, so matching their "
    "shares says nothing about single cells.",
    remedy="Label about 50 randomly drawn cells for checking, or give shares for wells instead.",
)


@dataclass(frozen=True)
class Assessment:
    """held_out : (cells, classes), from morphology alone, by a model that saw neither bag nor label;
    in a bag that `shares.fitted` marks, by a model that saw other cells of the bag
    """

    verdict: Verdict
    held_out: np.ndarray
    shares: BagShares
    correction: ShareCorrection
    scores: Scores | None


def assess(
    model: "ProportionModel",
    probabilities: np.ndarray,
    study: Study,
    folds: Folds,
    on_progress: OnProgress = ignore_progress,
) -> Assessment:
    """`model` is fitted on the whole study, and `probabilities` are its own, from morphology alone."""
    held_out = held_out_probabilities(model, probabilities, study, folds, on_progress)
    assessment = assess_held_out(held_out, probabilities, study, folds)
    on_progress(Progress(1.0))
    return assessment


def assess_held_out(held_out: np.ndarray, fitted: np.ndarray, study: Study, folds: Folds) -> Assessment:
    """The part of `assess` that needs no training."""
    noun = "cluster" if study.bags_are_clusters else "well"
    shares, correction = held_out_shares(held_out, study)
    labels = labels_for_scoring(study)
    scores = score(held_out, labels) if (labels != UNKNOWN).any() else None
    label_check = check_labels(held_out, labels, study.bags, noun)

    n_bags = len(study.proportions)
    sizes = bag_sizes(study.bags, n_bags)
    known = ~np.isnan(study.proportions[:, 0]) & (sizes > 0)
    tested = known & ~folds.split_bags
    winners = np.eye(len(study.classes), dtype=bool)[held_out.argmax(axis=1)]
    averages = (bag_means(values, study.bags, n_bags)[tested] for values in (held_out, winners, fitted))
    bags = HeldOutBags(study.proportions[tested], sizes[tested], shares.predicted[tested], *averages)

    checks: list[Check] = []
    leaks: list[str] = []
    if known.any():
        labels_passed = label_check is not None and label_check.outcome == "passed"
        checks, leaks = _check_bags(bags, study, known, tested, labels_passed, noun)
    trained_on_labels = bool((study.training_labels != UNKNOWN).any())
    status, headline = decide(checks, label_check, trained_on_labels, noun)
    checks += [label_check] if label_check else []
    advice = [check.advice for check in checks if status != "supported" or check.outcome != "undecided"]
    verdict = Verdict(
        status=status,
        headline=headline,
        checks=checks,
        advice=list(dict.fromkeys(filter(None, advice if checks else [CLUSTERS.remedy]))),
        leaking_features=leaks,
        **_figures(bags, scores, study.bags_are_clusters),
    )
    return Assessment(verdict, held_out, replace(shares, fitted=folds.split_bags), correction, scores)


def _check_bags(
    bags: HeldOutBags, study: Study, known: np.ndarray, tested: np.ndarray, labels_passed: bool, noun: str
) -> tuple[list[Check], list[str]]:
    """The checks that rest on given shares, and the names of the leaking features."""
    obstacle = CLUSTERS if study.bags_are_clusters else obstacle_to_testing(bags.given, bags.sizes, noun)
    checks: list[Check | None] = []
    if obstacle is None:
        checks = [
            check_against_guessing(bags, noun),
            check_against_shuffling(bags, noun),
            check_accuracy(bags, study.classes, noun),
        ]
        if any(check and check.outcome == "failed" for check in checks):
            obstacle = lack_of_power(bags.given, bags.sizes, study.tolerance[tested], noun)
    if obstacle:
        title = f"What these {noun}s can show"
        checks = [Check(title=title, outcome="undecided", sentence=obstacle.reason, advice=obstacle.remedy)]

    leaks = []
    if not study.bags_are_clusters and known.sum() > 1:
        scaled, members, sampled = _sample_of(study, known)
        given = study.proportions[sampled]
        leaks = [study.feature_names[column] for column in find_leaks(scaled, members, given)]
        plausible = obstacle is None and not any(check and check.outcome == "failed" for check in checks)
        # Labels test single cells directly, and in pure bags a shift between the bags is the class.
        if plausible and not labels_passed and given.max(axis=1).min() < NEARLY_PURE:
            checks.append(
                check_mixing(measure_mixing(scaled, members, given, study.tolerance[sampled]), noun)
            )
    if obstacle is None:
        checks.append(check_memorising(bags, noun))
    return [check for check in (*checks, check_leaks(leaks, noun)) if check], leaks


def _sample_of(study: Study, known: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A bounded sample of the known bags' cells: scaled, each cell's place among the bags, and those bags."""
    rng = np.random.default_rng(0)
    limit = min(MOST_CELLS_SAMPLED, MOST_VALUES_SAMPLED // len(study.feature_names))
    rows = np.flatnonzero(np.append(known, False)[study.bags])
    if len(rows) > limit:
        most_bags = limit // min(FEWEST_CELLS_SAMPLED_A_BAG, len(rows) // known.sum())
        rows = rows[np.isin(study.bags[rows], rng.permutation(np.flatnonzero(known))[:most_bags])]
        rows = rows[sample_rows(study.bags[rows], limit, rng)]
    raw = study.features[rows]
    sampled, members = np.unique(study.bags[rows], return_inverse=True)
    return Scaler.fit(raw).transform(raw), members, sampled


def _figures(bags: HeldOutBags, scores: Scores | None, clusters: bool) -> dict[str, Any]:
    """The verdict's numbers. Accuracy is inferred from the shares where they allow it."""
    figures: dict[str, Any] = {"n_held_out_bags": len(bags.given)}
    if len(bags.given) > 1:
        figures |= {"held_out_error": bags.error, "guessing_error": bags.guessing_error}
    if not clusters and obstacle_to_testing(bags.given, bags.sizes) is None:
        figures["shuffle_p"] = bags.shuffle_p
        if bags.accuracy:
            by_class, balanced = bags.accuracy
            return figures | {"recalls": by_class, "balanced_accuracy": balanced, "accuracy_from": "shares"}
    if scores:
        found = [recall for recall in recalls(scores) if recall]
        value = scores.balanced_accuracy
        below = np.linalg.norm([recall.value - recall.low for recall in found]) / len(found)
        above = np.linalg.norm([recall.high - recall.value for recall in found]) / len(found)
        balanced = Estimate(value=value, low=value - below, high=value + above)
        figures |= {"recalls": recalls(scores), "balanced_accuracy": balanced, "accuracy_from": "labels"}
    return figures
