"""Proportions that exist already: in a file, in pasted text, or in the cells' columns or labels."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from llp_app.spreadsheet import csv_bytes
from llp_app.ui import session
from llp_app.ui.downloads import download
from llp_app.ui.proportions_store import store
from llp_app.ui.stored_widgets import attempt, on_click, showing
from llp_app.ui.text import plain
from llp_app.workspace import save_uploads
from llp_core.errors import InputError
from llp_core.reading.proportions import proportions_from_labels, proportions_from_sheet, sheet_of_columns
from llp_core.reading.selection import SAME_IN_BAG, Cells
from llp_core.reading.sheets import Sheet, read_sheet, sheet_from_text

UNIT_TITLES = {"fraction": "Fractions", "percent": "Percent", "count": "Counts", "class": "Class names"}
Content = TypeVar("Content")


@dataclass(frozen=True)
class Reading:
    """A sheet, and how the user wants it read. What they have not said is found out."""

    sheet: Sheet
    unit: str | None = None
    columns: tuple[str, ...] = ()
    total: str | None = None
    problem: str = ""


def read_upload(upload: Any, read: Callable[[Path], Content]) -> Content:
    with tempfile.TemporaryDirectory() as folder:
        return read(save_uploads([(upload.name, upload.getvalue())], Path(folder))[0])


def _slot(source: str) -> str:
    return f"reading_{source}_{session.dataset_id()}"


def _apply(source: str, reading: Reading, **changes: Any) -> None:
    reading = replace(reading, problem="", **changes)
    try:
        store(
            proportions_from_sheet(
                reading.sheet, unit=reading.unit, columns=reading.columns, total=reading.total
            )
        )
    except InputError as error:
        reading = replace(reading, problem=str(error))
    st.session_state[_slot(source)] = reading


def _unit_read(reading: Reading) -> str | None:
    stored = session.settings().proportions
    is_stored = stored and stored.source == reading.sheet.name and not reading.problem
    return stored.unit if stored and is_stored else reading.unit


def _choose_unit(source: str, reading: Reading) -> None:
    def change(unit: str | None) -> None:
        _apply(source, reading, unit=unit, total=reading.total if unit == "count" else None)

    st.segmented_control(
        "Values are read as",
        list(UNIT_TITLES),
        format_func=UNIT_TITLES.__getitem__,
        **showing(f"{source}_unit", _unit_read(reading), change),
    )


def offer_file(cells: Cells, classes: list[str]) -> str:
    """Gives what is wrong with the file, if anything."""

    def take(read: Callable[[Any], Sheet], key: str) -> None:
        st.session_state.pop(_slot("file"), None)
        if given := st.session_state[key]:
            _apply("file", Reading(read(given)))

    def taking(read: Callable[[Any], Sheet], name: str) -> dict[str, Any]:
        key = f"{name}_{session.dataset_id()}"
        return {"key": key, "on_change": attempt, "args": (partial(take, read, key),)}

    st.file_uploader(
        "Proportions file",
        help="CSV or Excel: a row for each well or cluster and a column for each class, or a grid like "
        "the plate. FlowJo tables, Harmony's well results, and counts of positive and total cells work too.",
        **taking(partial(read_upload, read=read_sheet), "shares_file"),
    )
    st.text_area(
        "Or paste a table or a plate-shaped grid, with its headings",
        height=80,
        **taking(partial(sheet_from_text, name="The pasted table"), "shares_text"),
    )
    template = pd.concat([cells.bag_keys, pd.DataFrame("", cells.bag_keys.index, classes)], axis=1)
    template = template.loc[:, ~template.columns.duplicated()]
    download(
        f"Template with these {cells.bag_word}s",
        partial(csv_bytes, template),
        "proportions.csv",
        type="tertiary",
    )
    reading: Reading | None = st.session_state.get(_slot("file"))
    if reading is None:
        return ""
    stored, names = session.settings().proportions, list(reading.sheet.columns)
    as_read = stored if stored and stored.source == reading.sheet.name and not reading.problem else None
    used = [name for name in as_read.columns if name in names] if as_read else []
    st.multiselect(
        "Columns that are classes",
        names,
        placeholder="Choose one column or more",
        help="With one column, the remaining cells are the class 'other'.",
        **showing(
            "file_columns", list(reading.columns) or used, lambda new: _apply("file", reading, columns=new)
        ),
    )
    _choose_unit("file", reading)
    if _unit_read(reading) in ("count", None):
        total = as_read.total if as_read else reading.total
        st.selectbox(
            "If they are counts: out of",
            names,
            index=None,
            placeholder="The sum of the classes",
            **showing("file_total", total, lambda new: _apply("file", reading, total=new)),
        )
    return reading.problem


def offer_columns(cells: Cells) -> str:
    def take(columns: list[str]) -> None:
        st.session_state.pop(_slot("column"), None)
        if columns:
            sheet = sheet_of_columns(cells, columns)
            _apply("column", Reading(sheet, columns=tuple(columns)))

    reading: Reading | None = st.session_state.get(_slot("column"))
    stored = session.settings().proportions
    chosen = stored.source_columns if stored and stored.source == cells.dataset.name else []
    likely = [name for name, reason in cells.set_aside.items() if reason in (SAME_IN_BAG, "metadata")]
    st.multiselect(
        f"Columns that give each {cells.bag_word}'s shares, or its class",
        [name for name in dict.fromkeys(likely + cells.dataset.columns) if name not in cells.bag_columns],
        help="A column for each class. With one column, the remaining cells are the class 'other'.",
        **showing("share_columns", list(reading.columns) if reading and reading.problem else chosen, take),
    )
    if reading:
        _choose_unit("column", reading)
    return reading.problem if reading else ""


def offer_labels(cells: Cells) -> None:
    st.markdown(
        f"For a trial: count the true labels in each {cells.bag_word}, and see how well a model does that is "
        "given only those shares."
    )
    if cells.label_column is None:
        st.page_link(
            "pages/cells.py", label="Choose the column of true labels first", icon=":material/arrow_back:"
        )
        return
    count = on_click(lambda: store(proportions_from_labels(cells)))
    st.button(f"Count the shares from {plain(cells.label_column)}", **count)
