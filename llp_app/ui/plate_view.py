"""The plate as a heat map; a click on a well shows its cells where they lie."""

import numpy as np
import pandas as pd
import streamlit as st

from llp_app.figures.cells import well_picture
from llp_app.figures.shares import telling_classes
from llp_app.plate_values import MEASURES, measure_figure, plate_names
from llp_app.run_view import categories
from llp_app.ui.charts import show_chart
from llp_app.ui.text import plain
from llp_app.wording import counted
from llp_core.labelling import Labelling, by_well
from llp_core.plate import Plate


def choose_class(classes: list[str], key: str) -> int:
    return classes.index(st.selectbox("Class", classes, telling_classes(classes)[0], key=f"{key}_{classes}"))


def show_plate(plate: Plate, labelling: Labelling, labels: np.ndarray, key: str) -> None:
    with st.container(horizontal=True):
        if plate.wells:
            groupings = ["well", " and ".join(plate.layout.bag_columns)][: 1 + len(plate.bag_table)]
            if st.selectbox("For each", range(len(groupings)), format_func=groupings.__getitem__) == 0:
                (plate, labelling), key = by_well(plate, labelling), f"wells_{key}"
        has_given = not np.isnan(labelling.given).all()
        offered = [name for name in MEASURES if has_given or "given" not in name.lower()]
        measure = st.selectbox("Show", offered, key=f"measure_{key}")
        class_index = choose_class(labelling.classes, f"class_{key}")
        names = plate_names(plate)
        plate_name = st.selectbox("Plate", names, key=f"plate_{key}") if len(names) > 1 else names[0]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure, bags = measure_figure(plate, labelling, measure, class_index, plate_name)
        event = show_chart(
            figure, "plate", key=f"heat_{key}_{plate_name}", on_select="rerun", selection_mode="points"
        )
    clicked = [
        int(bags[np.ravel(point["customdata"])[0]])
        for point in event.selection.points
        if "customdata" in point
    ]
    with right:
        if clicked:
            _show_bag(plate, labelling, labels, clicked[0])
        else:
            st.info(f"Click any {plate.layout.bag_word} to see its cells.", icon=":material/ads_click:")


def _show_bag(plate: Plate, labelling: Labelling, labels: np.ndarray, bag: int) -> None:
    rows, marks = np.flatnonzero(plate.bags == bag), plate.layout.landmarks
    st.markdown(f"**{plain(plate.bag_table.index[bag])}**: {len(rows):,} cells")
    st.caption(plain(counted(labels[rows], labelling.classes)))
    if marks.x is None or marks.y is None:
        st.caption("The cell table has no positions, so the cells cannot be drawn where they lie.")
        return
    # Positions are within an image, so the images of a well would lie on top of each other.
    site_column = marks.site or marks.image_number or marks.image
    if site_column and site_column in plate.annotations.names:
        sites = plate.annotations.column(site_column, rows).to_numpy(zero_copy_only=False)
        if len(offered := pd.unique(sites)) > 1:
            rows = rows[sites == st.selectbox("Image", offered, key=f"site_{bag}")]
    points = np.column_stack([plate.numbers(axis, rows) for axis in (marks.x, marks.y)])
    colours = categories(labels[rows], labelling.classes, blank="unassigned")
    show_chart(well_picture(points, colours, ["x", "y"]), "cells_in_well")
