"""The stored proportions, and the changes that the Proportions page makes to them."""

from typing import Any

import numpy as np

from llp_app.ui import session
from llp_core.errors import InputError
from llp_core.reading.keys import key_of
from llp_core.reading.labels import label_classes
from llp_core.reading.proportions import MatchedShares, Proportions, match_proportions, proportions_of_bags
from llp_core.reading.selection import Cells, select
from llp_core.settings import Settings

TYPED = "The typed table"
_USUAL_CLASSES = ["positive", "negative"]


def stored_or_blank(cells: Cells, settings: Settings) -> Proportions:
    if settings.proportions:
        return settings.proportions
    classes = label_classes(cells) if cells.label_column else []
    classes = classes if len(classes) > 1 else _USUAL_CLASSES
    return proportions_of_bags(
        cells, classes, np.full((len(cells.bag_names), len(classes)), np.nan), source=TYPED, unit="percent"
    )


def store(proportions: Proportions | None) -> None:
    """A table's own keys group the cells, unless the user chose a grouping that it fits."""

    def checked(current: Settings) -> dict[str, Any]:
        if proportions is None:
            return {"proportions": None}
        selection = current.selection
        try:
            match_proportions(proportions, select(session.dataset(), selection, proportions))
        except InputError:
            selection = selection.model_copy(update={"bag_columns": None})
            match_proportions(proportions, select(session.dataset(), selection, proportions))
        return {"proportions": proportions, "selection": selection}

    session.edit_settings(checked)


def store_shares(
    cells: Cells, before: Proportions, classes: list[str], shares: np.ndarray, tolerance: np.ndarray
) -> None:
    """Edited shares, a row for each of the cells' bags."""
    tolerances = [None if np.isnan(margin) else margin for margin in tolerance.tolist()]
    unit = "fraction" if before.unit == "fraction" else "percent"
    kept = {"source_columns": before.source_columns, "tolerances": tolerances}
    store(proportions_of_bags(cells, classes, shares, source=TYPED, unit=unit, **kept))


def rename_class(proportions: Proportions, place: int, typed: str) -> None:
    """The cells that were labelled on the Correct page follow their class."""
    old, name = proportions.classes[place], " ".join(typed.split())
    others = [key_of(other) for at, other in enumerate(proportions.classes) if at != place]
    if not name or key_of(name) in others:
        raise InputError("Each class needs a name of its own. Type another.")
    classes = [name if at == place else other for at, other in enumerate(proportions.classes)]
    session.edit_settings(
        lambda current: {
            "proportions": proportions.model_copy(update={"classes": classes}),
            "corrections": [
                fix.model_copy(update={"class_name": name}) if fix.class_name == old else fix
                for fix in current.corrections
            ],
        }
    )


def add_class(cells: Cells, proportions: Proportions, matched: MatchedShares) -> None:
    taken = set(map(key_of, matched.classes))
    name = next(
        name
        for number in range(len(taken) + 1, 2 * len(taken) + 2)
        if (name := f"class {number}") not in taken
    )
    shares = np.column_stack([matched.shares, 0 * matched.shares[:, 0]])
    store_shares(cells, proportions, [*matched.classes, name], shares, matched.tolerance)


def remove_last_class(cells: Cells, proportions: Proportions, matched: MatchedShares) -> None:
    if (matched.shares[:, -1] > 0).any():
        raise InputError(
            f"Some cells are '{matched.classes[-1]}'. Set its share to 0 everywhere, then remove it."
        )
    store_shares(cells, proportions, matched.classes[:-1], matched.shares[:, :-1], matched.tolerance)


def set_controls(
    cells: Cells, proportions: Proportions, matched: MatchedShares, bags: list[int], pure: int
) -> None:
    shares, tolerance = matched.shares.copy(), matched.tolerance.copy()
    shares[bags], tolerance[bags] = np.eye(len(matched.classes))[pure], np.nan
    store_shares(cells, proportions, matched.classes, shares, tolerance)
