"""The commands, in the order that --help lists them."""

from collections.abc import Callable
from typing import Annotated

import typer

from pcabga.cli import (
    coinertia,
    components,
    composition,
    example,
    export,
    golub,
    info,
    markers,
    ordinate,
    overview,
    partition,
    predict,
    report,
    response,
    run,
    sweep,
    validate,
)
from pcabga.cli.command import Command, command
from pcabga.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
stability = typer.Typer(no_args_is_help=True, help="Measure how far principal components can be trusted.")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pcabga {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Between-group analysis and PCA interpretation for gene-expression data.

    To try it: pcabga example srbct
    """


_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Groups": (run.run, markers.markers, predict.predict, sweep.sweep),
    "Whole studies": (overview.overview, partition.partition, coinertia.coinertia),
    "Cells": (response.response, composition.composition),
    "Components": (ordinate.ordinate, components.interpret),
    "Checks": (golub.golub, validate.validate),
    "Files": (info.info, report.report, export.export, example.example),
}
for _panel, _functions in _PANELS.items():
    for _function in _functions:
        app.command(cls=Command, rich_help_panel=_panel)(command(_function))
stability.command(cls=Command)(command(components.noise))
stability.command(cls=Command)(command(components.subsets))
app.add_typer(stability, name="stability", rich_help_panel="Components")
