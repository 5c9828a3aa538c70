import numpy as np
import pandas as pd
import pytest

from llp_core.evaluation.treatments import shares_by_group, z_prime


def test_wells_are_the_replicates():
    groups = pd.DataFrame({"drug": ["a", "a", "a", "a", "b", None], "dose": [1, 1, 1, 1, 2, 2]})
    table = shares_by_group(np.array([0.4, 0.5, 0.6, np.nan, 0.9, 0.2]), groups)
    margin = 4.3027 * 0.1 / np.sqrt(3)
    assert table.iloc[0, 2:].tolist() == pytest.approx([0.5, 0.5 - margin, 0.5 + margin, 3], abs=1e-4)
    assert table["n_wells"].tolist() == [3, 1, 1]
    assert table.loc[1:, ["low", "high"]].isna().all(axis=None)


def test_z_prime():
    assert z_prime([0.8, 0.9, 1.0, np.nan], [0.0, 0.05, 0.1]) == pytest.approx(1 - 3 * 0.15 / 0.85)
    assert z_prime([0.9], [0.1, 0.2]) is None
    assert z_prime([0.1, 0.2], [0.2, 0.1]) is None
