"""Choosing models and their settings."""

from typing import Any

import streamlit as st

from llp_app.model_settings import as_typed, parse_setting
from llp_app.ui import session
from llp_app.ui.text import duration
from llp_core.analysis import configured_models, estimated_seconds
from llp_core.evaluation.study import Study
from llp_core.models.registry import MODELS, make_model
from llp_core.settings import Settings

START_SECONDS = 4
MAX_SEED = 2**31 - 1


def choose_models(settings: Settings, study: Study) -> tuple[Settings, float]:
    """The settings as they now stand, and roughly how long training will take."""
    dataset_id = session.require_dataset_id()
    rows, chosen = {}, []
    for name, entry in MODELS.items():
        tick, rows[name] = st.columns([1, 3], vertical_alignment="center")
        if tick.checkbox(entry.title, name in settings.models, key=f"use_{name}_{dataset_id}"):
            chosen.append(name)
    with st.expander("Expert settings"):
        models = {name: _changed_settings(name, settings.models.get(name, {}), dataset_id) for name in chosen}
        seed = st.number_input(
            "Seed",
            0,
            MAX_SEED,
            settings.seed,
            key=f"seed_{dataset_id}",
            width=200,
            help="The same seed gives the same result.",
        )
    configured = configured_models(
        settings.model_copy(update={"models": {name: {} for name in MODELS} | models})
    )
    if (models, seed) != (settings.models, settings.seed):
        settings = session.update_settings(models=models, seed=seed)
    seconds = {name: estimated_seconds(model, study) for name, model in configured.items()}
    for name, row in rows.items():
        row.caption(f"{MODELS[name].description} ({duration(seconds[name])})")
    return settings, START_SECONDS + sum(seconds[name] for name in models)


def _changed_settings(name: str, stored: dict[str, Any], dataset_id: str) -> dict[str, Any]:
    model, changed = make_model(name), {}
    if not model.SETTINGS:
        return {}
    st.markdown(f"**{MODELS[name].title}**")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key, setting in model.SETTINGS.items():
            default = getattr(model, key)
            current = stored.get(key, default)
            options: dict[str, Any] = {
                "key": f"{name}_{key}_{dataset_id}",
                "help": setting.help,
                "width": 200,
            }
            value: Any
            if setting.choices:
                value = st.selectbox(
                    setting.title, setting.choices, setting.choices.index(current), **options
                )
            elif isinstance(default, bool):
                value = st.checkbox(setting.title, current, **options)
            else:
                value = parse_setting(name, key, st.text_input(setting.title, as_typed(current), **options))
            if as_typed(value) != as_typed(default):
                changed[key] = value
    return changed
