import numpy as np
import pytest

from llp_core.errors import InputError
from llp_core.models.control_normalisation import normalise_to_controls

PLATES = np.repeat([7, 3], 200)
IS_CONTROL = np.arange(400) % 200 < 100


def two_plates():
    """The second plate is the first one under a brighter lamp."""
    first = np.random.default_rng(0).normal(size=(200, 2)) + 3 * ~IS_CONTROL[:200, None]
    return np.vstack([first, 10 * first + 50]).astype(np.float32)


def test_plates_become_alike_and_treated_cells_stay_apart():
    values = normalise_to_controls(two_plates(), PLATES, IS_CONTROL)[:]
    np.testing.assert_allclose(values[:200], values[200:], atol=1e-4)
    np.testing.assert_allclose(values[:100].mean(axis=0), 0, atol=0.02)
    np.testing.assert_allclose(values[:100].std(axis=0), 1, atol=0.05)
    assert values[100:200].mean() > 2.5


def test_any_choice_of_rows_gives_the_same_values_and_the_source_is_untouched():
    X = two_plates()
    view = normalise_to_controls(X, PLATES, IS_CONTROL)
    assert view.shape == X.shape
    for rows in (slice(0, 50), slice(190, 210), np.array([399, 0, 5]), np.array([], dtype=int)):
        np.testing.assert_array_equal(view[rows], view[:][rows])
    np.testing.assert_array_equal(X, two_plates())


def test_controls_that_are_constant_borrow_the_other_plates_spread():
    X = two_plates()
    X[200:300, 0], X[300, 0] = 50, 52
    assert normalise_to_controls(X, PLATES, IS_CONTROL)[300:301][0, 0] == pytest.approx(
        2 / X[:100, 0].std(), 0.05
    )


def test_gaps_stay_gaps_and_a_feature_that_the_controls_lack_becomes_one():
    X = two_plates()
    X[0, 0] = X[200:300, 1] = np.nan
    gaps = np.isnan(normalise_to_controls(X, PLATES, IS_CONTROL)[:])
    assert gaps.sum(axis=0).tolist() == [1, 200]


def test_a_plate_without_controls_is_refused():
    with pytest.raises(InputError, match="no cell in a control well"):
        normalise_to_controls(two_plates(), PLATES, IS_CONTROL & (PLATES == 7))
