"""Values laid out as the wells of a plate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from llp_app.figures.style import DIVERGING, FAINT, SEQUENTIAL, all_escaped, escaped, model_colour, styled
from llp_core.reading.wells import Well, plate_shape

HEIGHT = 430


def plate_map_figure(
    wells: Sequence[Well],
    values: Sequence[float] | np.ndarray,
    title: str,
    *,
    number_format: str = ".0%",
    limits: tuple[float, float] | None = (0, 1),
    diverging: bool = False,
    names: Sequence[str] | None = None,
) -> go.Figure:
    """A heat map of one value a well; a well without a value is an empty square.

    Wells are markers, not heat-map cells, so that they can be clicked: a point's `customdata` is its place in
    `wells`.
    """
    n_rows, n_columns = plate_shape(wells)
    values = np.asarray(values, dtype=float)
    size = (HEIGHT - 70) / n_rows * 0.86
    rows, columns = np.array([[well.row for well in wells], [well.column + 1 for well in wells]])
    labels = np.array(all_escaped(names or [well.name for well in wells]))
    every_row, every_column = np.indices((n_rows, n_columns)).reshape(2, -1)
    background = {"size": size, "symbol": "square", "color": "rgba(140, 146, 155, 0.08)"}
    figure = go.Figure(go.Scatter(x=every_column + 1, y=every_row, marker=background, hoverinfo="skip"))

    def add_wells(shown: np.ndarray, hover: str, **marker: Any) -> None:
        figure.add_scatter(
            x=columns[shown],
            y=rows[shown],
            text=labels[shown],
            customdata=np.flatnonzero(shown).tolist(),
            marker={"size": size, "symbol": "square", **marker},
            hovertemplate=f"%{{text}}: {hover}<extra></extra>",
            unselected_marker_opacity=0.55,
        )

    known = ~np.isnan(values)
    add_wells(~known, "not known", color=FAINT)
    add_wells(
        known,
        f"%{{marker.color:{number_format}}}",
        color=values[known],
        colorscale=DIVERGING if diverging else SEQUENTIAL,
        cmin=limits[0] if limits else None,
        cmax=limits[1] if limits else None,
        colorbar={
            "title": {"text": escaped(title), "side": "right"},
            "tickformat": number_format,
            "thickness": 14,
        },
    )
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True, "constrain": "domain"}
    row_names = [Well(row, 0).name.rstrip("0123456789") for row in range(n_rows)]
    figure.update_traces(mode="markers")
    figure.update_xaxes(range=[0.4, n_columns + 0.6], side="top", dtick=1 if n_columns <= 24 else 2, **axis)
    figure.update_yaxes(
        range=[n_rows - 0.4, -0.6], tickvals=list(range(n_rows)), ticktext=row_names, scaleanchor="x", **axis
    )
    return styled(figure, height=HEIGHT, showlegend=False, font_size=12 if n_rows <= 16 else 8)


def bag_bars(names: Sequence[str], values: np.ndarray, title: str, number_format: str) -> go.Figure:
    """The plate map's stand-in for bags that are no wells. A bar's `customdata` is its place in `names`."""
    bars = go.Bar(
        x=all_escaped(names), y=values, customdata=list(range(len(names))), marker_color=model_colour(1)
    )
    figure = go.Figure(bars.update(hovertemplate=f"%{{x}}: %{{y:{number_format}}}<extra></extra>"))
    figure.update_xaxes(type="category").update_yaxes(title_text=escaped(title), tickformat=number_format)
    return styled(figure, height=HEIGHT)
