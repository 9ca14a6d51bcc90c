"""What every command has in common: shared groups of options, and one message for bad input."""

import inspect
import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer

from pcabga.data.errors import InputError
from pcabga.data.notices import logger

BAD_INPUT = 2


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(f"Note: {record.getMessage()}", err=True)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each field of a parameter that is a dataclass as an option of its own."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(function)
    def run(**options: Any) -> None:
        with ExitStack() as cleanup:
            handler = _Notices()
            logger.addHandler(handler)
            cleanup.callback(logger.removeHandler, handler)
            cleanup.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR if options.get("quiet") else logging.WARNING)
            try:
                if options.get("scheduler"):
                    cleanup.enter_context(_client(options["scheduler"]))
                grouped = {
                    name: group(**{field: options.pop(field) for field in fields[name]})
                    for name, group in groups.items()
                }
                function(**options, **grouped)
            except (InputError, MemoryError) as error:
                message = (
                    error
                    if isinstance(error, InputError)
                    else "Out of memory. Analyse fewer samples, or stream an h5ad or zarr file."
                )
                typer.echo(f"Error: {message}", err=True)
                raise typer.Exit(BAD_INPUT) from None

    flat = [p for name, parameter in own.items() for p in (fields[name].values() if name in groups else [parameter])]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs dask.distributed. Install it with: pip install distributed") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}. Start one with: dask scheduler") from error
    if not client.nthreads():
        logger.warning(f"The scheduler has no workers yet. Start some with: dask worker {address}")
    return client
