"""``pcabga sweep``: accuracy against the number of genes."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, number_or_word, parse_list, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def sweep(
    data: o.Data,
    groups: o.Groups,
    *,
    test: o.Test = None,
    test_groups: o.TestGroups = None,
    rule: Annotated[
        str | None, option("How samples are called, as for run; centroid by default.", metavar="NAME")
    ] = None,
    method: Annotated[
        str | None,
        option("The ordinations to try; by default coa,pca, or pca where pcabga takes logs.", metavar="NAME,..."),
    ] = None,
    scale: o.Scale = None,
    select: Annotated[str, option("The rankings to try.", metavar="NAME,...")] = "t,bss_wss",
    n_genes: Annotated[
        str | None,
        option("The sizes to try besides all genes; 20 to 2000 by default.", "--n-genes", "--sizes", metavar="N,..."),
    ] = None,
    cv: o.Folds = "auto",
    check_scale: o.CheckScale = True,
    check_depth: o.CheckDepth = True,
    design: o.HeldOutDesign,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Does choosing genes first help? Accuracy by method, ranking and number of genes."""
    from pcabga.analyses.sweep import selection_sweep

    session = Session(output, reading)
    table, name = session.labelled(data, groups)
    grid = given(
        methods=parse_list("--method", method, str),
        rankings=parse_list("--select", select, str),
        sizes=parse_list("--n-genes", n_genes, int),
    )
    choices = given(rule=rule, scale=scale, cv=number_or_word(cv)) | design.keywords(table)
    choices |= switched_off(check_scale=check_scale, check_depth=check_depth)
    result = selection_sweep(
        table, name, **grid, **choices, **session.test(test, test_groups), **preprocessing.keywords(table, name)
    )
    session.deliver(result)
