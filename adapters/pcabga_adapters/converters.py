"""What the analyses ask, by entry point, about input that is not a DataArray. None means "not mine"."""

import os
import sys
from typing import Any

import xarray as xr


def from_anndata(data: Any) -> xr.DataArray | None:
    if "anndata" not in sys.modules or not isinstance(data, sys.modules["anndata"].AnnData):
        return None
    from pcabga_adapters import annotated_data

    return annotated_data.from_anndata(data)


def from_path(data: Any, groups: Any = None) -> xr.DataArray | None:
    if not isinstance(data, str | os.PathLike):
        return None
    from pcabga_adapters.reading import read

    names = [groups] if isinstance(groups, str) else groups if isinstance(groups, list | tuple) else []
    are_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return read(data, groups=names if are_names else None)
