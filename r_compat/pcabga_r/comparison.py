"""Our numbers beside ade4's. This needs no R, so it also serves for recorded outputs."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from pcabga.data.types import Floats

_TIED = 1e-6  # eigenvalues this close, as a fraction of the first, determine only the subspace of their axes
_ON_AXES = ("loading", "gene_score", "centroid", "score", "test_score")


def differences(ours: xr.Dataset, theirs: Mapping[str, Floats], prefix: str = "") -> dict[str, float]:
    """For each quantity that both have, the largest difference as a fraction of ade4's largest value."""
    theirs = {name.removeprefix(prefix): values for name, values in theirs.items() if name.startswith(prefix)}
    names = [name for name in ("eigenvalue", "inertia_ratio", *_ON_AXES) if name in ours and name in theirs]
    eigenvalue = theirs["eigenvalue"].ravel()
    if len(eigenvalue) != ours.sizes["axis"]:
        return {prefix + name: np.inf for name in names}
    ours = ours.isel(gene=ours["selected"].values)
    weighted = ours["loading"].transpose("gene", "axis").values * ours["gene_weight"].values[:, None]
    rotation = _alignment(weighted.T @ theirs["loading"], eigenvalue)
    found = {}
    for name in names:
        mine = ours[name].transpose(..., "axis").values @ rotation if name in _ON_AXES else ours[name].values
        gap = np.abs(mine - theirs[name].reshape(mine.shape)).max() / np.abs(theirs[name]).max()
        found[prefix + name] = float(np.nan_to_num(gap, nan=np.inf))  # a NaN on either side is a failure
    return found


def _alignment(cosines: Floats, eigenvalue: Floats) -> Floats:
    """The signs, and for tied eigenvalues the rotations, that take our axes closest to theirs."""
    rotation = np.zeros(cosines.shape)
    breaks = np.flatnonzero(-np.diff(eigenvalue) > _TIED * eigenvalue[0]) + 1
    for tied in np.split(np.arange(len(eigenvalue)), breaks):
        left, _, right = np.linalg.svd(np.nan_to_num(cosines[np.ix_(tied, tied)]))
        rotation[np.ix_(tied, tied)] = left @ right
    return rotation
