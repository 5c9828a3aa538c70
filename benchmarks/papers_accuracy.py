"""The papers' methods on the real tasks' frozen bags: mean accuracy over five folds, from morphology alone.

python -m benchmarks.papers_accuracy FOLDER [--models NAME...] [--set SETTING=VALUE]
"""

import argparse
from ast import literal_eval
from pathlib import Path

import numpy as np

from benchmarks.tasks import load_tasks
from llp_core.models.registry import make_model

PAPER_MODELS = ("psvm", "mlp", "mlp_psvm", "bagging_psvm", "classrbm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=PAPER_MODELS)
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="SETTING=VALUE")
    arguments = parser.parse_args()
    settings = {name: literal_eval(value) for name, value in (pair.split("=") for pair in arguments.set)}
    tasks = load_tasks(arguments.folder)
    for name in arguments.models:
        for task in arguments.tasks or tasks:
            accuracies = []
            for fold, split in enumerate(tasks[task].frozen_splits()):
                model = make_model(name, random_state=fold, **settings).fit(
                    split.X, split.bags, split.proportions
                )
                accuracies.append(np.mean(model.predict(split.X_test) == split.y_test))
            print(f"{name:14}{task:22}{np.mean(accuracies):.3f}", flush=True)


if __name__ == "__main__":
    main()
