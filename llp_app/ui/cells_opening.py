"""The ways to open cells: upload, a path on disk, a sample, or what was opened before."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from llp_app.hosting import data_folder
from llp_app.samples import SAMPLES, open_sample
from llp_app.ui import session
from llp_app.ui.stored_widgets import showing
from llp_app.ui.text import show_error
from llp_core.errors import InputError
from llp_core.progress import OnProgress, Progress
from llp_core.reading.files import TABLE_ENDINGS
from llp_core.reading.text_files import UNPACKERS

FORMATS = (
    "CSV, text, Excel, Parquet, SQLite or AnnData, as CellProfiler, Harmony, Columbus, IN Carta, QuPath, "
    "ImageJ and others write them."
)

Store = Callable[[OnProgress], str]


def offer_ways_to_open() -> None:
    stored = take_cells("cells")
    _offer_earlier()
    st.markdown("**Or try a sample**")
    for column, (name, sample) in zip(st.columns(len(SAMPLES), border=True), SAMPLES.items(), strict=True):
        if column.button(sample.title, icon=":material/science:", width="stretch"):
            stored = open_sample(session.workspace(), name)
        column.caption(sample.description)
    if stored:
        session.open_dataset(stored)
        st.rerun()


def take_cells(key: str) -> str | None:
    """Widgets for an upload or a path. Gives the dataset's id once, in the run in which it was stored."""
    files, folder, disk = st.tabs(["Upload files", "Upload a folder", "Open from disk"])
    with files:
        from_files = _offer_upload("Cell table: one file, several, or a zip", f"{key}_files", True)
    with folder:
        from_folder = _offer_upload("A folder, with its subfolders", f"{key}_folder", "directory")
    with disk:
        from_disk = _offer_path(f"{key}_path")
    store = from_files or from_folder or from_disk
    return _with_progress(store) if store else None


def _offer_upload(label: str, key: str, several: Literal[True, "directory"]) -> Store | None:
    # The endings keep a folder's images from being uploaded with its tables.
    endings = sorted({*TABLE_ENDINGS, *UNPACKERS, ".zip"}) if several == "directory" else None
    mark = partial(st.session_state.__setitem__, f"{key}_changed", True)
    uploads = st.file_uploader(label, endings, accept_multiple_files=several, key=key, on_change=mark)
    st.caption(FORMATS)
    if st.session_state.pop(f"{key}_changed", False) and uploads:
        return partial(session.workspace().import_uploads, [(file.name, file.getvalue()) for file in uploads])
    return None


def _offer_path(key: str) -> Store | None:
    if session.is_shared() and data_folder() is None:
        st.caption("This server has no data folder, so files must be uploaded.")
        return None
    where = "in the server's data folder" if session.is_shared() else "on this computer"
    with st.form(key, border=False):
        typed = st.text_input(f"Path of a file, folder or zip {where}")
        submitted = st.form_submit_button("Open")
    st.caption("The quickest way for a full plate: nothing is uploaded, and little memory is needed.")
    if submitted and typed.strip():
        return lambda on_progress: session.workspace().import_paths(
            [session.path_on_disk(typed)], on_progress
        )
    return None


def _offer_earlier() -> None:
    earlier = [other for other in session.workspace().dataset_ids() if other != session.dataset_id()]
    if earlier:
        datasets = {other: session.dataset(other) for other in earlier}
        titles = {
            other: f"{number}. {dataset.name} ({dataset.n_cells:,} cells)"
            for number, (other, dataset) in enumerate(datasets.items(), 1)
        }
        st.selectbox(
            "Or go back to cells that you opened before",
            earlier,
            index=None,
            format_func=titles.__getitem__,
            **showing("earlier_cells", None, session.open_dataset),
        )


def _with_progress(store: Store) -> str | None:
    bar, shown = st.progress(0.0, "Opening"), -1

    def show(progress: Progress) -> None:
        nonlocal shown
        if (percent := int(100 * progress.fraction)) > shown:
            shown = percent
            bar.progress(percent, progress.stage)

    try:
        return store(show)
    except InputError as error:
        show_error(error)
        return None
    finally:
        bar.empty()
