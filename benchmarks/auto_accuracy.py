"""`auto` on the real tasks' frozen bags: accuracy, calibration and, given the peer, time against LLP-VAT.

python -m benchmarks.auto_accuracy FOLDER [--folds N] [--peer-python PYTHON]
"""

import argparse
import time
from pathlib import Path

import pandas as pd

from benchmarks.peers import add_peer_argument, run_peer
from benchmarks.tasks import N_FOLDS, Split, load_tasks
from llp_core.evaluation.metrics import score
from llp_core.models.registry import make_model


def measure(split: Split, seed: int, peer_python: Path | None) -> dict[str, float]:
    model = make_model("auto", random_state=seed)
    start = time.perf_counter()
    model.fit(split.X, split.bags, split.proportions)
    seconds = time.perf_counter() - start
    scores = score(model.predict_proba(split.X_test), split.y_test)
    figures = {"accuracy": scores.accuracy.value, "calibration error": scores.calibration_error}
    if peer_python:
        figures |= {
            "seconds": seconds,
            "LLP-VAT seconds": run_peer("LLP-VAT", split, peer_python, seed).seconds,
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=N_FOLDS)
    add_peer_argument(parser)
    arguments = parser.parse_args()
    rows = {
        (name, fold): measure(split, fold, arguments.peer_python)
        for name, task in load_tasks(arguments.folder).items()
        for fold, split in enumerate(task.frozen_splits()[: arguments.folds])
    }
    table = pd.DataFrame(rows).T.groupby(level=0).mean()
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
