"""The commands, in the order that --help lists them."""

from typing import Annotated

import typer

from pcabga.cli import between, checks, components, files
from pcabga.cli.command import command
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


for _panel, _functions in {
    "Groups": (between.run, between.predict, between.sweep),
    "Components": (between.ordinate, components.interpret),
    "Checks": (checks.golub, checks.validate),
    "Files": (files.info, files.report, files.export, files.example),
}.items():
    for _function in _functions:
        app.command(rich_help_panel=_panel)(command(_function))
stability.command()(command(components.noise))
stability.command()(command(components.subsets))
app.add_typer(stability, name="stability", rich_help_panel="Components")
