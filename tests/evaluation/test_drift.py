import numpy as np
import pytest

from benchmarks.plates import simulated, two_classes
from llp_core.evaluation.drift import Reference, make_reference, unlike_training


@pytest.fixture(scope="module")
def plates(quick_model):
    """A reference from wells with a rare class, and replicate wells whose shares run from 0 to 1."""
    shares = two_classes([*np.linspace(0, 0.1, 24), *np.linspace(0, 1, 12)])
    study = simulated(n_wells=36, cells_per_well=200, shares=shares, separation=6).study
    X, bags, old = study.features.copy(), study.bags, study.bags < 24
    X[:, -1] = 1
    model = quick_model().fit(X[old], bags[old], study.proportions)
    reference = make_reference(X[old], bags[old], 0, model.predict_proba(X[old]))
    return Reference.model_validate_json(reference.model_dump_json()), X[~old], bags[~old] - 24


def test_replicate_wells_with_other_shares_are_not_flagged(plates):
    score, flagged = unlike_training(*plates, 13)
    assert not flagged.any()
    assert np.isnan(score).tolist() == [False] * 12 + [True]


def test_wells_of_one_cell_are_not_flagged_by_chance(plates):
    reference, X, _ = plates
    assert unlike_training(reference, X, np.arange(len(X)), len(X))[1].mean() < 0.01


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X + X.std(axis=0),
        lambda X: X * np.where(np.arange(X.shape[1]) == 7, 10, 1),
        lambda X: X.mean(axis=0) + 4 * (X - X.mean(axis=0)),
        lambda X: np.where(np.arange(X.shape[1]) % 2, np.nan, X),
    ],
    ids=["shifted", "one feature in other units", "noisy", "a channel missing"],
)
def test_only_the_spoiled_well_is_flagged(plates, spoil):
    reference, X, bags = plates
    X = X.copy()
    X[bags == 3] = spoil(X[bags == 3])
    assert np.flatnonzero(unlike_training(reference, X, bags, 12)[1]).tolist() == [3]


def test_cells_without_bags_make_a_reference(plates):
    _, X, bags = plates
    nowhere = np.full(len(X), -1)
    reference = make_reference(X, nowhere, 0, two_classes(bags / 11))
    assert unlike_training(reference, X, nowhere, 0)[1].size == 0
    assert unlike_training(reference, 3 * X, bags, 12)[1].all()
