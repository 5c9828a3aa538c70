"""How long work reports on itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Progress:
    """`fraction` runs from 0 to 1; `curves` holds the newest point of each training curve, by its title.

    `predict`, where a model offers it, gives class indices for raw features by the weights of this moment.
    """

    fraction: float
    stage: str = ""
    curves: Mapping[str, float] = field(default_factory=dict)
    predict: Callable[[Any], Any] | None = field(default=None, compare=False, repr=False)


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The listener for callers that do not watch."""


def part_of(on_progress: OnProgress, start: float, stop: float, stage: str = "") -> OnProgress:
    """A listener for a step that takes the stretch from `start` to `stop` of the whole job."""

    def forward(progress: Progress) -> None:
        fraction = start + (stop - start) * progress.fraction
        on_progress(replace(progress, fraction=fraction, stage=stage or progress.stage))

    return forward
