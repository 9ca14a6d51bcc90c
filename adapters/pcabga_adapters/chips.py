"""A chip applied to a table: symbols for its probes, or genes for its transcripts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, counted, listing
from pcabga.data.genes import mapped
from pcabga.data.ids import as_text, given_ids, one_to_one
from pcabga.data.notices import notice
from pcabga.data.types import Labels
from pcabga_adapters.labelled import annotated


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
    sums = pd.DataFrame(data.values[known]).groupby(genes[known]).sum(min_count=1)
    lost = f", and left out {int((~known).sum()):,} that the chip does not list" if not known.all() else ""
    notice(f"Summed {counted(int(known.sum()), 'transcript')} to {counted(len(sums), 'gene')}{lost}.")
    coords = {name: c for name, c in data.coords.variables.items() if "gene" not in c.dims}
    attrs = {key: value for key, value in data.attrs.items() if key != "features"}
    return xr.DataArray(sums.to_numpy(), coords | {"gene": sums.index.to_numpy()}, data.dims, data.name, attrs)
