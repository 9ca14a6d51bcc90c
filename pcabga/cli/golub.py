"""``pcabga golub``: our numbers against the paper's. It exits 1 on a difference."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from pcabga.cli import options as o
from pcabga.cli.command import option
from pcabga.cli.session import Session
from pcabga.results.cube import extended
from pcabga.results.schema.significance import Published
from pcabga_adapters import datasets

# Culhane et al. 2002: the blind-test accuracy on all genes.
_PUBLISHED = {"coa": 0.882, "pca": 0.824}


def golub(
    *,
    data_dir: Annotated[
        Path | None, option("A folder with Golub's three files; by default they are downloaded.", metavar="DIR")
    ] = None,
    output: o.Output,
) -> None:
    """Replicate the published blind test on Golub's leukaemia data. Writes golub_sweep.nc unless -o is given."""
    from pcabga.analyses.sweep import selection_sweep

    session = Session(replace(output, output=output.output or Path("golub_sweep.nc")))
    for path in datasets.golub_files(data_dir):
        session.input(path)
    train, test = datasets.golub(data_dir)
    sweep = selection_sweep(train, "group", test=test, test_groups="group", rule="threshold")
    published = np.array([_PUBLISHED[method] for method in sweep["ordination"].values])
    matches = sweep["test_accuracy"].isel(n_genes=-1, ranking=0).values.round(3) == published
    compared = Published(published_accuracy=published, matches_published=matches)
    session.deliver(extended(sweep, [compared]).assign_attrs(command="golub"))
    raise typer.Exit(0 if matches.all() else 1)
