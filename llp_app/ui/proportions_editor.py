"""Typing shares into a table with a row a bag, or into the wells of a plate."""

import uuid
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from llp_app.ui import proportions_store, session
from llp_app.ui.stored_widgets import attempt, showing
from llp_app.ui.text import plain
from llp_core.errors import InputError
from llp_core.reading.limits import MAX_CLASSES
from llp_core.reading.proportions import MatchedShares, Proportions
from llp_core.reading.roles import unused_name
from llp_core.reading.selection import Cells
from llp_core.reading.share_tables import interpret
from llp_core.reading.sheets import Sheet
from llp_core.reading.wells import ROW_NAMES, Well, plate_shape

UNIT_TITLES = {"percent": "Percent", "fraction": "Fractions"}
_LAST_OF_96 = Well(7, 11)


@dataclass
class Draft:
    """What is typed, a row a bag and a column a class. It is stored whenever it makes sense as a whole.

    An editor keeps its edits apart from the table that it started from, so `start` must stay as it is for as
    long as the editor is on the page.
    """

    text: np.ndarray
    stored: tuple[object, ...]
    problem: str = ""
    view: tuple[object, ...] = ()
    key: str = ""
    start: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Editor:
    cells: Cells
    proportions: Proportions
    matched: MatchedShares

    @property
    def unit(self) -> str:
        return "fraction" if self.proportions.unit == "fraction" else "percent"

    def name_classes(self) -> None:
        classes, state = self.matched.classes, (self.cells, self.proportions, self.matched)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for place, name in enumerate(classes):
                rename = partial(proportions_store.rename_class, self.proportions, place)
                st.text_input(f"Class {place + 1}", width=130, **showing(f"class_{place}", name, rename))
            if len(classes) < MAX_CLASSES:
                add = partial(proportions_store.add_class, *state)
                st.button(
                    "Add a class", type="tertiary", icon=":material/add:", on_click=attempt, args=(add,)
                )
            if len(classes) > 2:
                remove = partial(proportions_store.remove_last_class, *state)
                st.button(
                    "Remove the last",
                    type="tertiary",
                    icon=":material/remove:",
                    on_click=attempt,
                    args=(remove,),
                )

    def edit_table(self, shown: int) -> str:
        """Gives what is wrong with the typed shares, if anything."""
        draft, classes = self._draft(), self.matched.classes
        places = [shown] if len(classes) == 2 else list(range(len(classes)))
        sign = " (%)" if self.unit == "percent" else ""
        table = pd.DataFrame({"bag": self.cells.bag_names} | {str(at): draft.text[:, at] for at in places})
        titles = {str(at): st.column_config.TextColumn(classes[at] + sign) for at in places}
        titles["bag"] = st.column_config.TextColumn(self.cells.bag_word.title(), disabled=True, pinned=True)
        edited = self._show(draft, ("table", *places), table, column_config=titles, hide_index=True)
        text = draft.text.copy()
        text[:, places] = edited[:, 1:]
        return self._take(draft, text, shown)

    def edit_plate(self, shown: int, bags: list[int]) -> str:
        draft, wells = self._draft(), [self.cells.bag_wells[bag] or _LAST_OF_96 for bag in bags]
        n_rows, n_columns = plate_shape([*wells, _LAST_OF_96])
        grid, places = np.full((n_rows, n_columns), "", object), tuple(np.array(wells).T)
        grid[places] = draft.text[bags, shown]
        table = pd.DataFrame(grid, ROW_NAMES[:n_rows], [str(number + 1) for number in range(n_columns)])
        narrow = {name: st.column_config.TextColumn(width=44) for name in [*table, "_index"]}
        edited = self._show(
            draft,
            ("plate", shown, bags[0]),
            table,
            column_config=narrow,
            disabled=["_index"],
            height="content",
        )
        text = draft.text.copy()
        text[bags, shown] = edited[places]
        return self._take(draft, text, shown)

    def choose_unit(self) -> None:
        def relabel(unit: str) -> None:
            proportions_store.store(
                self.proportions.model_copy(update={"unit": unit, "source": proportions_store.TYPED})
            )

        st.segmented_control(
            "Type in",
            list(UNIT_TITLES),
            format_func=UNIT_TITLES.__getitem__,
            required=True,
            **showing("typed_unit", self.unit, relabel),
        )

    def explain(self, shown: int) -> None:
        classes = self.matched.classes
        rest = (
            f"The rest is {plain(classes[1 - shown])}."
            if len(classes) == 2
            else "One blank class is the rest."
        )
        example = "20-40" if self.unit == "percent" else "0.2-0.4"
        st.caption(
            f"Type, or paste from a spreadsheet. {rest} Leave a {self.cells.bag_word} blank if you do not know: "
            f"its cells are still labelled. A range such as {example} works too."
        )

    def _draft(self) -> Draft:
        draft = st.session_state.get("draft")
        if draft is None or draft.stored != self._stored():
            text = self._as_text(self.matched.shares, self.matched.tolerance)
            draft = st.session_state["draft"] = Draft(text, self._stored())
        return draft

    def _stored(self) -> tuple[object, ...]:
        return session.dataset_id(), self.cells.bag_columns, session.settings().proportions

    def _show(
        self, draft: Draft, view: tuple[object, ...], table: pd.DataFrame, **options: Any
    ) -> np.ndarray:
        if draft.view != view or draft.key not in st.session_state:
            draft.view, draft.key, draft.start = view, f"editor_{uuid.uuid4().hex}", table
        return st.data_editor(draft.start, key=draft.key, **options).fillna("").to_numpy(object)

    def _take(self, draft: Draft, text: np.ndarray, shown: int) -> str:
        if (text == draft.text).all():
            return draft.problem
        draft.text, draft.problem = text, ""
        try:
            self._store(draft, shown)
        except InputError as error:
            draft.problem = str(error)
        else:
            draft.stored = self._stored()
        return draft.problem

    def _store(self, draft: Draft, shown: int) -> None:
        cells, classes = self.cells, self.matched.classes
        places = [shown] if len(classes) == 2 else list(range(len(classes)))
        typed = {classes[at]: [value.strip() for value in draft.text[:, at]] for at in places}
        key = unused_name(cells.bag_word, typed)
        sheet = Sheet(proportions_store.TYPED, {key: cells.bag_names} | typed)
        table = interpret(sheet, [key], cells.bag_names, self.unit, list(typed), None)
        shares = table.shares[:, ::-1] if places == [1] else table.shares
        if len(classes) == 2:
            draft.text[:, 1 - shown] = self._as_text(shares, table.tolerance)[:, 1 - shown]
        proportions_store.store_shares(cells, self.proportions, classes, shares, table.tolerance)

    def _as_text(self, shares: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
        whole = 100 if self.unit == "percent" else 1
        rows = zip((shares.round(4) * whole).tolist(), (tolerance * whole).tolist(), strict=True)
        return np.array([[_written(share, margin) for share in row] for row, margin in rows], object)


def _written(share: float, margin: float) -> str:
    if np.isnan(share):
        return ""
    return f"{share:g}" if np.isnan(margin) else f"{share:g} ± {margin:g}"
