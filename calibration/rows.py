"""A row of the calibration tables: a kind of study, what is measured on it, and the bound that it must keep."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from itertools import chain

import numpy as np

from pcabga.data.types import Floats

LEVEL = 0.05


@dataclass(frozen=True)
class Row:
    """``outcome`` simulates and analyses the study of one seed, and the figure is its mean over the seeds.

    An outcome that is a pair, such as right calls and calls, gives the ratio of the two totals instead. One that is
    an array, with an entry for each of several studies, gives the largest of their means. A row without bounds is only
    reported.
    """

    study: str
    measure: str
    outcome: Callable[[int], float | tuple[float, float] | Floats]
    _: KW_ONLY
    planted: bool = False  # whether something really differs, which decides the table that the row is in
    at_least: float | None = None
    at_most: float | None = None
    runs: int = 200
    form: str = ".1%"

    HEADER = "| measured | study | runs | figure | bound |\n|---|---|---|---|---|"

    def totals(self, seeds: range) -> Floats:
        """The figure's numerator and denominator over some seeds. Those of several ranges add up."""
        with _without_notices():
            outcomes = [self.outcome(seed) for seed in seeds]
        pairs = [np.broadcast_arrays(*(o if isinstance(o, tuple) else (o, 1))) for o in outcomes]
        return np.array(pairs, dtype=float).sum(axis=0)

    def allows(self, figure: float) -> bool:
        low = -np.inf if self.at_least is None else self.at_least
        high = np.inf if self.at_most is None else self.at_most
        return low <= figure <= high

    def line(self, figure: float, *, with_measure: bool = True) -> str:
        ends = {"≥": self.at_least, "≤": self.at_most}
        bound = ", ".join(f"{side}{end:{self.form}}" for side, end in ends.items() if end is not None) or "none"
        verdict = bound.replace(".0%", "%") + ("" if self.allows(figure) else ": MISSED")
        cells = (self.measure * with_measure, self.study, self.runs, f"{figure:{self.form}}", verdict)
        return f"| {' | '.join(map(str, cells))} |"


def table(figures: Iterable[tuple[Row, float]]) -> list[str]:
    """Return a table's lines, in which the rows of one measure stand together."""
    by_measure: dict[str, list[str]] = {}
    for row, figure in figures:
        lines = by_measure.setdefault(row.measure, [])
        lines.append(row.line(figure, with_measure=not lines))
    return [Row.HEADER, *chain.from_iterable(by_measure.values())]


@contextmanager
def _without_notices() -> Iterator[None]:
    logger = logging.getLogger("pcabga")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
