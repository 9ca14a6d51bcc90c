"""Which columns of a new table measure each gene of another: one or, across platforms, several probes."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import counted, listing
from pcabga.data.genes import match_genes, symbols_of
from pcabga.data.ids import as_text, given_ids, normal_form
from pcabga.data.matrices import is_sparse, ratio
from pcabga.data.notices import notice
from pcabga.data.table import Table
from pcabga.data.types import Ints, Mask, Matrix


@dataclass(frozen=True)
class Probes:
    """Pairs of a gene and a column that measures it, in the order of the genes."""

    gene: Ints
    column: Ints
    n_genes: int

    @classmethod
    def of(cls, data: xr.DataArray | xr.Dataset, new: xr.DataArray) -> Probes:
        """Match the genes one to one. Any that is left takes all spare columns of its name."""
        where = match_genes(data, new, "the new data")
        pairs = pd.DataFrame({"gene": np.flatnonzero(where >= 0), "column": where[where >= 0]})
        if len(pairs) < min(len(where), new.sizes["gene"]):
            sides = _names(data, pairs["gene"], "gene"), _names(new, pairs["column"], "column")
            by_name = max((left.merge(spare, on="name") for left, spare in product(*sides)), key=_n_genes)
            if _are_the_same_copies(by_name):
                notice(
                    f"Could not tell the copies of a repeated gene id apart in the new data: {_listed(data, by_name)}."
                )
            elif len(by_name):
                notice(
                    f"Matched {counted(_n_genes(by_name), 'gene')} with several probes on either platform by name "
                    f"({_listed(data, by_name)}). Each took the mean of its probes in the new data."
                )
                pairs = pd.concat([pairs, by_name]).sort_values(["gene", "column"])
        return cls(pairs["gene"].to_numpy(), pairs["column"].to_numpy(), len(where))

    @property
    def is_found(self) -> Mask:
        return np.bincount(self.gene, minlength=self.n_genes) > 0

    def collapsed(self, table: Table, genes: Ints) -> Table:
        """Return some ascending genes that were found, each as the mean of its probes that have a value."""
        from scipy import sparse

        wanted = np.isin(self.gene, genes)
        table, owner = table.genes(self.column[wanted]), np.searchsorted(genes, self.gene[wanted])
        if len(owner) == len(genes):
            return table
        members = sparse.csr_array((np.ones(len(owner)), (np.arange(len(owner)), owner)))
        sizes = np.bincount(owner)

        def means(chunk: Matrix, _: slice) -> Matrix:
            if is_sparse(chunk):
                return (chunk @ members @ sparse.diags_array(1 / sizes)).tocsr().sorted_indices()
            n_present = ~np.isnan(chunk) @ members
            return np.where(n_present, ratio(np.nan_to_num(chunk) @ members, n_present), np.nan)

        return table.then(means, np.zeros(len(genes)))


def _names(data: xr.DataArray | xr.Dataset, taken: pd.Series[int], title: str) -> list[pd.DataFrame]:
    """List the genes that are not taken, with their ids; and again with their symbols, if there are any."""
    spare, symbols = np.setdiff1d(np.arange(data.sizes["gene"]), taken), symbols_of(data)
    columns = [as_text(given_ids(data, "gene")), *([] if symbols is None else [symbols])]
    named = (pd.DataFrame({title: spare, "name": list(map(normal_form, column[spare]))}) for column in columns)
    return [names[names["name"] != ""] for names in named]


def _are_the_same_copies(pairs: pd.DataFrame) -> bool:
    """Both tables repeat each name equally often, so they are of one platform, and a mean would stand for no copy."""
    copies = pairs.groupby("name").nunique()
    return bool(len(copies) and ((copies["gene"] == copies["column"]) & (copies["gene"] > 1)).all())


def _listed(data: xr.DataArray | xr.Dataset, pairs: pd.DataFrame) -> str:
    return listing(np.unique(given_ids(data, "gene")[pairs["gene"]]))


def _n_genes(pairs: pd.DataFrame) -> int:
    return int(pairs["gene"].nunique())
