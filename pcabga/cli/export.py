"""``pcabga export``: a saved result as tables."""

from typing import Annotated

import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.results.storage import load


def export(
    result: o.Result,
    folder: o.Folder,
    ade4: Annotated[
        bool, option("Also write a model as an ade4 'between' object, in an .rds file. Needs R.", "--ade4")
    ] = False,
) -> None:
    """Turn a result into tidy CSV tables, and ranked gene lists for GSEA."""
    from pcabga.present.tables import export

    stored = load(result)
    written = export(stored, folder, result.stem)
    if ade4:
        from pcabga_r.between import save_ade4

        written.append(written[0].parent / f"{result.stem}.between.rds")
        save_ade4(stored, written[-1])
    typer.echo("\n".join(map(str, written)))
