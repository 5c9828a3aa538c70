"""One model's labels for a plate, and the two tables in which users get them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from llp_core.evaluation.shares import BagShares
from llp_core.plate import Plate
from llp_core.settings import LabelPolicy

STATUSES = ("labelled", "doubtful", "excluded", "unsupported")
NO_LABEL = -1


@dataclass(frozen=True)
class Labelling:
    """Probabilities have shape (cells, classes), and are NaN for cells that were left out.

    morphology : from the features alone
    probabilities : also using what was given of the cell: its bag's shares, or its own label
    given : (bags, classes), NaN where unknown
    """

    classes: list[str]
    verdict: str
    morphology: np.ndarray
    probabilities: np.ndarray
    given: np.ndarray
    shares: BagShares

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    def is_withheld(self, policy: LabelPolicy) -> bool:
        return self.verdict == "unsupported" and not policy.keep_unsupported

    def labels(self, policy: LabelPolicy) -> np.ndarray:
        """Each cell's class index, or -1 where it gets none."""
        confident = (self.confidence >= policy.min_confidence) & (not self.is_withheld(policy))
        return np.where(confident, self.probabilities.argmax(axis=1), NO_LABEL)

    def statuses(self, policy: LabelPolicy) -> np.ndarray:
        """Each cell's index into `STATUSES`."""
        confidence = self.confidence
        conditions = {
            "excluded": np.isnan(confidence),
            "unsupported": np.full(len(confidence), self.verdict == "unsupported"),
            "doubtful": confidence < policy.min_confidence,
        }
        return np.select(list(conditions.values()), [STATUSES.index(status) for status in conditions], 0)


def class_counts(labels: np.ndarray, classes: list[str]) -> dict[str, int]:
    counts = np.bincount(labels[labels != NO_LABEL], minlength=len(classes))
    return dict(zip(classes, counts.tolist(), strict=True))


def cells_parts(plate: Plate, labelling: Labelling, policy: LabelPolicy) -> Iterator[pa.Table]:
    """A row for every input cell, a stretch at a time."""
    for rows, own in plate.annotations.parts():
        yield with_columns(own, _result_columns(labelling, rows, policy))


def cells_table(plate: Plate, labelling: Labelling, policy: LabelPolicy, rows: np.ndarray) -> pa.Table:
    """The rows of some cells."""
    return with_columns(plate.annotations.take(rows), _result_columns(labelling, rows, policy))


def _result_columns(whole: Labelling, rows: slice | np.ndarray, policy: LabelPolicy) -> dict[str, pa.Array]:
    labelling = replace(whole, morphology=whole.morphology[rows], probabilities=whole.probabilities[rows])
    labels = labelling.labels(policy)
    results = {"predicted_class": pa.array(labelling.classes).take(pa.array(labels, mask=labels == NO_LABEL))}
    for prefix, values in [
        ("probability", labelling.probabilities),
        ("morphology_probability", labelling.morphology),
    ]:
        for name, column in zip(labelling.classes, values.T, strict=True):
            results[f"{prefix}_{name}"] = pa.array(column, from_pandas=True)
    results["status"] = pa.array(STATUSES).take(labelling.statuses(policy))
    return results


def with_columns(own: dict[str, pa.Array], results: dict[str, pa.Array]) -> pa.Table:
    names = [*_out_of_the_way(list(own), results), *results]
    return pa.table([*own.values(), *results.values()], names=names)


def bags_table(plate: Plate, labelling: Labelling, policy: LabelPolicy) -> pd.DataFrame:
    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(plate.bags[chosen & (plate.bags >= 0)], minlength=len(plate.bag_table))

    sizes, labels, shares = count(~plate.excluded), labelling.labels(policy), labelling.shares
    labelled = np.column_stack([count(labels == index) for index in range(len(labelling.classes))])
    by_class = {
        "given_share": labelling.given,
        "predicted_share": shares.predicted,
        "predicted_low": shares.low,
        "predicted_high": shares.high,
        "expected_count": (shares.predicted * sizes[:, None]).round(1),
        "labelled_count": labelled,
    }
    results: dict[str, object] = {"cells": sizes, "excluded_cells": count(plate.excluded)}
    for prefix, values in by_class.items():
        results |= {
            f"{prefix}_{name}": values[:, index].round(6) for index, name in enumerate(labelling.classes)
        }
    results["share_basis"] = np.select([sizes == 0, shares.fitted], ["excluded", "fitted"], "held out")
    results["verdict"] = labelling.verdict
    own = plate.bag_table.set_axis(_out_of_the_way(list(plate.bag_table.columns), results), axis=1)
    return pd.concat([own, pd.DataFrame(results, index=own.index)], axis=1)


def _out_of_the_way(names: list[str], taken: Collection[str]) -> list[str]:
    """The input's column names, with `_input` added to those that a result column takes."""
    renamed: list[str] = []
    for original in names:
        name = original
        while name in taken or (name != original and name in names + renamed):
            name += "_input"
        renamed.append(name)
    return renamed
