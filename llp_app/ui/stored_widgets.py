"""Widgets that show a stored setting, so that a refresh or another tab never finds them out of date."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from llp_app.ui.text import show_error
from llp_core.errors import InputError

_REFUSAL = "refused_change"


def showing(key: str, stored: object, save: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments for a widget that shows `stored` and passes a new value to `save`."""
    st.session_state[key] = stored
    return {"key": key, "on_change": attempt, "args": (lambda: save(st.session_state[key]),)}


def on_click(change: Callable[[], object]) -> dict[str, Any]:
    """The arguments for a button that makes a change which may be refused."""
    return {"on_click": attempt, "args": (change,)}


def attempt(change: Callable[[], object]) -> None:
    """A callback runs before the page, so its refusal is kept for `show_refusal`."""
    try:
        change()
    except InputError as error:
        st.session_state[_REFUSAL] = str(error)


def show_refusal() -> None:
    if message := st.session_state.pop(_REFUSAL, None):
        show_error(message)
