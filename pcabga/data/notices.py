"""What an analysis tells the user on the way: notices and progress, both on standard error.

Raising the level of the ``pcabga`` logger above WARNING silences both.
"""

import logging
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray as xr


logger = logging.getLogger("pcabga")

_SECONDS_BEFORE_PROGRESS = 1.0
_given: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notice(text: str, *, aloud: bool = True) -> None:
    """Say something that the user should know, once per analysis."""
    given = _given.get()
    if given is not None:
        if text in given:
            return
        given.append(text)
    if aloud:
        logger.warning(text)


def keeps_notices[**P, Labelled: (xr.Dataset, xr.DataArray)](analysis: Callable[P, Labelled]) -> Callable[P, Labelled]:
    """Store the notices given during an analysis in its result's ``notices`` attribute, one a line."""

    @wraps(analysis)
    def run(*args: P.args, **kwargs: P.kwargs) -> Labelled:
        outer = _given.get()
        given = [] if outer is None else outer
        token = _given.set(given)
        try:
            result = analysis(*args, **kwargs)
        finally:
            _given.reset(token)
        result.attrs["notices"] = "\n".join(given)
        return result

    return run


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, with a progress bar once the loop has proved to be a long one."""
    if total is None and isinstance(items, Collection):
        total = len(items)
    started = time.monotonic()
    rest = iter(items)
    for done, item in enumerate(rest, start=1):
        yield item
        if time.monotonic() - started > _SECONDS_BEFORE_PROGRESS and logger.isEnabledFor(logging.WARNING):
            from tqdm import tqdm

            interval = 0.2 if sys.stderr.isatty() else 5.0
            yield from tqdm(rest, desc=label, total=total, initial=done, leave=False, mininterval=interval)
