"""Genes matched to those of another table, or of gene sets: by their ids, and then through an annotation."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import as_text, given_ids, match_ids, normal_form, one_to_one
from pcabga.data.notices import notice
from pcabga.data.plugins import plugins
from pcabga.data.types import AnyVariable, Ints, Labels

type GeneSets = str | os.PathLike[str] | Mapping[str, Collection[str]]
"""A GMT file, or each set's name and its genes."""

NO_SYMBOL = ("", "na", "NA", "---", "null")

_NUMERIC_ID_TITLE = re.compile(r"(?i:entrez|ncbi|hgnc|(gene|\b|_)id\b)|[a-z]I[Dd]\b")
_SYMBOL_TITLE = re.compile(
    r"(?i)((pr|hgnc|mgi)[ ._])?(gene[ ._]?)?symbols?|.*\bgenes|(external_)?(gene|feature)[ ._]?names?"
)
_LEAST_AGREEMENT = 0.9


def match_genes(data: xr.DataArray | xr.Dataset, other: xr.DataArray | xr.Dataset, source: str) -> Ints:
    """Where each of the data's genes stands in another table, or -1. ``source`` is what notices call that table.

    A repeated id matches nothing, unless an annotation tells its copies apart. Two tables
    that list the very same ids in the same order are paired row by row, repeats and all.
    """
    ids, other_ids = as_text(given_ids(data, "gene")), as_text(given_ids(other, "gene"))
    match = match_ids(ids, other_ids)
    match.announce("gene id", source)
    where = match.where
    if match.n_matched < min(len(ids), len(other_ids)):
        where = _through_annotation(where, _names(data), _names(other), source)
        if np.array_equal(ids, other_ids) and ((where < 0) | (where == np.arange(len(ids)))).all():
            return np.arange(len(ids))
    return where


def _names(data: xr.DataArray | xr.Dataset) -> dict[str, Labels]:
    """The genes' ids, and each annotation that could name them: text, or numbers that are titled as ids."""
    names = {"ids": as_text(given_ids(data, "gene"))}
    for title, column in _annotations(data).items():
        if title != "original_gene" and (column.dtype.kind in "OUST" or _NUMERIC_ID_TITLE.search(title)):
            values = _symbols(column.values)
            known = values[values != ""]
            if 10 * len(set(known)) > len(known):  # not a chromosome or a biotype
                names[title] = values
    return names


def _annotations(data: xr.DataArray | xr.Dataset) -> dict[str, AnyVariable]:
    """By the titles that they have in a table. A result puts ``var_`` before those."""
    prefix = "var_" if isinstance(data, xr.Dataset) else ""
    of_genes = ((str(title), column) for title, column in data.coords.variables.items() if column.dims == ("gene",))
    return {title.removeprefix(prefix): column for title, column in of_genes if title != "gene"}


def _symbols(values: Labels | list[str | None]) -> Labels:
    """A probe that is listed as ``A /// B``, or a protein group as ``A;B``, counts for A."""
    firsts = (name.partition("///")[0].partition(";")[0].strip() for name in as_text(values))
    return np.array(["" if name in NO_SYMBOL else name for name in firsts], dtype=object)


def symbols_of(data: xr.DataArray | xr.Dataset, symbols: str | Mapping[str, str] | None = None) -> Labels | None:
    """Each gene's symbol, or empty text: as ``symbols`` says, or else from an annotation that is titled as symbols."""
    if isinstance(symbols, Mapping):
        return mapped(given_ids(data, "gene"), symbols)
    columns = {"gene": data.coords.variables["gene"]} | _annotations(data)
    if symbols is not None and symbols not in columns:
        raise InputError(f"The data has no gene annotation {symbols!r}. It has: {listing(columns, 20)}.")
    title = symbols or next(filter(_SYMBOL_TITLE.fullmatch, columns), None)
    return None if title is None else _symbols(columns[title].values)


