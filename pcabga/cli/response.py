"""``pcabga response``: which cell types respond to a condition."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import annotation_names, given, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def response(
    data: o.Data,
    groups: o.Groups,
    by: Annotated[list[str], option("The strata, such as cell types. Several are crossed.", metavar="NAME,...")],
    *,
    method: o.Method = None,
    permutations: Annotated[int, option("Shuffles of the conditions in each stratum.", metavar="B")] = 999,
    seed: o.Seed = 0,
    check_depth: o.CheckDepth = True,
    design: o.Design,
    comparisons: o.Comparisons,
    pathways: o.Pathways,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Which cell types or tissues respond to a condition, how much, and in which genes?"""
    from pcabga.analyses.response import response as analysis

    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    result = analysis(
        table,
        name,
        by=annotation_names(by, table),
        n_permutations=permutations,
        seed=seed,
        **given(method=method),
        **comparisons.keywords(),
        **switched_off(check_depth=check_depth),
        **design.keywords(table),
        **pathways.keywords(session.input),
        **preprocessing.keywords(table, name),
    )
    session.deliver(result)
