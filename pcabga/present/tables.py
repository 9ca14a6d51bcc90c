"""A result as tidy tables, and as JSON."""

import json
import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.present.kinds import summary_of
from pcabga.present.parts import Export, Spelling
from pcabga.results.atomic import make_folder
from pcabga.results.cube import parameters_of
from pcabga.results.spreadsheet import write_table

_LONG_DIMENSIONS = {"gene", "sample", "permutation", "shown_gene", "shown_sample", "other_pc", "gene_set"}


def export(result: xr.Dataset, folder: str | os.PathLike[str], prefix: str = "result") -> list[Path]:
    """Write every variable as tidy CSV, one file for each set of dimensions, and a GSEA .rnk for each axis."""
    make_folder(folder)
    written = []
    for name, table in (*_tidy_tables(result), *_exports(result)):
        written.append(Path(folder) / f"{prefix}.{name}")
        write_table(table, written[-1], header=name.endswith(".csv"))
    return written


def _tidy_tables(result: xr.Dataset) -> Iterator[tuple[str, pd.DataFrame]]:
    by_dims: dict[tuple[Hashable, ...], list[Hashable]] = defaultdict(list)
    for name, variable in result.variables.items():
        if name not in result.dims:
            by_dims[variable.dims].append(name)
    scalars = {name: result[name].item() for name in by_dims.pop((), [])} | result.attrs
    yield (
        "summary.csv",
        pd.DataFrame({"name": list(scalars), "value": pd.Series(list(scalars.values()), dtype=object)}),
    )
    for dims, names in by_dims.items():
        index = pd.MultiIndex.from_product([result[dim].values for dim in dims], names=dims)
        table = pd.DataFrame({name: result[name].values.ravel() for name in names}, index=index)
        yield (f"{'_'.join(map(str, dims))}.csv", (table.dropna(how="all") if len(dims) > 2 else table).reset_index())


def _exports(result: xr.Dataset) -> Iterator[tuple[str, pd.DataFrame]]:
    for section in summary_of(result).walk():
        yield from ((part.name, part.frame()) for part in section.parts if isinstance(part, Export))


def as_json(result: xr.Dataset, spell: Spelling) -> str:
    """The findings, and every variable that is not as long as the genes or the training samples."""
    short = {
        str(name): _nested(values)
        for name, values in result.data_vars.items()
        if _LONG_DIMENSIONS.isdisjoint(values.dims)
    }
    record = {
        "command": result.attrs["command"],
        "findings": [spell(finding) for finding in summary_of(result).findings],
        "notices": spell(result.attrs.get("notices", "")).splitlines(),
        "parameters": parameters_of(result),
        "inputs": json.loads(result.attrs["inputs"]),
    }
    return json.dumps(record | short, indent=2, allow_nan=False)


def _nested(values: xr.DataArray) -> Any:
    labels = [[str(label) for label in values[dim].values] for dim in values.dims]

    def level(cells: Any, depth: int) -> Any:
        if depth < len(labels):
            return {label: level(cell, depth + 1) for label, cell in zip(labels[depth], cells, strict=True)}
        return None if isinstance(cells, float) and not np.isfinite(cells) else cells

    return level(values.values.tolist(), 0)
