"""The xarray backend. xarray imports this module for every user, so it imports nothing of ours until used."""

import os
from collections.abc import Iterable
from typing import Any

from xarray import Dataset
from xarray.backends import BackendEntrypoint

# Generic names such as .csv are left to other backends, and open with engine="pcabga".
_ENDINGS = (".gct", ".gctx", ".res", "series_matrix.txt")


class PcabgaBackend(BackendEntrypoint):
    description = "Gene-expression tables (GCT, RES, GEO series matrix and more), through pcabga.read"
    open_dataset_parameters = ("filename_or_obj", "drop_variables")

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        if not isinstance(filename_or_obj, str | os.PathLike):
            return False
        from pcabga_adapters.formats.added import added_format

        name = str(filename_or_obj).lower().removesuffix(".gz")
        return name.endswith(_ENDINGS) or added_format(name) is not None

    def open_dataset(
        self, filename_or_obj: Any, *, drop_variables: str | Iterable[str] | None = None, **keywords: Any
    ) -> Dataset:
        from pcabga_adapters.reading import read

        data = read(filename_or_obj, **keywords)
        name = "expression"
        while name in data.coords:
            name += "_"
        return data.to_dataset(name=name).drop_vars(drop_variables or (), errors="ignore")
