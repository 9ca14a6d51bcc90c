"""``pcabga report``: a saved result as a page."""

from pathlib import Path
from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.session import Session, write_report
from pcabga.results.storage import load


def report(
    result: o.Result, output: Annotated[Path, option("The page to write.", "-o", "--output", metavar="FILE.html")]
) -> None:
    """Turn a result into one self-contained HTML page."""
    Session(o.Output(report=output)).input(result)
    write_report(load(result), output)
