"""Long tables, with one row for each gene in each sample."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga_adapters.labelled import frame, labelled_table, require_size
from pcabga_adapters.layout.titles import GENE, OF_A_SAMPLE, SAMPLE
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import share_of_numbers, titled
from pcabga_adapters.text.grid import Grid
from pcabga_adapters.text.header import Header

_MOST_COLUMNS_OF_VALUES = 6


def long_columns(header: Header, options: ReadOptions) -> tuple[int, int] | None:
    """The columns of gene ids and of sample ids, if the table has both, and one of them repeats itself."""
    titles = header.titles
    gene = title_among(options.id_column or "", filter(None, titles)) or next(filter(GENE.fullmatch, titles), None)
    sample = title_among(options.sample_column or "", filter(None, titles)) or next(
        (title for kind in (SAMPLE, OF_A_SAMPLE) for title in titles if kind.fullmatch(title)), None
    )
    if gene is None or sample is None or gene == sample or options.samples_in_rows:
        return None
    pair = titles.index(gene), titles.index(sample)
    genes, samples = (header.columns[i] for i in pair)
    # A wide table may have a single sample that is called "sample".
    holds_ids = share_of_numbers(samples) < 0.5 or 2 * len(set(genes)) <= len(genes) or len(set(samples)) == 1
    return pair if holds_ids and min(len(set(genes)), len(set(samples))) < len(genes) else None


def crossed_columns(rows: pd.DataFrame, layout: Layout, header: Header) -> tuple[int, int] | None:
    """The same two columns, whatever their titles: each id of one meets most ids of the other, and only once.

    ``rows`` has the text of a table that was read as a wide one. Genes are taken to outnumber samples.
    """
    if len(layout.measured) > _MOST_COLUMNS_OF_VALUES:
        return None
    texts = {i: rows[title] for i, title in layout.annotations.items() if rows[title].dtype.kind == "O"}
    ids = texts if layout.id_column is None else {layout.id_column: rows.index, **texts}
    codes = {i: pd.factorize(column.to_numpy())[0] for i, column in ids.items()}
    for sample, gene in combinations(sorted(codes, key=lambda i: (codes[i].max(), -i)), 2):
        n_samples, n_genes = codes[sample].max() + 1, codes[gene].max() + 1
        is_full = n_samples > 2 and n_genes < len(rows) and n_samples * n_genes < 2 * len(rows)
        if is_full and pd.Index(codes[gene] * n_samples + codes[sample]).is_unique:
            return (sample, gene) if GENE.fullmatch(header.titles[sample]) else (gene, sample)
    return None


def read_long(grid: Grid, header: Header, gene: int, sample: int, options: ReadOptions) -> xr.DataArray:
    """A column that has one value in each sample, or in each gene, is its annotation. The other holds the values."""
    titles = titled(header.titles, (i for i, title in enumerate(header.titles) if title and i not in (gene, sample)))
    numeric = {i: title for i, title in titles.items() if not share_of_numbers(header.columns[i]) < 0.2}
    notes = {i: title for i, title in titles.items() if i not in numeric}
    layout = Layout(len(header.titles), gene, numeric, notes | {sample: ""}, nouns=("gene", "column"))
    numbers, rows, _ = read_body(grid, header.row.end, layout, options.decimal)
    (in_gene, genes), (in_sample, samples) = pd.factorize(rows.index), pd.factorize(rows.pop("").astype(str))
    require_size(len(genes), len(samples), grid.name)
    if (repeated := pd.Index(in_gene * len(samples) + in_sample).duplicated()).any():
        raise InputError(
            f"{grid.name} has several rows for the gene {genes[in_gene[repeated][0]]} in the sample "
            f"{samples[in_sample[repeated][0]]}. Name the columns that tell its rows apart with `id_column` and "
            "`sample_column`, or keep one row for each."
        )
    columns = {title: rows[title].to_numpy() for title in rows} | dict(zip(numeric.values(), numbers.T, strict=True))
    of_samples = _constant_in(in_sample, columns)
    of_genes = _constant_in(in_gene, {title: cells for title, cells in columns.items() if title not in of_samples})
    varying = [title for title in numeric.values() if title not in {*of_samples, *of_genes, *options.annotations}]
    if not varying or (len(varying) > 1 and options.layer is None):
        found = f"several columns of values: {listing(varying)}. Choose one with `layer`" if varying else "no values"
        raise InputError(f"{grid.name} has a row for each gene in each sample, and {found}.")
    layer = options.chosen_layer(varying, grid.name)
    ids = f"{header.titles[gene]} (genes) and {header.titles[sample]} (samples)"
    notice(f"Read {grid.name} as a long table of {layer}, by {ids}.")
    values = np.full((len(genes), len(samples)), np.nan)
    values[in_gene, in_sample] = columns[layer]
    return labelled_table(
        values, frame(genes, of_genes), frame(samples, of_samples), layer=layer, rows="single values", id_column=ids
    )


def _constant_in(owner: Ints, columns: dict[Any, Any]) -> dict[str, Any]:
    first = np.unique(owner, return_index=True)[1]
    codes = {title: pd.factorize(cells)[0] for title, cells in columns.items()}
    return {title: columns[title][first] for title, code in codes.items() if (code == code[first][owner]).all()}
