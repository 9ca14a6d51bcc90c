"""A chip applied to a table: symbols for its probes, or genes for its transcripts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.genes import mapped
from pcabga.data.ids import as_text, given_ids, one_to_one
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Labels
from pcabga_adapters.labelled import LENGTHS, annotated


def with_chip(data: xr.DataArray, chip: Mapping[str, str], name: str) -> xr.DataArray:
    """A table that already has symbols gets their probes instead, by which it is matched to one that has only those."""
    ids, of_transcripts = as_text(given_ids(data, "gene")), data.attrs.get("features") == "transcripts"
    # kallisto keeps the whole of GENCODE's header, ENST...|ENSG...|..., as the id.
    symbols = mapped(np.array([name.partition("|")[0] for name in ids]) if of_transcripts else ids, chip)
    unknown = f"The chip ({listing(chip, 3)}) lists none of the ids in {name} ({listing(ids, 3)})."
    if of_transcripts:
        if (symbols == "").all():
            raise InputError(f"{unknown} Pass one that maps these transcripts to genes.")
        return _summed(data, symbols)
    probes = np.array([*chip, ""], dtype=object)[one_to_one(ids, list(chip.values()))]
    if (symbols == "").all() and (probes == "").all():
        notice(unknown)
        return data
    title, names = ("symbol", symbols) if (symbols != "").sum() >= (probes != "").sum() else ("probe", probes)
    return annotated(data, pd.DataFrame({title: np.where(names == "", np.nan, names)}), "gene")


def _summed(data: xr.DataArray, genes: Labels) -> xr.DataArray:
    known = genes != ""

    def by_gene(values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values[known]).groupby(genes[known]).sum(min_count=1)

    sums = by_gene(data.values)
    lost = f", and left out {int((~known).sum()):,} that the chip does not list" if not known.all() else ""
    notice(f"Summed {counted(int(known.sum()), 'transcript')} to {counted(len(sums), 'gene')}{lost}.")
    coords = {name: c for name, c in data.coords.variables.items() if "gene" not in c.dims}
    if LENGTHS in data.coords:
        # A gene's length is that of its transcripts, weighted by their abundances, which are reads per base.
        abundances = by_gene((data / data[LENGTHS].where(data[LENGTHS] > 0)).values)
        coords[LENGTHS] = xr.Variable(data.dims, (sums / abundances.where(abundances > 0)).to_numpy())
    attrs = {key: value for key, value in data.attrs.items() if key != "features"}
    return xr.DataArray(sums.to_numpy(), coords | {"gene": sums.index.to_numpy()}, data.dims, data.name, attrs)
