"""``pcabga markers``: each group's genes and pathways."""

from pcabga.cli import options as o
from pcabga.cli.options import given, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def markers(
    data: o.Data,
    groups: o.Groups,
    *,
    method: o.Method = None,
    check_depth: o.CheckDepth = True,
    design: o.Design,
    reference: o.Reference = None,
    pathways: o.Pathways,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Which genes and pathways mark each group, how much, and how surely?"""
    from pcabga.analyses.markers import markers as analysis

    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    result = analysis(
        table,
        name,
        **given(method=method, reference=reference),
        **switched_off(check_depth=check_depth),
        **design.keywords(table),
        **pathways.keywords(session.input),
        **preprocessing.keywords(table, name),
    )
    session.deliver(result)
