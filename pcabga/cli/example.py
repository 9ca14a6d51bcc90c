"""``pcabga example``: a study to try."""

import shlex

import typer

from pcabga.cli import options as o
from pcabga_adapters.datasets import write_srbct


def example(folder: o.Folder) -> None:
    """Write out the SRBCT tumour study of Khan et al. 2001, to try pcabga on."""
    write_srbct(folder)
    train, groups, test, test_groups, page = (
        shlex.quote(str(folder / name))
        for name in ("srbct_train.gct", "srbct_train.cls", "srbct_test.gct", "srbct_test.cls", "report.html")
    )
    typer.echo(
        f"Wrote 63 training and 20 blind samples (Khan et al. 2001) to {folder}. Now run:\n\n"
        f"pcabga run {train} --groups {groups} --test {test} --test-groups {test_groups} --report {page}"
    )
