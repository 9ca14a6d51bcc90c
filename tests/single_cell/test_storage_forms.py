"""Equal values give equal results, however they are stored and wherever they are worked on."""

import os
import signal
import tracemalloc
from functools import partial
from unittest.mock import Mock

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from scipy import sparse

import pcabga
from pcabga_adapters import streaming
from tests.literal import assert_close

OPTIONS = [
    {"n_permutations": 19},
    {"method": "pca", "rule": "gaussian", "subject": "donor", "check_depth": False, "n_permutations": 19},
    {"counts": True, "select": "t", "n_genes": 20, "block": "donor", "rule": "threshold", "n_permutations": 9},
]


def with_x(cells, matrix):
    return anndata.AnnData(matrix, obs=cells.obs, var=cells.var)


def on_disk(cells, path, form):
    stored = with_x(cells, form(cells.X))
    (stored.write_zarr if path.suffix == ".zarr" else stored.write_h5ad)(path)
    return path


def with_duplicate_entries(values):
    halves = sparse.csr_array(values / 2)
    return sparse.csr_array((halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2), values.shape)


FORMS = {
    "float32": lambda cells, _: with_x(cells, cells.X.astype(np.float32)),
    "integer": lambda cells, _: with_x(cells, np.asfortranarray(cells.X.astype(np.int16))),
    "csr matrix": lambda cells, _: with_x(cells, sparse.csr_matrix(cells.X.astype(np.float32))),
    "csr integer": lambda cells, _: with_x(cells, sparse.csr_array(cells.X.astype(np.uint8))),
    "csr with duplicates": lambda cells, _: with_x(cells, with_duplicate_entries(cells.X)),
    "csc array": lambda cells, _: with_x(cells, sparse.csc_array(cells.X)),
    "view": lambda cells, _: with_x(cells, sparse.csr_matrix(cells.X))[::-1].copy()[::-1],
    "dask dense": lambda cells, _: with_x(cells, dask.array.from_array(cells.X, (70, 30))),
    "dask sparse": lambda cells, _: with_x(
        cells, dask.array.from_array(cells.X, (70, -1)).map_blocks(sparse.csr_matrix)
    ),
    "h5ad dense": lambda cells, tmp: on_disk(cells, tmp / "x.h5ad", np.asarray),
    "h5ad csr": lambda cells, tmp: on_disk(cells, tmp / "x.h5ad", sparse.csr_matrix),
    "h5ad csc": lambda cells, tmp: on_disk(cells, tmp / "x.h5ad", sparse.csc_matrix),
    "zarr dense": lambda cells, tmp: on_disk(cells, tmp / "x.zarr", np.asarray),
    "zarr csr": lambda cells, tmp: on_disk(cells, tmp / "x.zarr", sparse.csr_matrix),
    "backed dense": lambda cells, tmp: anndata.read_h5ad(on_disk(cells, tmp / "x.h5ad", np.asarray), backed="r"),
    "backed csr": lambda cells, tmp: anndata.read_h5ad(on_disk(cells, tmp / "x.h5ad", sparse.csr_matrix), backed="r+"),
    "backed view": lambda cells, tmp: anndata.read_h5ad(on_disk(cells, tmp / "x.h5ad", sparse.csr_matrix), backed="r")[
        :300
    ],
    "lazy csr": lambda cells, tmp: anndata.experimental.read_lazy(on_disk(cells, tmp / "x.zarr", sparse.csr_matrix)),
    "lazy csc": lambda cells, tmp: anndata.experimental.read_lazy(on_disk(cells, tmp / "x.zarr", sparse.csc_matrix)),
}


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr("pcabga_adapters.streaming._MOST_BLOCK_ROWS", 110)


def assert_same_model(found, expected):
    for name in ("eigenvalue", "loading", "score", "cv_score", "cv_distance", "null_ratio"):
        assert_close(found[name], expected[name])
    assert (found.cv_predicted == expected.cv_predicted).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_anndata_gives_the_same_model_and_its_numbers(cells, tmp_path, form):
    stored = FORMS[form](cells, tmp_path)
    for options in OPTIONS:
        assert_same_model(pcabga.bga(stored, "kind", **options), pcabga.bga(cells, "kind", **options))
    kept = {"keep": {"kind": ["B", "T"]}, "n_permutations": 9}
    assert_same_model(pcabga.bga(stored, "kind", **kept), pcabga.bga(cells, "kind", **kept))
    data = pcabga.from_anndata(stored) if isinstance(stored, anndata.AnnData) else pcabga.read(stored)
    np.testing.assert_array_equal(data.values, cells.X.T)
    np.testing.assert_array_equal(data.isel(gene=[5, 2], sample=[9, 0, 200]), cells.X.T[np.ix_([5, 2], [9, 0, 200])])


