"""``pcabga overview``: the look before the analysis."""

from typing import Annotated

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session


def overview(
    data: o.Data,
    *,
    groups: Annotated[
        list[str] | None,
        option("The labels to check: a file or an annotation. By default, every annotation.", metavar="G,..."),
    ] = None,
    method: o.Method = None,
    scale: o.Scale = None,
    n_axes: Annotated[int, option("The most axes to keep.", metavar="N")] = 10,
    preprocessing: o.Preprocessing,
    reading: Reading,
    output: o.Output,
) -> None:
    """A first look: distributions, clustering, outliers, near duplicates and doubtful labels."""
    from pcabga.analyses.overview import overview

    session = Session(output, reading)
    table, names = session.data(data, groups)
    choices = given(method=method, scale=scale, n_axes=n_axes)
    session.deliver(overview(table, names, **choices, **preprocessing.keywords(table, names)))
