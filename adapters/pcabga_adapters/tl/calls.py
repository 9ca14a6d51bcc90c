"""A model's calls for new cells, as slots of their AnnData or of a copy of their file."""

import io
import os
from collections.abc import Buffer, Mapping
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import xarray as xr
from anndata import AnnData

from pcabga.data.errors import InputError
from pcabga.data.ids import numbered, positions
from pcabga.data.notices import notice
from pcabga.data.types import Ints
from pcabga.results.atomic import FileKind, check_writable, replacing, uninterrupted
from pcabga.results.embedded import SLOT, embedded
from pcabga.results.schema.calls import NewCalls
from pcabga.results.schema.design import Groups
from pcabga_adapters.tl.labelling import Labelling
from pcabga_adapters.tl.slots import categories, forget, plottable, taken, unstructured

H5AD = FileKind("an h5ad file of pcabga's calls", (".h5ad",), b"\x89HDF", (b"pcabga_result", b"bga_predicted"))


def annotate(adata: AnnData, result: xr.Dataset, rows: Ints, key_added: str | None, labelling: Labelling) -> None:
    """Write the calls into the slots. ``rows`` has each cell's place among the result's new samples, or -1."""
    key, embedding, called = key_added or "bga", key_added or "X_bga", NewCalls.of(result)
    calls, confidence = categories(called.test_predicted, Groups.of(result).group).take(rows, allow_fill=True), None
    adata.obs[f"{key}_predicted"] = calls
    forget(adata, f"{key}_confidence", f"{key}_novelty", f"{key}_novelty_p")
    adata.obsm.pop(f"{key}_probability", None)  # what an earlier run left would pass for this one's
    if called.test_probability is not None:
        probability = taken(called.test_probability, rows, np.nan)
        names = [str(group).replace("/", "|") for group in calls.categories]  # h5ad takes a slash for a folder
        adata.obs[f"{key}_confidence"] = confidence = probability[np.arange(len(calls)), calls.codes]
        adata.obsm[f"{key}_probability"] = pd.DataFrame(probability, adata.obs_names, names)
    for name, fill in (("novelty", np.nan), ("novelty_p", np.nan), ("distance", np.nan), ("outlier", False)):
        if f"test_{name}" in result:
            adata.obs[f"{key}_{name}"] = taken(result[f"test_{name}"].values, rows, fill)
    adata.obs[f"{key}_label"] = labelling.labels(calls, taken(called.test_outlier, rows, False), confidence)
    if _holds_own_analysis(adata.uns.get(key)):
        key, embedding = f"{key}_transfer", f"{embedding}_transfer"
        notice(f"The results of tl.bga were kept, so the transfer's are in obsm[{embedding!r}] and uns[{key!r}].")
    adata.obsm[embedding] = plottable(taken(called.test_score, rows, np.nan))
    adata.uns[key] = unstructured(result) | embedded(result)


def _holds_own_analysis(slot: object) -> bool:
    """Tell whether an entry of ``uns`` is a result about the AnnData's own groups, and not an earlier transfer."""
    return isinstance(slot, Mapping) and SLOT in slot and "test_predicted" not in slot[SLOT]["variables"]


def check_copy(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """The refusals of `write_calls` that can be given before any work is done."""
    if Path(source).suffix.lower() != ".h5ad":
        raise InputError(
            f"Calls are written into a copy of an h5ad file, and {source} is not one. End the output's name in .nc, "
            "and get tables from it with `pcabga.export`."
        )
    if check_writable(target, H5AD) == Path(source).expanduser().resolve():
        raise InputError(f"The calls go into a copy of {source}, not into the file itself. Choose another name.")


def write_calls(result: xr.Dataset, source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Copy the h5ad file of the new samples, with the slots of ``tl.transfer_labels``. ``X`` stays on disk."""
    check_copy(source, target)
    adata = anndata.read_h5ad(Path(source).expanduser(), backed="r")
    try:
        rows = positions(pd.Index(numbered(list(adata.obs_names))), result.indexes["test_sample"])
        if np.count_nonzero(rows >= 0) < result.sizes["test_sample"]:
            raise InputError(
                f"The calls are for pools of the cells of {source}, so they have no place in a copy of it. End the "
                "output's name in .nc."
            )
        annotate(adata, result, rows, None, Labelling())
        with (
            replacing(target, H5AD) as partial,
            uninterrupted(),  # an interrupt within a write would be a failed write to HDF5
            _DeferringFile(partial, "r+") as file,
            h5py.File(file, "w") as store,
        ):
            anndata.io.write_elem(store, "/", adata)
    finally:
        adata.file.close()


class _DeferringFile(io.FileIO):
    """A file that reports a failed write only when it is closed. HDF5 crashes if it cannot flush what it closes."""

    failure: OSError | None = None

    def write(self, data: Buffer, /) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.failure:  # a write that fills the disk is short, and only the next one fails
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.failure:
            raise self.failure
