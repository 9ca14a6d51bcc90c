"""``export``: a result as tidy tables and ranked lists."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga.present.kinds import summary_of
from pcabga.present.parts import Export
from pcabga.results.atomic import make_folder
from pcabga.results.embedded import as_result
from pcabga.results.seal import sha256_of
from pcabga.results.spreadsheet import write_table

_LONGEST_NAME = 100  # in bytes
_INTERNAL_DIMS = {"listed_gene", "direction", "distance", "shown_gene", "shown_sample"}  # for `predict` and the figures


def export(result: Any, folder: str | os.PathLike[str], prefix: str = "result") -> list[Path]:
    """Write the variables as tidy CSV, one file for each set of dimensions, with the markers and GSEA's ranked lists.

    What only `predict` and the figures read is left out.

    Parameters
    ----------
    result
        The result of any analysis, or an AnnData after a function of ``tl``.
    folder
        Where to write. It is made if need be.
    prefix
        The start of each file's name. An earlier export with this prefix is replaced as a whole.

    Returns
    -------
    The files. The first, the summary, holds the single numbers and lists the other files.
    """
    result, folder = as_result(result), make_folder(folder)
    own = (part for section in summary_of(result).walk() for part in section.parts if isinstance(part, Export))
    tables: dict[Path, Export] = {}
    for table in (*_tidy_tables(result), *own):
        tables[folder / _file_name(prefix, table.name, tables)] = table
    summary = folder / f"{prefix}.summary.csv"
    _clear_earlier(summary, prefix, list(tables))

    def write_summary(files: dict[str, str | None]) -> None:
        scalars = {name: v.item() for name, v in result.variables.items() if not v.dims} | result.attrs
        values = pd.Series(scalars | {"files": json.dumps(files)}, dtype=object)
        write_table(values.rename_axis("name").reset_index(name="value"), summary)

    write_summary({path.name: None for path in tables})  # first, so that an export that is cut short can be repeated
    for path, table in tables.items():
        write_table(table.frame(), path)
    write_summary({path.name: sha256_of(path) for path in tables})
    return [summary, *tables]


def _tidy_tables(result: xr.Dataset) -> Iterator[Export]:
    def frame(dims: tuple[Hashable, ...], names: list[Hashable]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([result[dim].values for dim in dims], names=dims)
        table = pd.DataFrame({name: result[name].values.ravel() for name in names}, index=index)
        return (table.dropna(how="all") if len(dims) > 2 else table).reset_index()

    by_dims: dict[tuple[Hashable, ...], list[Hashable]] = defaultdict(list)
    for name, variable in result.variables.items():
        if variable.dims and name not in result.dims and _INTERNAL_DIMS.isdisjoint(variable.dims):
            by_dims[variable.dims].append(name)
    for dims, names in by_dims.items():
        yield Export(f"{'_'.join(map(str, dims))}.csv", partial(frame, dims, names))


def _file_name(prefix: str, wanted: str, taken: dict[Path, Export]) -> str:
    """Names hold users' labels, which may have slashes, or differ only in what a file system ignores."""
    stem, suffix = wanted.rsplit(".", 1)
    stem = re.sub(r"[^\w.+-]+", "_", stem).encode()[:_LONGEST_NAME].decode(errors="ignore")
    used = {path.name.casefold() for path in taken}
    while (name := f"{prefix}.{stem}.{suffix}").casefold() in used:
        stem += "_"
    return name


def _clear_earlier(summary: Path, prefix: str, wanted: list[Path]) -> None:
    """Remove what an earlier export wrote and this one will not, and refuse to replace anything else."""
    beside = [path for path in summary.parent.iterdir() if path.name.startswith(f"{prefix}.")]
    recorded = _recorded(summary)
    if "files" in recorded:
        earlier = json.loads(recorded["files"])
    else:  # format 1 listed no files, but had few kinds of name
        ranked = re.compile(rf"{re.escape(prefix)}\.(axis|pc)\d+\.rnk")
        earlier = {path.name: None for path in beside if recorded and (path in wanted or ranked.fullmatch(path.name))}
    ours = [path for path in beside if path.name in earlier or (path == summary and recorded)]
    if foreign := [path for path in beside if path in (summary, *wanted) and path not in ours]:
        raise InputError(f"{listing(foreign)} is not from an earlier export, so it is kept. Choose another folder.")
    for path in ours:
        if path in (summary, *wanted):
            continue
        if earlier[path.name] in (None, sha256_of(path)):
            path.unlink()
        else:
            notice(f"{path} is from an earlier result. It was kept, because it has been edited.")


def _recorded(summary: Path) -> dict[str, str]:
    """Empty unless the file is the summary of an export."""
    try:
        recorded: dict[Any, str] = pd.read_csv(summary, dtype=str).set_index("name")["value"].to_dict()
    except OSError, ValueError, KeyError:
        return {}
    return recorded if "pcabga_format" in recorded else {}
