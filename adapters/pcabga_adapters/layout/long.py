"""Long tables, with one row for each gene in each sample."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import as_text, match_ids
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga_adapters.labelled import frame, labelled_table, require_size
from pcabga_adapters.layout.evidence import is_running_number
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import share_of_numbers, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

_THRESHOLD_CYCLE = re.compile(r"(?i)((mean|avg|average|raw|delta|d|\u0394)[ _.]?)*c(t|q|p|rt)([ _.]?(mean|values?))?")
_IF_WIDE = "If each row is a whole sample, pass `samples_in_rows=True`."


def read_long(grid: Grid, header: Header, gene: int, sample: int, options: ReadOptions) -> xr.DataArray:
    """A column that has one value in each sample, or in each gene, is its annotation. The other holds the values."""
    titles = titled(header.titles, (i for i, title in enumerate(header.titles) if title and i not in (gene, sample)))
    numeric = {i: title for i, title in titles.items() if not share_of_numbers(header.columns[i]) < 0.2}
    notes = {i: title for i, title in titles.items() if i not in numeric}
    layout = Layout(len(header.titles), gene, numeric, notes | {sample: ""}, nouns=("gene", "column"))
    numbers, rows, _ = read_body(grid, header.row.end, layout, options.decimal)
    rows[list(numeric.values())] = numbers
    if (is_blank := rows[""].isna().to_numpy()).any() and not is_blank.all():
        notice(f"Left out {counted(int(is_blank.sum()), 'row')} of {grid.name} with no {header.titles[sample]}.")
        rows = rows[~is_blank]
    rows[""] = rows[""] if rows[""].dtype == "str" else as_text(rows[""])
    (in_gene, genes), (in_sample, samples) = pd.factorize(rows.index), pd.factorize(rows[""])
    require_size(len(genes), len(samples), grid.name)
    repeated = pd.Index(in_gene * len(samples) + in_sample).duplicated()
    if repeated.any() and (controls := _unlabelled(rows, set(samples[in_sample[repeated]]), options)):
        notice(f"Left out {listing(controls)} of {grid.name}: measured more than once, and in no group.")
        kept = ~rows[""].isin(controls).to_numpy()
        rows, repeated = rows[kept], repeated[kept]
        (in_gene, genes), (in_sample, samples) = pd.factorize(rows.index), pd.factorize(rows[""])

    columns = {title: rows[title].to_numpy() for title in rows if title}
    of_samples = constant_in(in_sample, columns)
    of_genes = constant_in(in_gene, {title: cells for title, cells in columns.items() if title not in of_samples})
    varying = [title for title in numeric.values() if title not in {*of_samples, *of_genes, *options.annotations}]
    varying = [title for title in varying if not is_running_number(columns[title])] or varying
    ids = f"{header.titles[gene]} (genes) and {header.titles[sample]} (samples)"
    if repeated.any():
        pairs = pd.factorize(in_gene * len(samples) + in_sample)[0]
        agreeing = constant_in(pairs, {title: columns[title] for title in varying})
        if title_among(options.layer or "", agreeing) is None:
            choice = f"choose a column in which they agree ({listing(agreeing)}) with `layer`, " if agreeing else ""
            raise InputError(
                f"{grid.name}, read by {ids}, has several rows for the gene {genes[in_gene[repeated][0]]} in the "
                f"sample {samples[in_sample[repeated][0]]}. Keep one row for each, {choice}or name other columns "
                f"with `id_column` and `sample_column`. {_IF_WIDE}"
            )
    if not varying or (len(varying) > 1 and options.layer is None):
        found = (
            f"several columns of values: {listing(varying, 20)}. Choose one with `layer`" if varying else "no values"
        )
        raise InputError(f"{grid.name} has a row for each gene in each sample, and {found}. {_IF_WIDE}")
    layer = options.chosen_layer(varying, grid.name)
    notice(f"Read {grid.name} as a long table of {layer}, by {ids}.")
    if _THRESHOLD_CYCLE.fullmatch(layer):
        notice(
            f"A higher {layer} means lower expression, so a gene that is called up in {grid.name} is repressed. "
            "For the usual direction, change the sign of that column, and its title."
        )
    values = np.full((len(genes), len(samples)), np.nan)
    values[in_gene, in_sample] = columns[layer]
    return labelled_table(
        values, frame(genes, of_genes), frame(samples, of_samples), layer=layer, rows="single values", id_column=ids
    )


def _unlabelled(rows: pd.DataFrame, samples: set[str], options: ReadOptions) -> list[str]:
    """Return those of the samples that have no group while others have one, as the controls on each plate do."""
    everyone = list(rows[""].unique())
    labelled = {everyone[i] for ids in options.listed for i in np.flatnonzero(match_ids(everyone, ids).where >= 0)}
    if named := [title for title in map(str, rows) if title_among(title, options.groups)]:
        labelled = set(rows[""][rows[named].notna().any(axis=1)])
    return sorted(samples - labelled) if labelled else []


def constant_in(owner: Ints, columns: dict[Any, Any]) -> dict[str, Any]:
    first = np.unique(owner, return_index=True)[1]
    codes = {title: pd.factorize(cells)[0] for title, cells in columns.items()}
    return {title: columns[title][first] for title, code in codes.items() if (code == code[first][owner]).all()}
