"""``pcabga info``: what a file holds."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.description import describe_annotation_file, describe_table, sheet_of
from pcabga.cli.flags import as_flags
from pcabga.cli.inputs import Inputs
from pcabga.cli.reading import Reading
from pcabga.data.errors import InputError
from pcabga.data.notices import notice
from pcabga.results.spreadsheet import write_table
from pcabga_adapters.labelled import NotATable


def info(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An expression table, CLS file, sample sheet or GMT file.")
    ],
    *,
    groups: Annotated[
        list[str] | None, option("Read it as a run with these groups would.", "--groups", metavar="NAME|FILE")
    ] = None,
    sheet: Annotated[
        Path | None, option("Write a sample sheet to edit.", "--write-sheet", "-o", metavar="FILE.csv")
    ] = None,
    as_json: Annotated[bool, option("Print the description as JSON.", "--json")] = False,
    quiet: o.Quiet = False,
    reading: Reading,
) -> None:
    """Show what a file holds: its shape, values and annotations."""
    if sheet is not None and sheet.exists():
        raise InputError(f"{sheet} already exists, and may hold your edits. Choose another name, or delete it.")
    if sheet is not None and sheet.suffix not in (".csv", ".tsv", ".txt"):
        raise InputError(f"A sample sheet is written as text. Name it .csv or .tsv, not {sheet.name}.")
    try:
        data, _ = Inputs(reading).data(file, groups)
    except NotATable:
        if sheet is not None:
            raise
        description = describe_annotation_file(file, reading.options)
    else:
        description = describe_table(file, data)
        if sheet is not None:
            write_table(sheet_of(data), sheet)
            notice(f"Wrote {sheet}. Fill in its group column, then pass it as --groups.")
    typer.echo(json.dumps(description.facts, indent=2) if as_json else description.summary.as_text(as_flags))
