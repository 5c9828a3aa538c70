"""A run as one HTML page that opens offline."""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from llp_app import comparison
from llp_app.figures.cells import cell_map
from llp_app.figures.curves import training_curves
from llp_app.figures.features import ranked_bars
from llp_app.figures.scores import accuracy_to_ceiling, confusion_matrix
from llp_app.figures.shares import given_against_predicted, shares_by_treatment, telling_classes
from llp_app.figures.style import as_html
from llp_app.plate_values import MEASURES, measure_figure, plate_names
from llp_app.run_folder import Run
from llp_app.run_view import PREDICTED, RunView
from llp_app.treatment_groups import grouping_columns, proposed_grouping, treatment_tables
from llp_app.wording import accuracies, methods_paragraph, repeat_command, verdict_figures
from llp_core.labelling import by_well
from llp_core.settings import LabelPolicy

REPORT = "report.html"
MAX_PLATE_MAPS = 8
TOP_FEATURES = 15


def report_html(run: Run, name: str, policy: LabelPolicy) -> bytes:
    views = {view.title: view for view in (RunView(run, other, policy) for other in run.model_names)}
    view = next(view for view in views.values() if view.name == name)
    charts = {title: as_html(figure) for title, figure in _figures(view, views).items()}
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    return (
        environment.get_template("report.html.jinja")
        .render(
            view=view,
            summary=run.summary,
            verdict=view.metrics.verdict,
            verdict_figures=verdict_figures(view.metrics.verdict, view.classes),
            accuracies=accuracies(view.metrics, view.plate.layout.bag_word),
            overview=comparison.overview(views).to_html(
                float_format="{:.3f}".format, na_rep="", border=0, index_names=False
            ),
            charts=charts,
            methods=methods_paragraph(view),
            command=repeat_command(run.summary, policy),
            plotly=get_plotlyjs(),
        )
        .encode()
    )


def _figures(view: RunView, views: dict[str, RunView]) -> dict[str, go.Figure]:
    plate, labelling, figures = view.plate, view.labelling, {}
    if not np.isnan(labelling.given).all():
        figures["Given against predicted shares"] = given_against_predicted(
            labelling, list(plate.bag_table.index)
        )
    if not view.withheld:
        plate, labelling = by_well(plate, labelling)
        rows, grouping = view.shown_rows, proposed_grouping(grouping_columns(plate))
        figures["The cells"] = cell_map(
            view.run.components[rows, :2], view.colours(PREDICTED, rows), ["PCA 1", "PCA 2"], height=430
        )
        maps = [(name, index) for name in plate_names(plate) for index in telling_classes(view.classes)]
        for name, index in maps[:MAX_PLATE_MAPS]:
            title = f"Share of {view.classes[index]} by {plate.layout.bag_word}" + (
                f": {name}" if name else ""
            )
            figures[title] = measure_figure(plate, labelling, MEASURES[0], index, name)[0]
        for index in telling_classes(view.classes) if grouping else ():
            tables = treatment_tables(plate, labelling, grouping, index)
            figures[f"Share of {view.classes[index]} by treatment"] = shares_by_treatment(
                *tables, view.classes[index], index
            )
        figures["Top features"] = ranked_bars(
            view.importance["use"].head(TOP_FEATURES), "Share of the model's use"
        )
    if view.metrics.scores:
        figures["Accuracy against true labels"] = accuracy_to_ceiling(comparison.all_scores(views))
        figures["Confusion matrix"] = confusion_matrix(view.metrics.scores, view.classes)
    if view.metrics.curves:
        figures["Training curves"] = training_curves({view.title: view.metrics.curves})
    return figures
