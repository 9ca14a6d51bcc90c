"""Where every table ends whose format does not declare its samples: text, workbooks, R's frames and matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import match_ids
from pcabga.data.labels import title_among
from pcabga.data.notices import notice
from pcabga_adapters.labelled import is_summary, labelled_table, selection
from pcabga_adapters.layout.evidence import CONSTANT, UNLIKE, bookkeeping, empty_columns, no_samples
from pcabga_adapters.layout.lineages import higher_ranks
from pcabga_adapters.layout.orientation import are_listed
from pcabga_adapters.layout.titles import COVARIATE, LABEL, STATISTIC
from pcabga_adapters.options import ReadOptions


def sorted_out(
    name: str, values: NDArray[Any], genes: pd.DataFrame, samples: pd.DataFrame, options: ReadOptions
) -> xr.DataArray:
    """The genes x samples table, with the numbers that only describe its genes or samples moved to annotations."""
    gene_ids = genes.index.tolist()
    named = {title_among(title, gene_ids) for title in (*options.annotations, *options.groups)}
    known = {title.casefold() for title in (*gene_ids, *genes, *samples.index, *samples)} if options.annotations else ()
    if unknown := [title for title in options.annotations if title.casefold() not in known]:
        titles = listing([*genes, *samples.index, *samples], 20)
        raise InputError(f"{name} has no column or row {listing(unknown)}. It has: {titles}.")

    describes = genes.index.str.fullmatch(f"{LABEL.pattern}|{COVARIATE.pattern.removeprefix('(?i)')}")
    if unasked := [gene for gene in genes.index[describes] if gene not in named]:
        notice(f"Read {listing(unasked)} in {name} as an annotation of the samples, not as a gene.")
    higher = higher_ranks(name, values, gene_ids)
    by_value = {
        i: why
        for i, why in bookkeeping(values.T, gene_ids).items()
        if not (describes[i] or higher[i] or gene_ids[i] in named or gene_ids[i] in options.known_genes)
    }
    if by_value:
        notice(f"Not read as genes of {name}: {listing(f'{gene_ids[i]} ({why})' for i, why in by_value.items())}.")
    coded = describes | genes.index.isin(named) | np.isin(np.arange(len(genes)), list(by_value))
    if coded.any():
        samples = samples.assign(**_as_annotations(dict(zip(genes.index[coded], values[coded], strict=True))))
    if (dropped := coded | higher).any():
        values, genes = values[selection(~dropped)], genes[~dropped]

    reasons = _not_samples(values[selection(~is_summary(genes.index))], samples.index.tolist(), options)
    doubts = [i for i, reason in reasons.items() if reason in (CONSTANT, UNLIKE)]
    if doubts and not are_listed(samples.index.tolist(), options):  # only a sheet that omits them settles it
        kept_reasons = listing([f"{samples.index[i]} ({reasons.pop(i)})" for i in doubts], 10)
        notice(f"Kept as samples of {name}: {kept_reasons}. If one is no sample, name it in `annotations`.")
    if reasons:
        named_reasons = listing((f"{samples.index[i]} ({reason})" for i, reason in reasons.items()), 10)
        notice(f"Not read as samples of {name}: {named_reasons}. If one is a sample, list it in a sample sheet.")
        genes = genes.assign(**_as_annotations({samples.index[i]: values[:, i] for i in reasons}))
        kept = ~np.isin(np.arange(len(samples)), list(reasons))
        values, samples = values[:, selection(kept)], samples[kept]
    return labelled_table(values, genes, samples)


def _not_samples(values: NDArray[Any], titles: list[str], options: ReadOptions) -> dict[int, str]:
    reasons = empty_columns(values, titles) | bookkeeping(values, titles)
    reasons |= {i: "a statistic" for i, title in enumerate(titles) if STATISTIC.fullmatch(title)}
    reasons |= {i: "as asked" for i, title in enumerate(titles) if title in options.annotations}
    rest = np.delete(np.arange(len(titles)), list(reasons))
    by_value = no_samples(values[:, rest] if reasons else values, [titles[i] for i in rest])
    reasons |= {int(rest[i]): reason for i, reason in by_value.items()}
    return {
        i: reasons[i] for i in sorted(reasons) if titles[i] in options.annotations or not is_listed(i, titles, options)
    }


def is_listed(column: int, titles: list[str], options: ReadOptions) -> bool:
    """Whether a sample sheet has this column among its samples."""
    matches = (match_ids(titles, listed) for listed in options.listed)
    return any(match.where[column] >= 0 and match.n_matched > 1 for match in matches)


def _as_annotations(columns: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {title: cells.astype(np.int64) if (cells % 1 == 0).all() else cells for title, cells in columns.items()}
