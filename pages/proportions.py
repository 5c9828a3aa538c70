from functools import partial

import streamlit as st

from llp_app.ui import proportions_options as options
from llp_app.ui import proportions_overview as overview
from llp_app.ui import proportions_sources as sources
from llp_app.ui import session
from llp_app.ui.proportions_editor import Editor
from llp_app.ui.proportions_store import store, stored_or_blank
from llp_app.ui.stored_widgets import show_refusal
from llp_app.ui.text import show_error
from llp_core.errors import InputError
from llp_core.reading.proportions import match_proportions

TABLE, PLATE, FILE, COLUMN, LABELS = (
    "Type a table",
    "Fill in the plate",
    "File",
    "From a column",
    "From labels",
)

st.title("Proportions")
cells, settings = session.cells(), session.settings()
word = cells.bag_word
if not cells.bag_names and settings.train_on_labels and settings.proportions is None:
    session.send_to(
        "pages/train.py", "Next: train", "You train on labelled cells, so no proportions are needed."
    )
if not cells.bag_names:
    st.info("These cells are not grouped into wells or clusters yet.", icon=":material/info:")
    if settings.proportions:
        st.button("Remove the proportions", on_click=partial(store, None))
    session.next_step("pages/cells.py", "Choose how they are grouped")
    st.stop()

proportions = stored_or_blank(cells, settings)
try:
    matched = match_proportions(proportions, cells)
except InputError as error:
    show_error(error)
    st.button("Start again with these groups", on_click=partial(store, None))
    session.next_step("pages/cells.py", "Change how the cells are grouped")
    st.stop()

st.markdown(f"What share of the cells in each {word} is in each class?")
ways = [TABLE, *([PLATE] if any(cells.bag_wells) else []), FILE, COLUMN, LABELS]
way = st.segmented_control(
    "Give the shares", ways, default=TABLE, required=True, label_visibility="collapsed"
)
with st.container():
    show_refusal()

entry, picture = st.columns([3, 2] if way == PLATE else 2, gap="large")
with picture, st.container(horizontal=True):
    shown, bags_on_plate = overview.choose_class(matched.classes), overview.choose_plate(cells)
problem = ""
with entry:
    if way in (TABLE, PLATE):
        editor = Editor(cells, proportions, matched)
        editor.name_classes()
        problem = editor.edit_table(shown) if way == TABLE else editor.edit_plate(shown, bags_on_plate)
        editor.explain(shown)
        editor.choose_unit()
    elif way == FILE:
        problem = sources.offer_file(cells, matched.classes)
    elif way == COLUMN:
        problem = sources.offer_columns(cells)
    else:
        sources.offer_labels(cells)

# What was just typed is stored by now.
settings = session.settings()
proportions = stored_or_blank(cells, settings)
matched = match_proportions(proportions, cells)
has_shares = len(matched.bags_without_shares) < len(cells.bag_names)
with picture:
    overview.show_picture(cells, matched, shown, bags_on_plate)

with st.container():
    ready = settings.train_on_labels
    if problem:
        show_error(problem)
    elif has_shares:
        overview.show_matching(cells, proportions, matched)
        ready |= overview.show_design(cells, matched)
    with st.container(horizontal=True, vertical_alignment="center"):
        if ready and not problem:
            session.next_step("pages/train.py", "Next: train")
        if settings.proportions:
            st.button("Clear all shares", type="tertiary", on_click=partial(store, None))

with st.expander(f"Control {word}s", icon=":material/adjust:", key="controls_part"):
    options.offer_controls(cells, proportions, matched)
    options.offer_normalising(cells, settings)
with st.expander("How exact the shares are", icon=":material/straighten:", key="exactness_part"):
    options.choose_exactness(settings)
with st.expander("Plate map: treatments and doses", icon=":material/grid_on:", key="plate_map_part"):
    options.offer_plate_map(cells, settings)
