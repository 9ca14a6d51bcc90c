"""``pcabga markers``: each group's genes and pathways."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def markers(
    data: o.Data,
    groups: o.OptionalGroups = None,
    *,
    term: Annotated[str | None, option("In place of --groups: a number, to find its slopes.", metavar="NAME")] = None,
    method: o.Method = None,
    check_depth: o.CheckDepth = True,
    design: o.Design,
    comparisons: o.Comparisons,
    pathways: o.Pathways,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Which genes and pathways mark each group, contrast or slope, how much, and how surely?"""
    from pcabga.analyses.markers import markers as analysis

    session = Session(output, reading)
    table, name = session.data(data, groups)
    result = analysis(
        table,
        name,
        **given(method=method, term=term),
        **comparisons.keywords(),
        **switched_off(check_depth=check_depth),
        **design.keywords(table),
        **pathways.keywords(session.input),
        **preprocessing.keywords(table, name),
    )
    session.deliver(result)
