import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import click, download, go_to, press, press_train, see_results, upload
from tests.plates import small_plate, write_plate
from tests.workspaces import JOB_ENDS


def test_from_upload_to_downloaded_labels(page, gate, tmp_path):
    cells, shares = small_plate()
    cells_file, shares_file = write_plate(tmp_path, cells.drop(columns="true_class"), shares)
    upload(page, "Cell table", cells_file)
    click(page, "Next: proportions")
    press(page.get_by_text("File", exact=True))
    upload(page, "Proportions file", shares_file)
    click(page, "Next: train")
    press(page.get_by_text("Neural network", exact=True))
    with gate(JOB_ENDS):
        press_train(page)
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        page.reload()
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
    see_results(page)
    expect(page.get_by_text("Supported.")).to_be_visible()

    labelled = pd.read_csv(download(page, "cells.csv"))
    keys = ["ImageNumber", "ObjectNumber", "Metadata_Well"]
    assert labelled[keys].equals(cells[keys])
    right = labelled["predicted_class"] == cells["true_class"]
    assert right.mean() > 0.95
    assert right[cells["Metadata_Well"] == "A12"].mean() > 0.85
    assert pd.read_csv(download(page, "bags.csv"))["cells"].tolist() == [30] * 12

    go_to(page, "Compare")
    expect(page.get_by_text("Where they disagree")).to_be_visible()
    expect(page.get_by_test_id("stAlertContentSuccess")).to_contain_text("Use ")
