"""Answers that need a look at a table, put off so that one pass can serve many of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pcabga.data.table import Request, Table

_VALUES_PER_PASS = 2**25


@dataclass(frozen=True)
class Pending[T]:
    """``finish`` takes what each request has read."""

    requests: Sequence[Request]
    finish: Callable[..., T]
    n_values: int = 0  # what it holds in memory until then

    @classmethod
    def ready(cls, answer: T) -> Pending[T]:
        return cls((), lambda: answer)

    def then[R](self, function: Callable[[T], R]) -> Pending[R]:
        return Pending(self.requests, lambda *read: function(self.finish(*read)), self.n_values)

    def on(self, table: Table) -> T:
        """Answer now, in a pass of its own."""
        return next(answered(table, [self]))


def answered[T](table: Table, jobs: Iterable[Pending[T]]) -> Iterator[T]:
    """Yield the answers in order, as many to a pass as memory allows. A table that is at hand needs no such thrift."""
    budget = _VALUES_PER_PASS if table.lazy or (table.steps and len(table.chunks) > 1) else 0
    waiting: list[Pending[T]] = []

    def one_pass() -> Iterator[T]:
        requests = [request for job in waiting for request in job.requests]
        read = table.read_out(requests, "Scoring") if requests else []
        while waiting:
            job = waiting.pop(0)
            yield job.finish(*(read.pop(0) for _ in job.requests))

    for job in jobs:
        waiting.append(job)
        if sum(job.n_values for job in waiting) >= budget:
            yield from one_pass()
    yield from one_pass()
