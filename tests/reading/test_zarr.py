"""Sparse zarr stores whose chunks are gathered in shards."""

import anndata
import numpy as np
import pytest
import zarr
from scipy import sparse

import pcabga

COUNTS = np.random.default_rng(0).poisson(0.7, (130, 41)).astype(np.float32)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix])
def test_a_store_is_read_as_anndata_writes_it(tmp_path, form):
    anndata.AnnData(form(COUNTS)).write_zarr(path := tmp_path / "x.zarr")
    np.testing.assert_array_equal(pcabga.read(path).T, COUNTS)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_the_last_shard_may_have_room_to_spare_but_none_may_be_absent(tmp_path, part):
    anndata.AnnData(COUNTS).write_zarr(path := tmp_path / "x.zarr")
    store = zarr.open_group(path, use_consolidated=False)
    anndata.io.write_elem(store, "X", sparse.csr_matrix(COUNTS), dataset_kwargs={"chunks": (10,), "shards": (120,)})
    zarr.consolidate_metadata(path)
    np.testing.assert_array_equal(pcabga.read(path).T, COUNTS)
    (path / "X" / part / "c" / "1").unlink()
    with pytest.raises(pcabga.InputError, match=rf"lacks 1 of the \d+ shards of X/{part}"):
        pcabga.read(path)
