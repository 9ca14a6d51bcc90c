"""``pcabga validate``: our numbers against ade4's. It exits 1 on a difference."""

from pathlib import Path
from typing import Annotated

import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, number_or_word, switched_off
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def validate(
    data: o.Data,
    *,
    groups: Annotated[
        list[str] | None, option("The groups, as for run. Optional with --second.", metavar="G,...")
    ] = None,
    second: Annotated[
        Path | None, option("Another table of the same samples: compare co-inertia.", metavar="DATA")
    ] = None,
    test: o.Test = None,
    method: o.Method = None,
    scale: o.Scale = None,
    select: o.Select = None,
    n_genes: o.NGenes = None,
    check_scale: o.CheckScale = True,
    check_depth: o.CheckDepth = True,
    nuisance: o.Nuisance,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """Run R's ade4 on the same table, and compare every number. Needs R, ade4 and rpy2."""
    from pcabga_r.validation import validate

    session = Session(output, reading)
    table, name = session.data(data, groups)
    others = {role: session.data(path, is_test=True)[0] for role, path in given(test=test, second=second).items()}
    choices = given(method=method, scale=scale, select=select, n_genes=number_or_word(n_genes), **others)
    choices |= nuisance.keywords(table) | switched_off(check_scale=check_scale, check_depth=check_depth)
    result = validate(table, name, **choices, **preprocessing.keywords(table, name))
    session.deliver(result)
    raise typer.Exit(0 if result["passed"] else 1)
