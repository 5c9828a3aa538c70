"""The list of models, from which the app and the command line take names, descriptions and settings."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from llp_core.errors import InputError

if TYPE_CHECKING:
    from llp_core.models.base import ProportionModel


@dataclass(frozen=True)
class ModelEntry:
    """`location` is imported on first use, so that listing costs nothing. `method` is a paper's wording."""

    title: str
    location: str
    description: str
    method: str


DEFAULT_MODEL = "auto"

MODELS = {
    "auto": ModelEntry(
        "Automatic",
        "auto:AutoModel",
        "Combines several learners and calibrates them. No settings; the best choice for most plates.",
        "a calibrated ensemble of learners, weighted by their out-of-fold mixture likelihood",
    ),
    "mlp": ModelEntry(
        "Neural network",
        "mlp:BatchAveragerMLP",
        "A network trained so that its average prediction in each well matches the well's shares.",
        "a multilayer perceptron with a batch averager",
    ),
    "psvm": ModelEntry(
        "Proportion SVM",
        "psvm:ProportionSVM",
        "Looks for the widest gap between the classes that agrees with the shares.",
        "a proportion support vector machine",
    ),
    "mlp_psvm": ModelEntry(
        "Network, then SVM",
        "mlp_psvm:NetworkStartedSVM",
        "One proportion SVM, started from the network's labels.",
        "a proportion support vector machine started from a batch-averager network",
    ),
    "bagging_psvm": ModelEntry(
        "Vote of SVMs",
        "bagging_psvm:BaggingSVM",
        "Many proportion SVMs, each on its own draw of wells, vote on every cell.",
        "a bagged ensemble of proportion support vector machines",
    ),
    "classrbm": ModelEntry(
        "Classification RBM",
        "classrbm:ClassRBM",
        "A Boltzmann machine that also learns from cells about which nothing is known.",
        "a classification restricted Boltzmann machine",
    ),
}


def model_class(name: str) -> "type[ProportionModel]":
    if name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose from {', '.join(MODELS)}.")
    return resolve_name(f"llp_core.models.{MODELS[name].location}")


def make_model(name: str = DEFAULT_MODEL, **settings: Any) -> "ProportionModel":
    """An unfitted model; `settings` are its constructor's arguments.

    >>> make_model("psvm", random_state=0).get_params()["kernel"]
    'linear'
    """
    return model_class(name)(**settings)
