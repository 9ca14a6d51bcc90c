"""``pcabga composition``: which types of cell grow or shrink."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import annotation_names, parse_keep
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def composition(
    data: o.Data,
    groups: o.Groups,
    by: Annotated[list[str], option("The cell types. Several are crossed.", metavar="NAME,...")],
    *,
    keep: o.Keep = None,
    design: o.Design,
    contrasts: o.Contrasts,
    reading: Reading,
    output: o.Output,
) -> None:
    """Which cell types grow or shrink between conditions?"""
    from pcabga.analyses.composition import composition as analysis

    session = Session(output, reading)
    cells, name = session.labelled(data, groups)
    options = contrasts.keywords() | design.keywords(cells)
    session.deliver(
        analysis(cells, name, by=annotation_names(by, cells), keep=parse_keep(keep, cells, name), **options)
    )
