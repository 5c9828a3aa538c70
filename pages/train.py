import streamlit as st

from llp_app.ui import session
from llp_app.ui.job_progress import show_job
from llp_app.ui.model_choice import choose_models
from llp_app.ui.past_runs import show_past_runs
from llp_app.ui.runs import start_run
from llp_app.ui.text import duration, plain, show_error
from llp_core.errors import InputError

st.title("Train")
dataset_id = session.require_dataset_id()
settings = session.settings()
runs = session.workspace().jobs("train", dataset_id)
followed = next((job for job in runs if job.id == session.bookmark().run_id), None)
under_way = followed is not None and followed.status().active

if followed and (
    under_way or not followed.result.exists() or st.session_state.get("watched_run") == followed.id
):
    st.session_state["watched_run"] = followed.id
    with st.container(border=True):
        st.subheader(plain(followed.description.title))
        if show_job(followed):
            st.success("Training has finished.", icon=":material/check:")
            session.next_step("pages/results.py", "See the results")
        elif not under_way:
            followed = None
else:
    followed = None

if settings.proportions is None and not settings.train_on_labels:
    st.info("Say first what you know of the classes.", icon=":material/info:")
    session.next_step("pages/proportions.py", "Set the proportions")
else:
    try:
        study = session.study()
    except InputError as error:
        show_error(error)
        session.next_step("pages/proportions.py", "Change the proportions")
    else:
        with st.expander("Train again", expanded=False) if followed else st.container():
            n_cells, n_features = study.features.shape
            st.markdown(
                f"{n_cells:,} cells, {n_features:,} features. Classes: {plain(', '.join(study.classes))}."
            )
            settings, seconds = choose_models(settings, study)
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(
                    "Train", type="primary", icon=":material/play_arrow:", disabled=not settings.models
                ):
                    start_run(settings)
                    st.rerun()
                st.caption(f"About {duration(seconds)}." if settings.models else "Choose at least one model.")

show_past_runs()
