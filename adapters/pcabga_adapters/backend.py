"""The xarray backend. xarray imports this module for every user, so it imports nothing of ours until used."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xarray import Dataset, Variable
from xarray.backends import BackendEntrypoint

# Generic names such as .csv are left to other backends, and open with engine="pcabga".
_ENDINGS = (".gct", ".gctx", ".res", "series_matrix.txt")
# xarray passes these to every backend. Our formats encode nothing, so there is nothing for them to turn off.
_DECODERS = ("mask_and_scale", "decode_times", "decode_timedelta", "concat_characters", "use_cftime", "decode_coords")


class PcabgaBackend(BackendEntrypoint):
    description = "Gene-expression tables (GCT, RES, GEO series matrix and more), through pcabga.read"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", *_DECODERS)

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        if not isinstance(filename_or_obj, str | os.PathLike):
            return False
        from pcabga_adapters.formats import added
        from pcabga_adapters.source import Source

        source = Source(Path(filename_or_obj))
        return source.ends_in(*_ENDINGS) or bool(added.FORMAT.recognises(source))

    def open_dataset(
        self, filename_or_obj: Any, *, drop_variables: str | Iterable[str] | None = None, **keywords: Any
    ) -> Dataset:
        from pcabga_adapters.reading import read

        data = read(filename_or_obj, **{name: value for name, value in keywords.items() if name not in _DECODERS})
        notes = {name: _chunkable(c) for name, c in data.coords.variables.items() if name not in data.dims}
        name = "expression"
        while name in data.coords:
            name += "_"
        return data.assign_coords(notes).to_dataset(name=name).drop_vars(drop_variables or (), errors="ignore")


def _chunkable(annotation: Variable[Any, Any]) -> Variable[Any, Any]:
    """Dask cannot split pandas' own arrays, nor size Python's objects. Missing text is empty, as it is in a result."""
    if isinstance(annotation.dtype, np.dtype) and annotation.dtype.kind != "O":
        return annotation
    values = pd.Series(np.asarray(annotation.data, dtype=object))
    known = values.dropna().infer_objects()
    if known.dtype.kind == "O":
        return Variable(annotation.dims, values.where(values.notna(), "").to_numpy(dtype=str), annotation.attrs)
    numbers = known.to_numpy() if len(known) == len(values) else known.astype(float).reindex(values.index).to_numpy()
    return Variable(annotation.dims, numbers, annotation.attrs)
