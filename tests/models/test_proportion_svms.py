import numpy as np
import pytest

from llp_core import make_model
from llp_core.models.bagging_psvm import bag_priors
from llp_core.models.svm.base import CURVES
from tests.models.bagged_cells import accuracy, blobs, in_bags, rings, training_set

QUICK = {"psvm": {}, "mlp_psvm": {"epochs": 20}, "bagging_psvm": {"epochs": 20, "members": 15}}


@pytest.mark.parametrize("name", QUICK)
def test_only_the_rbf_kernel_parts_rings(name):
    labels, bags, proportions = in_bags()
    scores = {
        kernel: accuracy(
            make_model(name, kernel=kernel, random_state=0, **QUICK[name]).fit(
                rings(labels), bags, proportions
            ),
            rings,
        )
        for kernel in ("linear", "rbf")
    }
    assert scores["linear"] < 0.8
    assert scores["rbf"] > 0.95


@pytest.mark.parametrize("name", QUICK)
def test_result_does_not_depend_on_the_number_of_threads(name, monkeypatch):
    labels, bags, proportions = in_bags()
    X, results = blobs(labels) + blobs(labels[::-1], seed=1) / 2, []
    for threads in (1, 3):
        monkeypatch.setattr("llp_core.models.threads.THREADS", threads)
        model = make_model(name, random_state=0, **QUICK[name]).fit(X, bags, proportions)
        results.append(model.predict_proba(X))
    np.testing.assert_array_equal(*results)


def test_classifier_catches_up_with_the_flipped_labels_as_in_figure_5_1():
    labels, bags, proportions = in_bags()
    events = []
    make_model("psvm", random_state=0).fit(blobs(labels), bags, proportions, on_progress=events.append)
    _, flipped, classifier = np.array([[e.curves[title] for title in CURVES] for e in events if e.curves]).T
    assert flipped.max() < 1e-9
    assert classifier[0] > 0.2
    assert classifier[-1] < 0.02


def test_tiny_costs_that_empty_a_class_still_give_probabilities():
    labels, bags, proportions = in_bags()
    model = make_model("psvm", C=1e-4, C_p=1e-9, random_state=0).fit(blobs(labels), bags, proportions)
    np.testing.assert_allclose(model.predict_proba(blobs(labels)).sum(axis=1), 1)


def test_annealing_does_not_wash_out_the_first_labels():
    labels, bags, proportions = in_bags((0.5, 0.5))
    data, rng = training_set(bags, proportions, features=blobs(labels)), np.random.default_rng(0)
    for start in (labels, 1 - labels):
        model = make_model("mlp_psvm")
        weights = model._fit_from(start, data, rng, lambda progress: None)
        assert np.mean(model._scores(data.features, weights).argmax(axis=1) == start) > 0.95


def test_prior_weights_follow_the_distance_from_equal_shares():
    np.testing.assert_allclose(bag_priors(np.array([[0.9, 0.1], [0.5, 0.5]])), [0.41 / 0.42, 0.01 / 0.42])
    weights = np.array([2 / 3, 1 / 3]) + 0.01
    np.testing.assert_allclose(bag_priors(np.array([[1, 0, 0], [0.5, 0.5, 0]])), weights / weights.sum())


@pytest.mark.parametrize(("prior_weights", "least", "most"), [(True, 0.0, 0.04), (False, 0.16, 0.24)])
def test_every_member_draws_bags_that_differ(prior_weights, least, most):
    _, bags, proportions = in_bags((0.1, 0.1, 0.1, 0.5, 0.9))
    model = make_model("bagging_psvm", prior_weights=prior_weights, members=400)
    draws = model._draw_bags(training_set(bags, proportions), np.random.default_rng(0))
    assert (draws.sum(axis=1) == 5).all()
    assert all(len(set(proportions[times > 0, 1])) > 1 for times in draws)
    assert least < draws[:, 3].mean() / 5 < most


def test_all_125_members_vote():
    labels, bags, proportions = in_bags()
    model = make_model("bagging_psvm", epochs=20, random_state=0).fit(blobs(labels), bags, proportions)
    assert model.weights_["votes"].sum() == 125
    assert accuracy(model) > 0.96


def test_votes_are_counted_with_their_repeats():
    weights = {"slopes": np.array([[1.0, -1.0]]), "intercepts": np.zeros(2), "votes": np.array([3, 1])}
    shares = make_model("bagging_psvm")._scores(np.array([[2.0], [-2.0]]), weights)
    assert shares.tolist() == [[0.25, 0.75], [0.75, 0.25]]
