"""The commands that look at files, and turn one kind into another."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

import pcabga
from pcabga.cli import options as o
from pcabga.cli.description import describe_annotation_file, describe_table, sheet_of
from pcabga.cli.options import option
from pcabga.cli.session import Session
from pcabga.data.errors import InputError
from pcabga.data.notices import notice
from pcabga.results.spreadsheet import write_table
from pcabga_adapters.datasets import write_srbct
from pcabga_adapters.labelled import NotATable

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write to. It is made if need be.")]


def info(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An expression table, CLS file, sample sheet or GMT file.")
    ],
    *,
    sheet: Annotated[
        Path | None, option("Write a sample sheet to edit.", "--write-sheet", "-o", metavar="FILE.csv")
    ] = None,
    as_json: Annotated[bool, option("Print the description as JSON.", "--json")] = False,
    quiet: o.Quiet = False,
    reading: o.Reading,
) -> None:
    """Show what a file holds: its shape, values and annotations."""
    if sheet is not None and sheet.exists():
        raise InputError(f"{sheet} already exists, and may hold your edits. Choose another name, or delete it.")
    if sheet is not None and sheet.suffix not in (".csv", ".tsv", ".txt"):
        raise InputError(f"A sample sheet is written as text. Name it .csv or .tsv, not {sheet.name}.")
    try:
        data, _ = Session(o.Output(), reading).data(file)
    except NotATable:
        if sheet is not None:
            raise
        description = describe_annotation_file(file, reading.cls_order)
    else:
        description = describe_table(file, data)
        if sheet is not None:
            write_table(sheet_of(data), sheet)
            notice(f"Wrote {sheet}. Fill in its group column, then pass it as --groups.")
    typer.echo(json.dumps(description.facts, indent=2) if as_json else description.summary.as_text())


def report(
    result: o.Result, output: Annotated[Path, option("The page to write.", "-o", "--output", metavar="FILE.html")]
) -> None:
    """Turn a result into one self-contained HTML page."""
    Session(o.Output(report=output)).input(result)
    pcabga.write_report(pcabga.load(result), output)


def export(
    result: o.Result,
    folder: Folder,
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


def example(folder: Folder) -> None:
    """Write out the SRBCT tumour study of Khan et al. 2001, to try pcabga on."""
    write_srbct(folder)
    train, groups, test, test_groups, page = (
        shlex.quote(str(folder / name))
        for name in ("srbct_train.gct", "srbct_train.cls", "srbct_test.gct", "srbct_test.cls", "report.html")
    )
    typer.echo(
        f"Wrote 63 training and 20 blind samples (Khan et al. 2001) to {folder}. Now run:\n\n"
        f"pcabga run {train} --groups {groups} --test {test} --test-groups {test_groups} --report {page}"
    )
