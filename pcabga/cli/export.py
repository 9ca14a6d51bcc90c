"""``pcabga export``: a saved result as tables."""

from typing import Annotated

import typer

import pcabga
from pcabga.cli import options as o
from pcabga.cli.options import option


def export(
    result: o.Result,
    folder: o.Folder,
    ade4: Annotated[
        bool, option("Also write a model as an ade4 'between' object, in an .rds file. Needs R.", "--ade4")
    ] = False,
) -> None:
    """Turn a result into tidy CSV tables, and ranked gene lists for GSEA."""
    stored = pcabga.load(result)
    written = pcabga.export(stored, folder, result.stem)
    if ade4:
        written.append(folder / f"{result.stem}.between.rds")
        pcabga.save_ade4(stored, written[-1])
    typer.echo("\n".join(map(str, written)))
