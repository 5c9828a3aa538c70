import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from llp_core.models.network.batches import MAX_CELLS_PER_EPOCH, Batches
from tests.models.bagged_cells import training_set


def bags_of(sizes, labels=None):
    shares = np.linspace(0, 1, len(sizes))
    return training_set(
        np.repeat(np.arange(len(sizes)), sizes), np.column_stack([1 - shares, shares]), labels
    )


@given(sizes=st.lists(st.integers(1, 200), min_size=1, max_size=8), limit=st.integers(2, 100))
def test_an_epoch_visits_each_cell_once_in_groups_of_one_bag(sizes, limit):
    data = bags_of(sizes)
    epoch = Batches(data, limit).epoch(np.random.default_rng(0))
    assert sorted(epoch.rows) == list(range(sum(sizes)))
    assert np.bincount(epoch.groups).max() <= limit
    shares = epoch.targets / epoch.targets.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares[epoch.groups], data.proportions[data.bags[epoch.rows]], atol=1e-6)
    for groups in np.split(epoch.groups, epoch.starts[1:-1]):
        np.testing.assert_allclose(epoch.targets[np.unique(groups)].sum(), 1, atol=1e-5)


def test_a_labelled_cell_is_a_bag_of_one_in_every_step():
    epoch = Batches(bags_of([40, 40], labels=[1] + [-1] * 79), 100).epoch(np.random.default_rng(0))
    lasts = epoch.starts[1:] - 1
    assert (epoch.rows[lasts] == 0).all()
    assert (np.bincount(epoch.groups)[epoch.groups[lasts]] == 1).all()
    assert (epoch.targets[epoch.groups[lasts]] == [0, 1]).all()


def test_epochs_of_a_large_plate_are_bounded_and_reach_every_bag():
    data, rng = bags_of([500] * 40), np.random.default_rng(0)
    epochs = [Batches(data, 512).epoch(rng) for _ in range(15)]
    assert {len(epoch.rows) for epoch in epochs} == {MAX_CELLS_PER_EPOCH}
    assert len(np.unique([epoch.rows for epoch in epochs])) == 20_000
