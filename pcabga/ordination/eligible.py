"""Which genes a study may use: those that were asked for, and that its test set has too."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.admit import table_of
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.ids import match_ids
from pcabga.data.notices import notice
from pcabga.data.probes import Probes
from pcabga.data.types import Mask
from pcabga.preprocess.missing import count_missing, usable_genes
from pcabga.preprocess.recipe import Recipe

_LEAST_SHARE_OF_GENES_IN_COMMON = 0.05


def eligible_genes(data: xr.DataArray, genes: ArrayLike | None) -> Mask:
    if genes is None:
        return np.ones(data.sizes["gene"], dtype=bool)
    wanted, ids = np.asarray(genes), data.indexes["gene"]
    if wanted.dtype == bool:
        if wanted.shape != (len(ids),):
            raise InputError(f"`genes` has {wanted.size} values, but the data has {len(ids)} genes.")
        return wanted
    where = match_ids(pd.unique(wanted), ids).where
    if (where < 0).any():
        raise InputError(f"The data has no gene {listing(pd.unique(wanted)[where < 0])}. Pass only genes that it has.")
    return np.isin(np.arange(len(ids)), where)


def shared_genes(data: xr.DataArray, test: xr.DataArray, eligible: Mask, recipe: Recipe) -> Mask:
    ids, test_ids = data.indexes["gene"], test.indexes["gene"]
    probes = Probes.of(data, test)
    shared = eligible & probes.is_found
    if shared.sum() < max(_LEAST_SHARE_OF_GENES_IN_COMMON * min(int(eligible.sum()), len(test_ids)), 1):
        raise InputError(
            f"The training data ({listing(ids, 3)}) and the test data ({listing(test_ids, 3)}) have only "
            f"{counted(int(shared.sum()), 'gene')} in common. Give both the same kind of gene id."
        )
    if recipe.missing == "drop" and test.dtype.kind == "f":
        shared[shared] = usable_genes(
            *count_missing(probes.collapsed(table_of(test), np.flatnonzero(shared))), recipe, test
        )
    if (shared != eligible).any():
        notice(f"Fitted on the {shared.sum():,} of {eligible.sum():,} genes that are shared with the test data.")
    return shared
