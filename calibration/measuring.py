"""Measuring rows on every core. This is apart from ``__main__``, which worker processes do not import."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from calibration import rows_of
from pcabga.data.types import Floats

type Place = tuple[str, int]  # a part, and a row's number in it: rows hold lambdas, which cannot be sent to a worker

_SEEDS_PER_JOB = 25  # few enough that no core waits long for the last job


def measure(places: Sequence[Place], seed_offset: int, processes: int | None) -> Iterator[tuple[float, float]]:
    """Yield each row's figure, and the seconds of processor time that it took."""
    pool = ProcessPoolExecutor(processes)
    try:
        jobs = [[pool.submit(_run, place, seeds) for seeds in _seed_ranges(place, seed_offset)] for place in places]
        for of_row in jobs:
            totals, seconds = zip(*(job.result() for job in of_row), strict=True)
            numerator, denominator = sum(totals)
            yield float(np.max(numerator / denominator)), sum(seconds)
    finally:
        pool.shutdown(cancel_futures=True)


def _seed_ranges(place: Place, offset: int) -> list[range]:
    part, number = place
    seeds = range(offset, offset + rows_of(part)[number].runs)
    return [seeds[start : start + _SEEDS_PER_JOB] for start in range(0, len(seeds), _SEEDS_PER_JOB)]


def _run(place: Place, seeds: range) -> tuple[Floats, float]:
    part, number = place
    row, started = rows_of(part)[number], time.process_time()
    with threadpool_limits(1):
        return row.totals(seeds), time.process_time() - started
