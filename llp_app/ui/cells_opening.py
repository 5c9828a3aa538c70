"""The ways to open cells: upload, a path on disk, a sample, or what was opened before."""

from collections.abc import Callable
from functools import partial
from typing import Any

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
_NEW_UPLOAD = "new_upload"


def offer_ways_to_open() -> None:
    files, folder, disk = st.tabs(["Upload files", "Upload a folder", "Open from disk"])
    with files:
        _offer_upload("Cell table: one file, several, or a zip", "cell_files", accept_multiple_files=True)
    with folder:
        # The endings keep a folder's images from being uploaded with its tables.
        endings = sorted({*TABLE_ENDINGS, *UNPACKERS, ".zip"})
        _offer_upload(
            "A folder, with its subfolders", "cell_folder", accept_multiple_files="directory", type=endings
        )
    with disk:
        _offer_path()
    _offer_earlier()
    st.markdown("**Or try a sample**")
    for column, (name, sample) in zip(st.columns(len(SAMPLES), border=True), SAMPLES.items(), strict=True):
        if column.button(sample.title, icon=":material/science:", width="stretch"):
            _open(partial(_store_sample, name))
        column.caption(sample.description)


def _store_sample(name: str, on_progress: OnProgress) -> str:
    return open_sample(session.workspace(), name)


def _offer_upload(label: str, key: str, **options: Any) -> None:
    mark = partial(st.session_state.__setitem__, _NEW_UPLOAD, key)
    uploads = st.file_uploader(label, key=key, on_change=mark, **options)
    st.caption(FORMATS)
    if uploads and st.session_state.get(_NEW_UPLOAD) == key:
        del st.session_state[_NEW_UPLOAD]
        _open(partial(session.workspace().import_uploads, [(file.name, file.getvalue()) for file in uploads]))


def _offer_path() -> None:
    if session.is_shared() and data_folder() is None:
        st.caption("This server has no data folder, so files must be uploaded.")
        return
    where = "in the server's data folder" if session.is_shared() else "on this computer"
    with st.form("cell_path", border=False):
        typed = st.text_input(f"Path of a file, folder or zip {where}")
        submitted = st.form_submit_button("Open")
    st.caption("The quickest way for a full plate: nothing is uploaded, and little memory is needed.")
    if submitted and typed.strip():
        _open(
            lambda on_progress: session.workspace().import_paths([session.path_on_disk(typed)], on_progress)
        )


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


def _open(store: Callable[[OnProgress], str]) -> None:
    bar, shown = st.progress(0.0, "Opening"), -1

    def show(progress: Progress) -> None:
        nonlocal shown
        if (percent := int(100 * progress.fraction)) > shown:
            shown = percent
            bar.progress(percent, progress.stage)

    try:
        dataset_id = store(show)
    except InputError as error:
        bar.empty()
        show_error(error)
    else:
        session.open_dataset(dataset_id)
        st.rerun()
