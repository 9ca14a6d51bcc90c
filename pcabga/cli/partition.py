"""``pcabga partition``: what drives the data."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def partition(
    data: o.Data,
    *,
    terms: Annotated[
        str | None,
        option('As in R: "genotype * diet", or "C(dose) + age". By default, every annotation.', metavar="FORMULA"),
    ] = None,
    method: o.Method = None,
    scale: o.Scale = None,
    n_axes: Annotated[int, option("The most axes to keep for each term.", metavar="N")] = 5,
    permutations: o.Permutations = 999,
    seed: o.Seed = 0,
    design: o.Design,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """How much of the variation does each factor, number or interaction explain?"""
    from pcabga.analyses.partition import partition

    session = Session(output, reading)
    table, _ = session.data(data)
    choices = given(method=method, scale=scale, n_axes=n_axes, n_permutations=permutations, seed=seed)
    session.deliver(partition(table, terms, **choices, **design.keywords(table), **preprocessing.keywords(table)))
