"""``pcabga predict``: new samples, by a saved model."""

from pathlib import Path
from typing import Annotated

import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.options import given, parse_keep
from pcabga.cli.reading import Reading
from pcabga.cli.session import Session
from pcabga.data.errors import InputError
from pcabga.results.cube import parameters_of
from pcabga.results.nested import table_results
from pcabga.results.storage import load


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL.nc", help="A model, written by pcabga run -o.")],
    data: o.Tables,
    *,
    groups: o.TestGroups = None,
    block: Annotated[
        str | None, option("The new samples' blocks, if named otherwise than in training.", metavar="NAME")
    ] = None,
    missing: Annotated[
        str | None, option("Fill absent genes with training means. The discriminant needs none.", metavar="mean")
    ] = None,
    keep: o.Keep = None,
    replicates: o.Replicates = None,
    counts: Annotated[bool, option("Not needed: a model of counts applies its own size factors.", "--counts")] = False,
    align: o.Align = None,
    check_scale: o.CheckScale = True,
    reading: Reading,
    output: o.Output,
) -> None:
    """Predict new samples with a saved model, which replays its own preprocessing."""
    from pcabga.analyses.predict import predict

    session = Session(output, reading, new_samples=data[0] if len(data) == 1 else None)
    stored = load(session.input(model))
    session.genes = stored.indexes.get("gene", ())
    if counts and "count_reference" not in stored:
        raise InputError(f"{model} was fitted without --counts. Leave that out, or fit the model again with it.")
    if names := [] if "by" in parameters_of(stored) else list(table_results(stored)):
        tables, name = session.tables(data, groups, names)
    elif len(data) > 1:
        raise InputError(f"{model} was fitted to one table, and {len(data)} were given.")
    else:
        table, name = session.data(data[0], groups)
    new, table = (tables, next(iter(tables.values()))) if names else (table, table)
    choices = given(
        block=block, align=align, missing=missing, replicates=replicates, keep=parse_keep(keep, table, name)
    )
    session.deliver(predict(stored, new, name, check_scale=check_scale, **choices))
