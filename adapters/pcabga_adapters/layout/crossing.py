"""Whether a table is a long one, and which two of its columns name the genes and the samples."""

from itertools import chain, permutations
from typing import Any

import numpy as np
import pandas as pd

from pcabga.data.ids import as_text
from pcabga.data.labels import title_among
from pcabga_adapters.layout.long import constant_in
from pcabga_adapters.layout.orientation import are_listed
from pcabga_adapters.layout.titles import ASSAYED, GENE, OF_A_SAMPLE, SAMPLE, describes
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.text.body import Body, Layout
from pcabga_adapters.text.cells import share_of_numbers
from pcabga_adapters.text.header import Header

# Columns of numbers: too few to be a wide table's genes; values and a few that describe them; an instrument's export.
_TOO_FEW, _FEW, _MOST = 3, 6, 30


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


def crossed_columns(body: Body, layout: Layout, header: Header, options: ReadOptions) -> tuple[int, int] | None:
    """Return the same two columns, whatever their titles: each id of one meets most ids of the other.

    ``body`` is the table as it was read as a wide one. Such a table's labels may be crossed too, but its rows have
    ids of their own, or it has more columns of numbers than labels of a kind.
    """
    titles, n_rows, n_measured = header.titles, len(body.rows), len(layout.measured)
    if options.samples_in_rows:
        return None
    has_own_ids = layout.id_column is not None and (body.rows.index.is_unique or 2 * body.rows.index.nunique() > n_rows)
    # The positions of wells tell the rows of a long table apart too.
    id_title = titles[layout.id_column or 0]
    has_true_ids = has_own_ids and any(kind.fullmatch(id_title) for kind in (GENE, SAMPLE, OF_A_SAMPLE))
    if has_own_ids and n_measured > (_MOST if any(map(SAMPLE.fullmatch, titles)) else _FEW):
        return None
    columns: dict[int, Any] = {i: body.rows[title].to_numpy() for i, title in layout.annotations.items()}
    columns |= {} if layout.id_column is None else {layout.id_column: body.rows.index.to_numpy()}
    groups = {titles[i]: columns.pop(i) for i in list(columns) if title_among(titles[i], options.groups)}
    columns |= {i: body.values[:, at] for at, i in enumerate(layout.measured) if n_measured <= _MOST}
    may_be_numbers = 1 < n_measured <= _TOO_FEW and not has_own_ids
    ids = {
        i: pd.factorize(cells, use_na_sentinel=False)
        for i, cells in columns.items()
        if cells.dtype.kind == "O" or SAMPLE.fullmatch(titles[i]) or (may_be_numbers and not describes(titles[i]))
    }
    sizes = {i: len(distinct) for i, (_, distinct) in ids.items() if 1 < len(distinct) < n_rows}

    def signs_of_samples(i: int) -> int:
        return (
            2 * bool(SAMPLE.fullmatch(titles[i]))
            + bool(OF_A_SAMPLE.fullmatch(titles[i]))
            - bool(GENE.fullmatch(titles[i]) or ASSAYED.fullmatch(titles[i]))
            + are_listed(list(as_text(ids[i][1])), options)
            + bool(constant_in(ids[i][0], groups))
        )

    def are_crossed(sample: int, gene: int) -> bool:
        least, n_possible = min(sizes[sample], sizes[gene]), sizes[sample] * sizes[gene]
        if n_possible >= 2 * n_rows:
            return False
        n_pairs = int(np.count_nonzero(np.bincount(ids[gene][0] * sizes[sample] + ids[sample][0])))
        if n_possible >= 2 * n_pairs or {sample, gene} >= layout.measured.keys():
            return False
        if SAMPLE.fullmatch(titles[sample]) and ASSAYED.fullmatch(titles[gene]):
            return n_measured <= _MOST
        if n_pairs == n_rows and n_measured <= _FEW:
            return least > 2
        if has_true_ids or any(describes(titles[i]) and not ASSAYED.fullmatch(titles[i]) for i in (sample, gene)):
            return False
        is_narrow = n_measured < least or (n_measured <= _FEW and 2 * n_pairs > n_rows)
        return least > 2 and is_narrow and (not has_own_ids or signs_of_samples(sample) > 0)

    # With no other sign, genes are taken to outnumber samples.
    pairs = [pair for pair in permutations(sorted(sizes, reverse=True), 2) if are_crossed(*pair)]
    signs = {i: signs_of_samples(i) for i in set(chain(*pairs))}
    best = max(pairs, key=lambda p: (signs[p[0]], -signs[p[1]], sizes[p[0]] * sizes[p[1]], sizes[p[1]]), default=None)
    return best and (best[1], best[0])
