"""Timing two sides in turn, and the rows that report it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float  # how many times faster we should be; below 1, how much slower we may be
    same_answer: bool
    note: str = ""
    within_memory: bool = True

    HEADER = "| work | peer | peer took | pcabga took | result | target | met | same answer |\n" + "|---" * 8 + "|"

    @property
    def met(self) -> bool:
        return self.theirs / self.ours >= self.target and self.within_memory

    def __str__(self) -> str:
        gain = self.theirs / self.ours
        if self.target >= 1:
            result, target = f"{gain:,.{0 if gain >= 100 else 1}f}x faster", f"{self.target:,.0f}x"
        else:
            result, target = f"{1 / gain:.1f}x its time", f"at most {1 / self.target:.3g}x"
        cells = [self.work, self.peer, _seconds(self.theirs), _seconds(self.ours), result + self.note, target]
        return f"| {' | '.join([*cells, *('yes' if flag else 'NO' for flag in (self.met, self.same_answer))])} |"


@dataclass(frozen=True)
class Limit:
    """A row with no peer: the work must be done within some memory."""

    work: str
    ours: float
    peak_bytes: float
    most_bytes: float
    same_answer: bool  # as the one that was planted

    def __str__(self) -> str:
        memory = [f"peak memory {self.peak_bytes / 1e9:.2f} GB", f"under {self.most_bytes / 1e9:.2g} GB"]
        flags = ("yes" if flag else "NO" for flag in (self.peak_bytes < self.most_bytes, self.same_answer))
        return f"| {' | '.join([self.work, '', '', _seconds(self.ours), *memory, *flags])} |"


def _seconds(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    answer = work()
    return time.perf_counter() - started, answer


def median_time(work: Callable[[], Any], rounds: int) -> tuple[float, Any]:
    answer = work()
    return statistics.median(timed(work)[0] for _ in range(rounds)), answer


def in_turn(ours: Callable[[], Any], theirs: Callable[[], Any], rounds: int) -> tuple[float, float, Any, Any]:
    """Both median times and both answers. Each side has one call to warm up."""
    answers = ours(), theirs()
    times = [(timed(ours)[0], timed(theirs)[0]) for _ in range(rounds)]
    our_time, their_time = (statistics.median(side) for side in zip(*times, strict=True))
    return our_time, their_time, *answers
