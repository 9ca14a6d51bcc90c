"""A result as tidy tables and ranked lists: `table` returns one, and `export` writes them all."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import notice
from pcabga.present.kinds import summary_of
from pcabga.present.parts import DataTable
from pcabga.results.atomic import make_folder, replacing
from pcabga.results.embedded import as_result
from pcabga.results.seal import sha256_of
from pcabga.results.spreadsheet import write_as

_LONGEST_NAME = 100  # in bytes
# For `predict` and the figures. Among several tables, a dimension has a prefix.
_INTERNAL_DIMS = (
    "listed_gene",
    "panel_gene",
    "panel_score",
    "panel_size",
    "direction",
    "distance",
    "novelty_rank",
    "part",
    "signature_column",
    "shown_gene",
    "shown_sample",
)


def table(result: Any, name: str, key: str | None = None) -> pd.DataFrame:
    """One of a result's tables, as a DataFrame. These are the tables that `export` writes and the report shows.

    Parameters
    ----------
    result
        The result of any analysis, or an AnnData after a function of ``tl``.
    name
        Such as ``markers``, ``gene_sets``, ``signature``, ``calls`` or ``sample``. A name that the result does not
        have gets a list of those that it has.
    key
        For an AnnData that holds several results: the key of one in ``uns``.

    Examples
    --------
    >>> import pcabga
    >>> markers = pcabga.table(pcabga.markers(pcabga.datasets.srbct()[0], "group"), "markers")
    >>> markers.query("contrast == 'RMS'").nlargest(1, "t").gene.item()
    'V1955'
    """
    tables = _tables(as_result(result, key=key))
    found = [each for each in tables if each.name == name] or [each for each in tables if _stem(each.name) == name]
    if not found:
        raise InputError(f"This result has no table {name!r}. It has: {listing((each.name for each in tables), 40)}.")
    return found[0].frame().reset_index(drop=True)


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
    tables: dict[Path, DataTable] = {}
    for named in _tables(result):
        tables[folder / _file_name(prefix, named, tables)] = named
    summary = folder / f"{prefix}.summary.csv"
    outdated = _outdated(summary, prefix, list(tables))
    with ExitStack() as written:  # no file takes its place until all are written whole
        digests = {path.name: _written(named.frame(), path, written) for path, named in tables.items()}
        scalars = {name: v.item() for name, v in result.variables.items() if not v.dims} | result.attrs
        values = pd.Series(scalars | {"files": json.dumps(digests)}, dtype=object)
        _written(values.rename_axis("name").reset_index(name="value"), summary, written)
    for path in outdated:
        path.unlink()
    return [summary, *tables]


def _written(frame: pd.DataFrame, path: Path, pending: ExitStack) -> str:
    beside = pending.enter_context(replacing(path))
    write_as(frame, beside, path.suffix)
    return sha256_of(beside)


def _tables(result: xr.Dataset) -> list[DataTable]:
    of_summary = (
        part for section in summary_of(result).walk() for part in section.parts if isinstance(part, DataTable)
    )
    return [*of_summary, *_tidy_tables(result)]


def _tidy_tables(result: xr.Dataset) -> Iterator[DataTable]:
    def frame(dims: tuple[Hashable, ...], names: list[Hashable]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([result[dim].values for dim in dims], names=dims)
        table = pd.DataFrame({name: result[name].values.ravel() for name in names}, index=index)
        return (table.dropna(how="all") if len(dims) > 2 else table).reset_index()

    by_dims: dict[tuple[Hashable, ...], list[Hashable]] = defaultdict(list)
    for name, variable in result.variables.items():
        if (
            variable.dims
            and variable.size
            and name not in result.dims
            and not any(str(dim).endswith(_INTERNAL_DIMS) for dim in variable.dims)
        ):
            by_dims[variable.dims].append(name)
    for dims, names in by_dims.items():
        yield DataTable("_".join(map(str, dims)), partial(frame, dims, names))


def _stem(name: str) -> str:
    """Make a name fit for a file. Names hold users' labels, which may have slashes."""
    return re.sub(r"[^\w.+-]+", "_", name).encode()[:_LONGEST_NAME].decode(errors="ignore")


def _file_name(prefix: str, table: DataTable, taken: dict[Path, DataTable]) -> str:
    """Name a table's file, apart from any name that differs only in what a file system ignores."""
    stem = _stem(table.name)
    used = {path.name.casefold() for path in taken}
    while (name := f"{prefix}.{stem}{table.suffix}").casefold() in used:
        stem += "_"
    return name


def _outdated(summary: Path, prefix: str, wanted: list[Path]) -> list[Path]:
    """Find what an earlier export wrote and this one will not, and refuse to replace anything else."""
    beside = [path for path in summary.parent.iterdir() if path.name.startswith(f"{prefix}.")]
    recorded = _recorded(summary)
    if "files" in recorded:
        earlier = json.loads(recorded["files"])
    else:  # an export with no list of its files has few kinds of name
        ranked = re.compile(rf"{re.escape(prefix)}\.(axis|pc)\d+\.rnk")
        earlier = {path.name: None for path in beside if recorded and (path in wanted or ranked.fullmatch(path.name))}
    ours = [path for path in beside if path.name in earlier or (path == summary and recorded)]
    if foreign := [path for path in beside if path in (summary, *wanted) and path not in ours]:
        raise InputError(f"{listing(foreign)} is not from an earlier export, so it is kept. Choose another folder.")
    left = [path for path in ours if path not in (summary, *wanted)]
    edited = [path for path in left if earlier[path.name] not in (None, sha256_of(path))]
    for path in edited:
        notice(f"{path} is from an earlier result. It was kept, because it has been edited.")
    return [path for path in left if path not in edited]


def _recorded(summary: Path) -> dict[str, str]:
    """Empty unless the file is the summary of an export."""
    try:
        recorded: dict[Any, str] = pd.read_csv(summary, dtype=str).set_index("name")["value"].to_dict()
    except OSError, ValueError, KeyError:
        return {}
    return recorded if "pcabga_format" in recorded else {}
