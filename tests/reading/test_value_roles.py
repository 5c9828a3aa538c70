import numpy as np
import pandas as pd
import pytest

ROW = np.arange(240)
WELLS = np.array(["A01", "A02", "B01", "B02"])[ROW // 60]
RANDOM = np.random.default_rng(0)
AREA, COIN = RANDOM.random(240), RANDOM.integers(0, 2, 240)


def plate(**columns):
    return pd.DataFrame({"well": WELLS, "area": AREA, **columns})


@pytest.mark.parametrize("order", ["as written", "by area", "some rows only"])
@pytest.mark.parametrize("counter", [ROW + 1, 202_400_000 - ROW, ROW % 60], ids=["up", "down", "in a well"])
def test_a_counter_of_any_name_is_an_identifier(cells_of, counter, order):
    table = plate(serial=counter)
    table = {"as written": table, "by area": table.sort_values("area"), "some rows only": table[COIN == 1]}[
        order
    ]
    assert cells_of(table.to_csv(index=False)).set_aside["serial"] == "identifier"


def test_a_counter_that_restarts_in_images_that_are_not_named(cells_of):
    cells = cells_of(plate(n=ROW % 20, label=ROW % 15 + 1).to_csv(index=False))
    assert cells.set_aside == {"well": "bag", "n": "identifier", "label": "identifier"}


@pytest.mark.parametrize("largest", [5, 100, 300, 1000, 3000, 100_000])
def test_a_measurement_that_the_file_is_sorted_by_stays(cells_of, largest):
    sizes = np.sort(np.random.default_rng(largest).integers(0, largest, 240))
    assert cells_of(plate(size=sizes).to_csv(index=False)).features == ["area", "size"]


@pytest.mark.parametrize("name", ["mitotic", "High intensity", "Children_PH3PosNuclei_Count"])
def test_zeros_and_ones_are_a_gate_until_the_user_takes_them_back(cells_of, name):
    text = plate(**{name: np.where(ROW == 9, np.nan, COIN)}).to_csv(index=False, na_rep="NA")
    assert cells_of(text).set_aside[name] == "label"
    assert cells_of(text, include=[name]).features == ["area", name]


def test_counts_and_other_measurements_of_two_values_stay(cells_of):
    counts = ["Children_Spots_Count", "AreaShape_EulerNumber", "euler_number", "Num spots", "n_foci"]
    table = plate(**dict.fromkeys(counts, COIN), saturation=COIN * 255)
    assert cells_of(table.to_csv(index=False)).features == ["area", *counts, "saturation"]


def test_rare_genes_are_no_gates(cells_of):
    genes = {f"gene{n}": np.roll(ROW < 5, n).astype(int) for n in range(100)}
    assert len(cells_of(plate(**genes).to_csv(index=False)).features) == 101


def test_a_column_named_after_the_image_is_judged_by_its_values(cells_of):
    cells = cells_of(plate(image_intensity_mean=AREA + 1, Image_Focus=AREA[ROW // 10]).to_csv(index=False))
    assert cells.features == ["area", "image_intensity_mean"]
    assert cells.set_aside["Image_Focus"] == "describes the image"


def test_imagej_labels_name_the_image_before_the_region(cells_of):
    labels = [f"dish {row // 120}:{row:04d}-0017" for row in ROW]
    cells = cells_of(pd.DataFrame({"Label": labels, "Area": AREA}).to_csv())
    assert (cells.bag_names, cells.bag_sizes.tolist()) == (["dish 0", "dish 1"], [120, 120])