def _through_annotation(where: Ints, names: dict[str, Labels], others: dict[str, Labels], source: str) -> Ints:
    """Pair the rest by the two columns that pair the most, of those that bear out the pairs already made."""
    free = ~np.isin(np.arange(len(others["ids"])), where)
    keys, other_keys = ({t: list(map(normal_form, c)) for t, c in side.items()} for side in (names, others))
    further = {}
    for title, other_title in list(product(names, others))[1:]:
        at = one_to_one(keys[title], other_keys[other_title])
        both = (at >= 0) & (where >= 0)
        if (at == where)[both].sum() >= _LEAST_AGREEMENT * both.sum():
            further[title, other_title] = np.where((where < 0) & free[at], at, -1)
    n_further = {titles: int((at >= 0).sum()) for titles, at in further.items()}
    if not any(n_further.values()):
        return where
    best = max(n_further, key=n_further.__getitem__)
    notice(f"Matched {counted(n_further[best], 'gene')} by their {best[0]} to the {best[1]} of {source}.")
    return np.maximum(where, further[best])


@dataclass(frozen=True)
class GeneSetMatch:
    """Gene sets in terms of a table's symbols. Several genes, such as the probes of an array, may share one."""

    symbols: Labels  # distinct, and sorted
    codes: Ints  # each gene's position among the symbols, or -1
    members: dict[str, Ints]  # for each set with a gene in the table, its positions among the symbols


def match_gene_sets(
    data: xr.DataArray | xr.Dataset,
    gene_sets: GeneSets,
    symbols: str | Mapping[str, str] | None = None,
    genes: Ints | slice = slice(None),
) -> GeneSetMatch:
    """Find the sets among some of the data's genes.

    ``symbols`` names a gene annotation, or maps ids to symbols as a chip does. Without it, the genes are known by
    their ids or by an annotation, whichever the sets use most.
    """
    sets = _members(gene_sets)
    chosen = None if symbols is None else symbols_of(data, symbols)
    listed = pd.Index(sorted({gene for members in sets.values() for gene in members}), dtype=object)
    columns = {
        title: column[genes] for title, column in (_names(data) if chosen is None else {"symbols": chosen}).items()
    }
    distinct = {title: pd.Index(sorted(set(column) - {""}), dtype=object) for title, column in columns.items()}
    matches = {title: match_ids(listed, found) for title, found in distinct.items()}
    title = max(matches, key=lambda title: matches[title].n_matched)
    if not matches[title].n_matched:
        raise InputError(
            f"No gene of the gene sets ({listing(listed, 3) or 'they are empty'}) is among the analysed genes "
            f"({listing(distinct[title] if len(distinct[title]) else given_ids(data, 'gene'), 3)}). "
            "Map their ids to symbols by reading the data with `chip`."
        )
    if symbols is None and title != "ids":
        notice(f"Matched the gene sets to the genes' {title}.")
    matches[title].announce("gene-set member", "the data")
    found = {name: np.unique(matches[title].where[listed.get_indexer(pd.Index(s))]) for name, s in sets.items()}
    return GeneSetMatch(
        distinct[title].to_numpy(),
        distinct[title].get_indexer(pd.Index(columns[title], dtype=object)),
        {name: at[at >= 0] for name, at in found.items() if (at >= 0).any()},
    )


def _members(gene_sets: GeneSets) -> dict[str, Labels]:
    sets = gene_sets if isinstance(gene_sets, Mapping) else plugins("pcabga.readers")["gene_sets"].load()(gene_sets)
    if words := [name for name, members in sets.items() if isinstance(members, str)]:
        raise InputError(f"The gene set {listing(words)} is one piece of text. Give each set as a list of its genes.")
    return {name: as_text(list(members)) for name, members in sets.items()}


def mapped(ids: Labels, chip: Mapping[str, str]) -> Labels:
    """Each id's symbol on a chip. It is empty where the chip has none."""
    codes, distinct = pd.factorize(as_text(ids))
    match = match_ids(distinct, list(chip))
    match.announce("id", "the chip")
    return _symbols([*chip.values(), None])[match.where][codes]