def test_a_file_stored_by_gene_is_scanned_once(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_CSC_SLAB_VALUES", 1000)
    monkeypatch.setattr(streaming, "_checked", spy := Mock(wraps=streaming._checked))
    model = pcabga.bga(on_disk(cells, tmp_path / "x.h5ad", sparse.csc_matrix), "kind", n_permutations=9)
    assert_same_model(model, pcabga.bga(cells, "kind", n_permutations=9))
    slabs = [call.args[0] for call in spy.call_args_list]
    assert len(slabs) > 1
    np.testing.assert_array_equal(sparse.hstack(slabs).toarray(), cells.X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["h5ad dense", "h5ad csr", "h5ad csc", "zarr dense", "zarr csr"])
@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(50)], ids=["reordered", "shortened"])
def test_a_file_that_is_saved_again_after_it_was_read_is_refused(cells, tmp_path, form, rows):
    data = pcabga.read(FORMS[form](cells, tmp_path))
    data[:, -1].to_numpy()
    FORMS[form](cells[rows].copy(), tmp_path)
    with pytest.raises(pcabga.InputError, match="has changed since it was read"):
        pcabga.bga(data.isel(sample=slice(120, 210)), "kind")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_a_sparse_store_that_lacks_a_chunk_is_refused(cells, tmp_path, part):
    store = zarr.open_group(path := tmp_path / "x.zarr", mode="w", zarr_format=2)
    anndata.io.write_elem(store, "/", with_x(cells, sparse.csr_matrix(cells.X)))
    anndata.io.write_elem(store, "X", sparse.csr_matrix(cells.X), dataset_kwargs={"chunks": (100,)})
    read_before = pcabga.read(path)
    (path / "X" / part / "1").unlink()
    with pytest.raises(pcabga.InputError, match=f"lacks 1 of the .* chunks of X/{part}"):
        pcabga.read(path)
    with pytest.raises(pcabga.InputError, match="has changed"):
        pcabga.bga(read_before, "kind")


def test_a_layer_called_x_does_not_stand_in_for_x(cells, tmp_path):
    cells.layers["X"] = 2 * cells.X
    cells.write_h5ad(path := tmp_path / "x.h5ad")
    for read in (partial(pcabga.read, path), partial(pcabga.from_anndata, cells)):
        np.testing.assert_array_equal([read().T, read(layer="X").T], [cells.X, 2 * cells.X])


def test_xarray_chunks_a_file_with_annotations_of_every_type(cells, tmp_path):
    cells.obs["age"] = pd.array([None, *range(cells.n_obs - 1)], dtype="Int64")
    path = on_disk(cells, tmp_path / "x.h5ad", np.asarray)
    for keywords in ({"chunks": {}}, {"chunks": "auto"}, {"decode_times": False}, {"decode_cf": False}):
        data = xr.open_dataarray(path, engine="pcabga", **keywords)
        np.testing.assert_array_equal(data.T, cells.X)
        np.testing.assert_array_equal(data.age, cells.obs.age.astype(float))
        assert data.kind.values.tolist() == cells.obs.kind.tolist()


def test_no_room_to_regroup_a_file_stored_by_gene_names_the_way_out(cells, tmp_path, monkeypatch):
    monkeypatch.setattr("pcabga_adapters.regrouping.pickle", Mock(**{"dump.side_effect": OSError(28, "No space")}))
    with pytest.raises(pcabga.InputError, match=r"No space\. Set TMPDIR"):
        pcabga.bga(on_disk(cells, tmp_path / "x.h5ad", sparse.csc_matrix), "kind")


