"""What every command has in common: shared groups of options, and one message for bad input."""

import inspect
import logging
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, NoReturn, get_args

import typer
from typer.core import TyperCommand, TyperOption
from typer.models import OptionInfo

from pcabga.cli.flags import as_flags, offered
from pcabga.data.errors import InputError
from pcabga.data.notices import logger
from pcabga.present.kinds import warnings_logger

BAD_INPUT = 2


def option(text: str, *names: str, metavar: str | None = None, panel: str | None = None, **settings: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **settings)


class Command(TyperCommand):
    """Refuses an option that takes one value and is given twice: the parser would keep the last in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, in_order_given = self.make_parser(ctx).parse_args(list(args))
        for given, times in Counter(in_order_given).items():
            if times > 1 and isinstance(given, TyperOption) and not given.multiple:
                if given.is_flag and not given.secondary_opts:
                    continue
                advice = "Separate its values with commas" if str(given.metavar).endswith(",...") else "Give it once"
                others = ", and the others as --adjust" if given.name == "block" else ""
                _refuse(f"{'/'.join(given.opts + given.secondary_opts)} was given {times} times. {advice}{others}.")
        return super().parse_args(ctx, args)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name != warnings_logger.name:  # the summary is about to give those
            typer.echo(f"Note: {as_flags(record.getMessage())}", err=True)


def _refuse(message: str) -> NoReturn:
    typer.echo(f"Error: {as_flags(message)}", err=True)
    raise typer.Exit(BAD_INPUT)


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
            except InputError as error:
                _refuse(str(error))
            except MemoryError:
                _refuse("Out of memory. Analyse fewer samples, or stream an h5ad or zarr file.")

    flat = [p for name, parameter in own.items() for p in (fields[name].values() if name in groups else [parameter])]
    offered.update(p.name for p in flat if isinstance(get_args(p.annotation)[1], OptionInfo))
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
