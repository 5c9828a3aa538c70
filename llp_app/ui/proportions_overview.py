"""What the stored proportions amount to: a picture, what is unmatched, and how much they can teach."""

import numpy as np
import streamlit as st

from llp_app.figures.plate import bag_bars, plate_map_figure
from llp_app.ui.charts import show_chart
from llp_app.ui.text import plain, show_note, show_warning
from llp_core.errors import InputError, some_of
from llp_core.evaluation.design import check_design, describe_design
from llp_core.reading.proportions import MatchedShares, Proportions
from llp_core.reading.selection import Cells

_MOST_BARS = 100
_UNIT_WORDS = {"fraction": "fractions", "percent": "percent", "count": "counts", "class": "class names"}
_LEVELS = {
    "strong": (st.success, ":material/check_circle:"),
    "fair": (st.info, ":material/info:"),
    "weak": (st.warning, ":material/warning:"),
}


def choose_class(classes: list[str]) -> int:
    names = dict(enumerate(classes))
    usual = 1 if classes[0].casefold() in ("negative", "neg", "0") else 0
    return st.selectbox(
        "Class shown", names, usual, format_func=names.__getitem__, key=f"shown_{classes}", width=200
    )


def choose_plate(cells: Cells) -> list[int]:
    """The bags that fit on one picture of a plate; none if the bags are not wells."""
    on_plates = [bag for bag, well in enumerate(cells.bag_wells) if well]
    plates = list(dict.fromkeys(cells.bag_plates[bag] for bag in on_plates))
    if len(plates) > 1:
        title = " and ".join(name for name in cells.bag_columns if name != cells.dataset.landmarks.well)
        plates = [st.selectbox(plain(title), plates, width=200)]
    return [bag for bag in on_plates if cells.bag_plates[bag] == plates[0]]


def show_picture(cells: Cells, matched: MatchedShares, shown: int, bags: list[int]) -> None:
    title, shares = f"Share of {matched.classes[shown]}", matched.shares[:, shown]
    if wells := [well for bag in bags if (well := cells.bag_wells[bag])]:
        figure = plate_map_figure(wells, shares[bags], title, names=[cells.bag_names[bag] for bag in bags])
    else:
        figure = bag_bars(cells.bag_names[:_MOST_BARS], shares[:_MOST_BARS], title, ".0%")
    show_chart(figure, "given_shares")


def show_matching(cells: Cells, proportions: Proportions, matched: MatchedShares) -> None:
    word, n_bags, blank = cells.bag_word, len(cells.bag_names), matched.bags_without_shares
    unit = f", read as {_UNIT_WORDS[proportions.unit]}" if proportions.unit in _UNIT_WORDS else ""
    st.markdown(
        f"**{n_bags - len(blank):,} of {n_bags:,} {word}s have shares** of {plain(some_of(matched.classes, 8))}. "
        f"{plain(proportions.source)}{unit}."
    )
    if blank and len(blank) < n_bags:
        st.caption(f"Without shares, so labelled but not trained on: {plain(some_of(blank, 60))}.")
    if matched.rows_without_cells:
        show_warning(f"Rows that match no cells: {some_of(matched.rows_without_cells, 60)}.")
    for note in matched.notes:
        show_warning(note)
    for note in proportions.notes:
        show_note(note)


def show_design(cells: Cells, matched: MatchedShares) -> bool:
    """Says how informative the shares are, and gives whether a model can be trained on them."""
    sizes = np.bincount(cells.bags[~cells.excluded] + 1, minlength=len(cells.bag_names) + 1)[1:]
    report = describe_design(matched.shares, sizes, matched.classes)
    show, icon = _LEVELS[report.level]
    show("\n".join([plain(report.headline), *(f"- {plain(advice)}" for advice in report.advice)]), icon=icon)
    try:
        check_design(matched.shares, sizes, matched.classes)
    except InputError:
        return False
    return True
