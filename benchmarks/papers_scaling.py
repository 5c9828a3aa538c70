"""How the papers' methods grow with a simulated plate, and what training on a sample of it costs.

python -m benchmarks.papers_scaling [--features N] [--cells N...] [--models NAME...] [--everything]
"""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.papers_accuracy import PAPER_MODELS
from benchmarks.tasks import TEST, Split, Task
from llp_core.models.registry import make_model
from llp_core.simulation import TRUE_CLASS, WELL, feature_columns, simulate_plate

WELLS = {200: 6, 2_000: 24, 20_000: 96, 200_000: 384}
TEST_CELLS = 20_000


def simulated_split(n_cells: int, n_features: int) -> Split:
    n_wells = WELLS[n_cells]
    per_well = (n_cells + TEST_CELLS) // n_wells
    cells, _ = simulate_plate(n_wells=n_wells, cells_per_well=per_well, n_features=n_features, separation=2.5)
    assignment = pd.factorize(cells[WELL])[0]
    assignment[np.random.default_rng(0).permutation(len(cells))[n_cells:]] = TEST
    labels = np.unique(cells[TRUE_CLASS], return_inverse=True)[1]
    return Task("simulated", cells[feature_columns(cells)].to_numpy(), labels, assignment).split(assignment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=218)
    parser.add_argument("--cells", type=int, nargs="+", choices=WELLS, default=list(WELLS))
    parser.add_argument(
        "--models", nargs="+", default=["psvm:rbf", *PAPER_MODELS], help="psvm:rbf names a kernel"
    )
    parser.add_argument("--everything", action="store_true", help="train on every cell, not on a sample")
    arguments = parser.parse_args()
    for n_cells in arguments.cells:
        split = simulated_split(n_cells, arguments.features)
        for variant in arguments.models:
            name, _, kernel = variant.partition(":")
            model = make_model(name, random_state=0, **({"kernel": kernel} if kernel else {}))
            if arguments.everything:
                type(model).MAX_TRAINING_CELLS = n_cells
            if n_cells == arguments.cells[0]:
                # Imports and compilation are timed elsewhere.
                model.fit(split.X[:50], split.bags[:50], split.proportions)
            start, cpu_start = time.perf_counter(), time.process_time()
            model.fit(split.X, split.bags, split.proportions)
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
            estimate = model.estimated_seconds(n_cells, arguments.features, 2)
            accuracy = np.mean(model.predict(split.X_test) == split.y_test)
            print(
                f"{variant:14}{n_cells:8,} cells {seconds:7.2f} s ({cpu_seconds:.2f} s of CPU, "
                f"{estimate:.1f} s forecast), accuracy {accuracy:.4f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
