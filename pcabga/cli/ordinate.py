"""``pcabga ordinate``: the samples' own axes."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def ordinate(
    data: o.Data,
    *,
    method: o.Method = None,
    scale: o.Scale = None,
    n_axes: Annotated[int, option("The most axes to keep.", metavar="N")] = 100,
    nuisance: o.Nuisance,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """COA, PCA or NSC of the samples, with no groups."""
    from pcabga.analyses.ordinate import ordinate

    session = Session(output, reading)
    table, _ = session.data(data)
    choices = given(method=method, scale=scale, n_axes=n_axes) | nuisance.keywords(table)
    session.deliver(ordinate(table, **choices, **preprocessing.keywords(table)))
