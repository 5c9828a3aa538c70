import numpy as np
import pytest
from scipy.special import rel_entr, softmax

from llp_core import make_model
from llp_core.models.mlp import DIVERGENCE
from llp_core.models.network.layers import as_parameters
from tests.models.bagged_cells import accuracy, blobs, in_bags, rings


def test_loss_is_the_divergence_from_the_mean_of_the_probabilities():
    labels, bags, proportions = in_bags()
    X, events = blobs(labels), []
    model = make_model("mlp", dropout=0.0, epochs=1, learning_rate=1e-6, random_state=0)
    means = (
        model.fit(X, bags, proportions, on_progress=events.append).predict_proba(X).reshape(5, 60, 2).mean(1)
    )
    (loss,) = [event.curves[DIVERGENCE] for event in events if event.curves]
    assert loss == pytest.approx(rel_entr(proportions, means).sum(axis=1).mean(), abs=2e-4)


def test_training_equals_adam_worked_by_hand():
    X, shares, settings = blobs(np.arange(40) % 2), np.array([0.2, 0.8]), {"layers": (), "random_state": 0}

    def fitted(**more):
        return make_model("mlp", **settings, **more).fit(X, np.zeros(40), [shares])

    start = fitted(epochs=1, learning_rate=1e-6)
    inputs = np.column_stack([start.scaler_.transform(X), np.ones(40)])
    weights, mean, square = np.vstack(as_parameters(start.weights_)).astype(float), 0, 0
    for step in range(1, 6):
        p = softmax(inputs @ weights, axis=1)
        pull = -shares / p.sum(axis=0)
        slope = inputs.T @ (p * (pull - (p @ pull)[:, None]))
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        weights -= 0.01 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    trained = fitted(epochs=5, learning_rate=0.01)
    np.testing.assert_allclose(np.vstack(as_parameters(trained.weights_)), weights, atol=2e-4)


def test_split_bags_give_the_same_accuracy_whatever_the_row_order():
    labels, bags, proportions = in_bags(size=150)
    X = blobs(labels)

    def reached(rows, **settings):
        model = make_model("mlp", batch_limit=50, epochs=40, random_state=0, **settings)
        return accuracy(model.fit(X[rows], bags[rows], proportions))

    by_class, shuffled = np.arange(len(X)), np.random.default_rng(0).permutation(len(X))
    assert reached(by_class) > 0.96
    assert reached(by_class) == pytest.approx(reached(shuffled), abs=0.015)
    assert reached(by_class, reshuffle=False) < reached(by_class) - 0.03


def test_network_learns_a_curved_boundary():
    labels, bags, proportions = in_bags()
    assert accuracy(make_model("mlp", random_state=0).fit(rings(labels), bags, proportions), rings) > 0.97


def test_other_sizes_of_data_and_layers_reuse_the_graph():
    from llp_core.models.network.descent import _epoch_graph

    misses = []
    for size, width in [(10, 8), (23, 5)]:
        labels, bags, proportions = in_bags(size=size)
        make_model("mlp", layers=(width,) * 3, epochs=1).fit(blobs(labels)[:, :width], bags, proportions)
        misses.append(_epoch_graph.cache_info().misses)
    assert misses[0] == misses[1]


def test_last_interim_prediction_is_the_models():
    labels, bags, proportions = in_bags()
    X, events = blobs(labels), []
    model = make_model("mlp", epochs=20, random_state=0).fit(X, bags, proportions, on_progress=events.append)
    interim = [event.predict(X) for event in events if event.predict]
    assert (interim[-1] == model.predict(X)).all()
    assert (interim[0] != interim[-1]).any()
