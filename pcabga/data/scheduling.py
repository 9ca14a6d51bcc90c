"""Where chunks are worked on: in this thread, on a few threads, or on the user's Dask cluster.

Results always come back in the order of the chunks, so sums do not depend on the number of workers.
"""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

_MOST_THREADS = 8  # each holds a chunk, and memory bandwidth runs out before the cores do


def on_threads[T, R](work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Map over the items on this machine's cores, with only a few results waiting at any time."""
    if len(items) == 1:
        yield work(items[0])
        return
    n_threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
        yield from _in_order((pool.submit(work, item) for item in items), ahead=n_threads + 1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin for a while after every call, and would take the cores from our chunks."""
    with _blas().limit(limits=1):
        yield


def on_dask[R](work: Callable[[Any, slice], R], blocks: Sequence[tuple[Any, slice]]) -> Iterator[R]:
    """Map over delayed blocks. Whoever works on a block also reads it, so only results travel."""
    client = _active_client()
    if client is None:
        from dask.local import get_sync  # by its name, Dask would import distributed to look for a client

        return on_threads(lambda block: work(block[0].compute(scheduler=get_sync), block[1]), blocks)
    from dask.delayed import delayed

    with warnings.catch_warnings():
        # A task, unlike scattered data, can be sent again when a worker dies.
        warnings.filterwarnings("ignore", message="Sending large graph")
        shipped = client.submit(lambda: work, pure=False)
    call = delayed(lambda function, block, rows: function(block, rows))
    futures = (client.compute(call(shipped, block, rows)) for block, rows in blocks)
    return _in_order(futures, ahead=2 * max(sum(client.nthreads().values()), 1))


def has_cluster() -> bool:
    return _active_client() is not None


def _in_order(futures: Iterator[Any], ahead: int) -> Iterator[Any]:
    waiting = deque(islice(futures, ahead))
    while waiting:
        result = waiting.popleft().result()
        waiting.extend(islice(futures, 1))
        yield result


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
