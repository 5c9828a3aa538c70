"""What every model in the registry promises."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from llp_core.errors import InputError
from llp_core.grouping import bag_means
from llp_core.models.registry import MODELS, make_model
from tests.models.bagged_cells import accuracy, blobs, in_bags

QUICK = {"restarts": 3, "members": 7, "pretraining_epochs": 5}
Y, BAGS, PROPORTIONS = in_bags(size=40)
X = blobs(Y)
NO_BAGS = np.full(len(Y), -1)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module", params=MODELS)
def unfitted(request):
    model = make_model(request.param, random_state=0)
    return model.set_params(**{key: value for key, value in QUICK.items() if key in model.get_params()})


@pytest.fixture
def model(unfitted):
    return clone(unfitted)


@pytest.fixture(scope="module")
def fitted(unfitted):
    return clone(unfitted).fit(X, BAGS, PROPORTIONS)


def assert_probabilities(probabilities, shape):
    assert probabilities.shape == shape
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_learns_two_classes_from_shares(fitted):
    assert accuracy(fitted) > 0.93


def test_follows_scikit_learns_conventions(unfitted, fitted):
    assert fitted.get_params() == unfitted.get_params()
    assert all(name.endswith("_") for name in vars(fitted).keys() - vars(unfitted).keys())
    assert (fitted.classes_.tolist(), fitted.n_features_in_) == ([0, 1], 6)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)


def test_all_that_is_learned_is_plain_arrays(model, fitted):
    assert all(value.dtype.kind in "biuf" for value in fitted.weights_.values())
    for name in ("scaler_", "weights_", "classes_", "n_features_in_"):
        setattr(model, name, getattr(fitted, name))
    np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_a_seed_fixes_the_result_and_progress_runs_to_the_end(model, fitted):
    steps, frozen = [], X.copy()
    frozen.flags.writeable = False
    model.fit(pd.DataFrame(frozen), BAGS.tolist(), PROPORTIONS.tolist(), on_progress=steps.append)
    np.testing.assert_array_equal(model.predict_proba(frozen), fitted.predict_proba(X))
    fractions = [step.fraction for step in steps]
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] == 1
    curves = [value for step in steps for value in step.curves.values()]
    assert curves and np.isfinite(curves).all()


def test_a_cells_probabilities_do_not_depend_on_its_company(fitted, monkeypatch):
    together = fitted.predict_proba(X)
    monkeypatch.setattr("llp_core.matrix.VALUES_PER_CHUNK", 256 * 7)
    np.testing.assert_allclose(fitted.predict_proba(X), together, atol=1e-3)
    assert fitted.predict_proba(X[:0]).shape == (0, 2)


def test_known_shares_are_met_within_the_tolerance(fitted):
    matched = fitted.predict_proba(X, bags=BAGS, proportions=PROPORTIONS)
    assert np.abs(bag_means(matched, BAGS, 5) - PROPORTIONS).max() <= fitted.tolerance + 1e-6


def test_units_gaps_constants_and_outliers_do_no_harm(model):
    def messy(labels, seed=0):
        cells = np.column_stack([blobs(labels, seed) * 1e4 + 1e6, np.full((len(labels), 2), [7, np.nan])])
        cells[::17, 2], cells[3, 3], cells[5, 4], cells[8, 5] = np.nan, np.inf, -np.inf, 1e300
        return cells

    assert accuracy(model.fit(messy(Y), BAGS, PROPORTIONS), messy) > 0.9


def test_learns_three_classes(model):
    counts = np.array([[30, 5, 5], [5, 30, 5], [5, 5, 30], [20, 20, 0], [0, 20, 20], [20, 0, 20]])
    labels = np.concatenate([np.repeat([0, 1, 2], row) for row in counts])
    assert accuracy(model.fit(blobs(labels), np.repeat(np.arange(6), 40), counts / 40), n_classes=3) > 0.9


def test_learns_from_labels_alone(model):
    labels = np.where(np.arange(len(Y)) % 2, Y, -1)
    assert accuracy(model.fit(X, NO_BAGS, np.empty((0, 2)), labels=labels)) > 0.93


@pytest.mark.parametrize("picked", [False, True])
def test_labels_rescue_bags_that_say_nothing(model, picked):
    truth, bags, proportions = in_bags((0.5, 0.5), size=100)
    labels = np.where(np.arange(200) % 3 == 0, truth, -1)
    model.fit(blobs(truth), bags, proportions, labels=labels, picked=(labels >= 0) & picked)
    assert accuracy(model) > 0.9


def test_unknown_and_empty_bags_are_passed_over(model):
    proportions = np.vstack([PROPORTIONS, [np.nan, np.nan], [0.5, 0.5]])
    bags = np.concatenate([BAGS, [5] * 20, [-1] * 20])
    assert accuracy(model.fit(np.vstack([X, X[:40]]), bags, proportions)) > 0.93


def test_a_class_absent_from_training_wins_no_cell(model):
    model.fit(X, BAGS, np.insert(PROPORTIONS, 1, 0, axis=1))
    assert np.mean(model.predict(X) == 2 * Y) > 0.9
    assert 1 not in model.predict(X)


AWKWARD = {
    "one cell": (X[:1], [0], [[0.3, 0.7]]),
    "two cells": (X[:2], [0, 1], [[1, 0], [0, 1]]),
    "bags of one": (X[:12], np.arange(12), np.eye(2)[Y[:12]]),
    "one bag": (X[:40], BAGS[:40], PROPORTIONS[:1]),
    "one class": (X[:80], BAGS[:80], [[1, 0], [1, 0]]),
    "all alike": (X[:80], BAGS[:80], [[0.5, 0.5], [0.5, 0.5]]),
    "one feature": (X[:80, :1], BAGS[:80], PROPORTIONS[:2]),
    "constant features": (np.ones((200, 3)), BAGS, PROPORTIONS),
    "nothing but gaps": (np.full((80, 3), np.nan), BAGS[:80], PROPORTIONS[:2]),
    "wider than long": (X[:10] @ np.ones((6, 60)), np.arange(10) % 2, PROPORTIONS[:2]),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_still_gives_probabilities(model, case):
    cells, bags, proportions = AWKWARD[case]
    model.fit(cells, bags, proportions)
    assert_probabilities(model.predict_proba(cells + 1), (len(cells), 2))
    assert_probabilities(model.predict_proba(cells, bags=bags, proportions=proportions), (len(cells), 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:, 0]}, "shape"),
        ({"X": np.full(X.shape, "large")}, "numbers"),
        ({"bags": BAGS[1:]}, "each of 200 cells"),
        ({"bags": BAGS + 1}, "from 0 to 4"),
        ({"bags": NO_BAGS}, "nothing to learn"),
        ({"proportions": PROPORTIONS * 100}, "sum to 1"),
        ({"labels": Y + 1}, "from 0 to 1"),
        ({"picked": np.arange(3)}, "true or false"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, change, message):
    with pytest.raises(InputError, match=message):
        model.fit(**{"X": X, "bags": BAGS, "proportions": PROPORTIONS, **change})


def test_bad_settings_and_predictions_are_refused(model, fitted):
    with pytest.raises(InputError, match="tolerance must be at most 1"):
        model.set_params(tolerance=5).fit(X, BAGS, PROPORTIONS)
    with pytest.raises(InputError, match="6 features"):
        fitted.predict(X[:, :5])
    with pytest.raises(InputError, match="both"):
        fitted.predict(X, bags=BAGS)


def test_larger_plates_are_expected_to_take_longer(model):
    assert 0 < model.estimated_seconds(500, 20, 2) < model.estimated_seconds(200_000, 200, 2)
