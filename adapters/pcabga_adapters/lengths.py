"""Estimated counts, freed of the changes in a gene's length that come with a change of isoform.

This is tximport's lengthScaledTPM (Soneson, Love and Robinson 2015). A reader that knows each value's effective length
passes it on as a coordinate, which is used here and then dropped.
"""

import numpy as np
import xarray as xr

from pcabga.data.notices import notice
from pcabga_adapters.labelled import LENGTHS


def length_scaled(data: xr.DataArray, name: str) -> xr.DataArray:
    """Return the counts that each gene would have at its mean length over the samples, with the same totals."""
    if LENGTHS not in data.coords:
        return data
    lengths, data = data[LENGTHS].values, data.drop_vars(LENGTHS)
    if data.attrs.get("features") == "transcripts":
        return data
    known = lengths > 0
    logs = np.log(np.where(known, lengths, 1))
    # A gene with no reads in a sample has no length there, and takes the geometric mean of the others.
    lengths = np.where(known, lengths, np.exp(logs.sum(axis=1) / known.sum(axis=1).clip(1))[:, None])
    factors = lengths.mean(axis=1, keepdims=True) / lengths
    if np.allclose(factors, 1):
        return data
    notice(
        f"Corrected the counts of {name} for each gene's transcript lengths in each sample, as tximport's "
        'lengthScaledTPM does. For the counts as they are, as 3\' tag sequencing needs, pass `layer="counts"`.'
    )
    scaled = data.values * factors
    totals = np.nansum(scaled, axis=0)
    return data.copy(data=scaled * (np.nansum(data.values, axis=0) / np.where(totals > 0, totals, 1)))
