"""Gene symbols, from a chip or from an annotation of the data."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.plugins import plugins
from pcabga.data.types import Labels

Symbols: TypeAlias = str | os.PathLike[str] | Mapping[str, str]
"""The name of a gene annotation, each id's symbol, or the path of a CHIP file."""

_USUAL_NAMES = ("symbol", "gene_symbol", "gene_symbols", "pr_gene_symbol", "gene_name", "gene_names", "feature_name")
_NO_SYMBOL = ("na", "NA", "---", "null")


def symbols_of(data: xr.DataArray, symbols: Symbols | None = None) -> Labels | None:
    """Each gene's symbol, or empty text. Unless ``symbols`` says where, from an annotation with a usual name."""
    annotations = [str(name) for name, c in data.coords.variables.items() if c.dims == ("gene",)]
    if symbols is None:
        plain = {name.lower().replace(" ", "_").replace(".", "_"): name for name in annotations}
        return next((_tidied(data[plain[name]].data) for name in _USUAL_NAMES if name in plain), None)
    if isinstance(symbols, str) and symbols in annotations:
        return _tidied(data[symbols].data)
    if not isinstance(symbols, Mapping):
        if not Path(symbols).expanduser().is_file():
            raise InputError(
                f"`symbols` is {str(symbols)!r}, which is neither a CHIP file nor a gene annotation of the data. "
                f"It has: {listing(annotations, 20)}."
            )
        symbols = plugins("pcabga.gene_files")["chip"].load()(symbols)
    chip, ids = pd.Series(symbols, dtype=object), given_ids(data)
    found = _tidied(chip.set_axis(chip.index.astype(str)).reindex(ids).to_numpy())
    if (found == "").all():
        raise InputError(
            f"No gene of the data ({listing(ids, 3)}) is among the ids that `symbols` maps ({listing(chip.index, 3)}). "
            "Pass the chip that belongs to this table."
        )
    return found


def given_ids(data: xr.DataArray) -> Labels:
    """The genes' ids as text, before any repeats were numbered."""
    return data["original_gene" if "original_gene" in data.coords else "gene"].values.astype(str).astype(object)


def _tidied(names: Labels) -> Labels:
    """A probe that is listed as ``A /// B`` counts for A."""
    given = Factor.of(names)
    firsts = (str(level).split("///")[0].strip() for level in given.levels)
    return np.array([*("" if name in _NO_SYMBOL else name for name in firsts), ""], dtype=object)[given.codes]
