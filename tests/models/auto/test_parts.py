import numpy as np
import pytest
from sklearn.tree import ExtraTreeRegressor

from llp_core.grouping import bag_means
from llp_core.models.auto import forest
from llp_core.models.auto.blend import influence
from llp_core.models.auto.folds import held_out_folds
from llp_core.models.auto.kernels import neighbour_axes
from llp_core.models.auto.learner import principal_axes
from llp_core.models.auto.well_effects import scatter_well_effects
from tests.models.bagged_cells import in_bags


@pytest.mark.parametrize("shape", [(30, 5), (5, 30)])
def test_principal_axes_agree_with_the_singular_values(shape):
    cells = np.random.default_rng(0).normal(size=shape)
    axes, variances = principal_axes(cells)
    np.testing.assert_allclose(variances, np.linalg.svd(cells)[1] ** 2 / len(cells))
    np.testing.assert_allclose(cells @ axes @ axes.T, cells, atol=1e-9)


def test_neighbour_axes_stretch_the_gap_between_two_sheets_of_cells():
    rng = np.random.default_rng(0)
    cells = np.column_stack([rng.normal(size=(400, 3)), rng.choice([-1, 1], 400)])
    lengths = np.linalg.norm(neighbour_axes(cells, 4), axis=1)
    assert lengths[3] > 2 * lengths[:3].max()


@pytest.mark.parametrize("cells", [np.zeros((50, 3)), np.eye(2), np.eye(3).repeat(20, axis=0)])
def test_neighbour_axes_are_finite_where_neighbours_do_not_differ(cells):
    assert np.isfinite(neighbour_axes(cells - cells.mean(axis=0), 60)).all()


def test_a_learner_with_flat_scores_has_no_influence():
    telling = np.array([[1.0, -1], [-1, 1]])
    scores = np.array([telling, 3 * telling, np.ones((2, 2)) * [4, 7]])
    np.testing.assert_allclose(influence(np.array([1, 1, 9]), scores), [0.25, 0.75, 0], atol=1e-9)


def test_stored_trees_predict_as_scikit_learns_do(monkeypatch):
    rng, grown, grow = np.random.default_rng(0), [], ExtraTreeRegressor.fit
    monkeypatch.setattr(ExtraTreeRegressor, "fit", lambda *a, **k: grown.append(grow(*a, **k)) or grown[-1])
    monkeypatch.setattr(forest, "agreement", lambda features, targets: np.arange(features.shape[1]))
    cells, new = rng.normal(size=(2, 200, 4)).astype(np.float32)
    weights, _ = forest.fit_forest(cells, rng.dirichlet(np.ones(3), 200).T, rng)
    expected = np.mean([tree.predict(new[:, ::-1]) for tree in grown], axis=0)
    np.testing.assert_allclose(
        np.exp(forest.forest_scores(weights, new)).T - forest.FLOOR, expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("shares", "whole"),
    [(np.linspace(0, 1, 20), True), (np.linspace(0, 1, 5), False), ([0] * 19 + [1], False)],
)
def test_whole_bags_are_held_out_only_where_the_rest_can_spare_them(shares, whole):
    _, bags, proportions = in_bags(shares, 20)
    folds = held_out_folds(bags, proportions, proportions[bags].T, np.ones(len(bags), bool))
    assert sorted(np.concatenate(folds)) == list(range(len(bags)))
    assert (sum(len(np.unique(bags[fold])) for fold in folds) == len(shares)) == whole


@pytest.mark.parametrize("shares", [[0] * 57 + [1] * 3, [1] * 57 + [0] * 3, [0] * 3 + [1] * 54 + [0] * 3])
def test_a_large_plate_holds_out_fewer_folds_but_always_some_of_its_few_controls(shares):
    _, bags, proportions = in_bags(shares, 500)
    folds = held_out_folds(bags, proportions, proportions[bags].T, np.ones(len(bags), bool))
    assert len(folds) < 5
    assert np.ptp(proportions[bags[np.concatenate(folds)], 1]) == 1


def plate(well_effect, share_error=0):
    rng = np.random.default_rng(0)
    labels, bags, proportions = in_bags(np.linspace(0.15, 0.85, 12), 200)
    order = rng.permutation(len(bags))
    X = rng.normal(size=(len(bags), 40)) + well_effect * rng.normal(size=(12, 40))[bags]
    X[:, 0] += 5 * labels
    proportions += share_error * rng.choice([-1, 1], (12, 1)) * [1, -1]
    return X[order].astype(np.float32), bags[order], proportions


@pytest.mark.parametrize("share_error", [0, 0.1])
def test_a_plate_without_well_effects_is_left_as_it_is(share_error):
    X, bags, proportions = plate(0, share_error)
    scatter_well_effects(X, bags, proportions, np.random.default_rng(0))
    np.testing.assert_array_equal(X, plate(0)[0])


def test_well_effects_move_from_between_the_wells_to_within_them_and_the_classes_stay():
    X, bags, proportions = plate(0.5)
    scatter_well_effects(X, bags, proportions, np.random.default_rng(0))
    means = bag_means(X, bags, 12)
    assert means[:, 1:].std(axis=0).mean() < 0.15
    assert X[:, 1:].var(axis=0).mean() == pytest.approx(1 + 0.5**2, abs=0.05)
    assert np.polyfit(proportions[:, 1], means[:, 0], 1)[0] == pytest.approx(5, abs=1.2)