def test_a_sparse_dataarray_behaves_as_its_dense_twin(cells):
    found, expected = pcabga.from_anndata(with_x(cells, sparse.csr_array(cells.X))), pcabga.from_anndata(cells)
    uses = [
        lambda d: d.T,
        lambda d: d.sel(gene="g3"),
        lambda d: d[2, 5],
        lambda d: d.isel(sample=(d.donor == "2").values),
        lambda d: d.mean("sample"),
        lambda d: np.log1p(d) * 2,
        lambda d: d.where(d > 1),
        lambda d: d.groupby("donor").sum(),
        lambda d: d.sortby("gene").astype("float32").copy(),
        lambda d: xr.concat([d[:5], d[70:]], "gene"),
    ]
    for use in uses:
        np.testing.assert_array_equal(use(found).values, use(expected).values)
    assert "sparse" in repr(found)


def test_conversion_there_and_back_keeps_everything(cells):
    cells.X, cells.var["donor"], cells.obs["sample"] = sparse.csr_array(cells.X), "of the gene", "s1"
    back = pcabga.to_anndata(pcabga.from_anndata(cells))
    assert (back.X != cells.X).nnz == 0
    assert back.obs.astype(str).equals(cells.obs.astype(str))
    assert back.var.astype(str).equals(cells.var.astype(str))
    assert list(back.obs.kind.cat.categories) == ["B", "NK", "T"]


def test_a_layer_or_raw_is_read_only_when_asked_for_and_is_recorded(cells, tmp_path):
    cells.raw, cells.layers["doubled"] = with_x(cells, 3 * cells.X), 2 * cells.X
    cells[:, :30].copy().write_h5ad(path := tmp_path / "x.h5ad")
    for keywords, slot, expected in [
        ({}, "X", cells.X[:, :30]),
        ({"layer": "doubled"}, "doubled", 2 * cells.X[:, :30]),
        ({"raw": True}, "raw", 3 * cells.X),
    ]:
        data = pcabga.read(path, **keywords)
        np.testing.assert_array_equal(data.T, expected)
        assert pcabga.bga(data, "kind").attrs["layer"] == slot
    with pytest.raises(pcabga.InputError, match=r"no layer 'counts'.*X, raw, doubled"):
        pcabga.read(path, layer="counts")


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "pca"}, {"counts": True, "select": "t", "n_genes": 50}, {"floor": 0.5, "log2": True}],
    ids=str,
)
def test_sparse_data_is_never_made_dense(options):
    matrix = sparse.random_array((20_000, 5_000), density=0.01, format="csr", rng=0)
    matrix.data = np.ceil(5 * matrix.data)
    adata = anndata.AnnData(matrix, obs={"kind": np.arange(20_000) % 4})
    tracemalloc.start()
    pcabga.bga(adata, "kind", n_permutations=9, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 5_000 * 8 / 5


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as workers:
        yield workers


@pytest.mark.parametrize("form", ["h5ad csr", "h5ad csc"])
def test_a_cluster_gives_the_same_model_and_its_workers_read(cells, tmp_path, cluster, cli, monkeypatch, form):
    path, expected = FORMS[form](cells, tmp_path), [pcabga.bga(cells, "kind", **options) for options in OPTIONS]
    monkeypatch.setattr("pcabga_adapters.streaming._checked", None)  # in this process only
    with cluster.get_client():
        for options, model in zip(OPTIONS, expected, strict=True):
            assert_same_model(pcabga.bga(path, "kind", **options), model)
    result = cli(
        "run", path, "--groups", "kind", "--permutations", 19, "--scheduler", cluster.scheduler_address, "-o", "m.nc"
    )
    assert result.exit_code == 0
    assert_same_model(pcabga.load("m.nc"), expected[0])


def test_a_worker_that_is_killed_during_a_run_changes_nothing(cells, tmp_path, cluster):
    visits, main = tmp_path / "visits", os.getpid()

    def read(block):
        with visits.open("a") as tally:
            tally.write(".")
        if visits.stat().st_size >= 8 and os.getpid() != main and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return sparse.csr_matrix(block)

    blocks = dask.array.from_array(cells.X, (50, -1)).map_blocks(read, meta=sparse.csr_matrix((0, 0)))
    with cluster.get_client():
        model = pcabga.bga(with_x(cells, blocks), "kind", n_permutations=19)
    assert (tmp_path / "killed").exists()
    assert_same_model(model, pcabga.bga(cells, "kind", n_permutations=19))
