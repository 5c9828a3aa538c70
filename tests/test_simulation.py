from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from llp_core import simulation
from llp_core.simulation import TRUE_CLASS, WELL, Simulation, feature_columns, simulate_plate


def test_the_proportions_are_those_of_the_cells():
    cells, proportions = simulate_plate(classes=["a", "b", "c"])
    counted = pd.crosstab(cells[WELL], cells[TRUE_CLASS], normalize="index")
    assert counted.to_numpy() == pytest.approx(proportions.set_index(WELL).to_numpy())
    assert not cells.duplicated(["ImageNumber", "ObjectNumber"]).any()


def test_separation_is_the_distance_between_classes():
    cells, _ = simulate_plate(cells_per_well=1000, n_features=12, separation=2, well_effect=0)
    logs = np.log(cells[feature_columns(cells)]).groupby(cells[TRUE_CLASS])
    gap, within = logs.mean().diff().iloc[1], logs.get_group("negative").cov()
    assert np.sqrt(gap @ np.linalg.solve(within, gap)) == pytest.approx(2, abs=0.06)


def test_the_largest_plate_has_distinct_wells_and_features():
    assert Simulation(n_wells=1536).proportions()[WELL].iloc[[0, 48, -1]].tolist() == ["A01", "B01", "AF48"]
    cells, _ = simulate_plate(n_wells=1, cells_per_well=2, n_features=1500)
    assert len(set(feature_columns(cells))) == 1500


def test_a_plate_written_in_pieces_is_the_same_plate(tmp_path, monkeypatch):
    whole = simulate_plate(n_wells=5, seed=3).cells
    monkeypatch.setattr(simulation, "VALUES_PER_PIECE", 6000)
    Simulation(n_wells=5, seed=3).write_csv(tmp_path / "plate.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "plate.csv"), whole, check_dtype=False)
    assert not simulate_plate(n_wells=5, seed=4).cells.equals(whole)


def test_the_stored_samples_are_what_the_simulator_writes(tmp_path):
    simulation.write_samples(tmp_path)
    for name in ("two_class_wells.csv", "two_class_wells_proportions.csv"):
        stored = pd.read_csv(Path(__file__).parents[1] / "sample_data" / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), stored, rtol=2e-3)
