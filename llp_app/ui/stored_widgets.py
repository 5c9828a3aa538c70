"""Widgets that show a stored setting, so that a refresh or another tab never finds them out of date."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from llp_app.failures import EXPECTED, explain
from llp_app.ui.text import plain, show_error


def showing(key: str, stored: object, save: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments for a widget that shows `stored` and passes a new value to `save`."""
    st.session_state[key] = stored
    return {"key": key, "on_change": _attempt, "args": (lambda: save(st.session_state[key]),)}


def on_click(change: Callable[[], object]) -> dict[str, Any]:
    """The arguments for a button that makes a change which may be refused."""
    return {"on_click": _attempt, "args": (change,)}


def take_once(key: str, content: object, take: Callable[[], object]) -> None:
    """Call `take` when the widget `key` has new `content`, such as a file, and then draw the page again.

    If a click cuts it short, the redraw takes it up. A refusal stands for as long as the content does.
    """
    taken, refusal = st.session_state.get(f"{key}_taken", (None, ""))
    is_new = content != taken
    if is_new:
        refusal = ""
        try:
            if content:
                take()
        except EXPECTED as error:
            refusal = explain(error)
        st.session_state[f"{key}_taken"] = content, refusal
    if refusal:
        show_error(refusal)
    elif is_new and content:
        st.rerun()


def _attempt(change: Callable[[], object]) -> None:
    """A refusal floats until it is closed, since its widget may be far down the page."""
    try:
        change()
    except EXPECTED as error:
        st.toast(plain(explain(error)), icon=":material/error:", duration="infinite")
