"""The public files beside the checkout, against independent readers."""

import csv
import re

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest

import pcabga


def listed(shared_data, pattern):
    rows = re.findall(rf"^\| (\S+) \| {pattern}", (shared_data / "README.md").read_text(), re.MULTILINE)
    assert rows
    return [(shared_data / name, *map(int, numbers)) for name, *numbers in rows]


def independent(path):
    if path.suffix == ".gctx":
        with h5py.File(path) as file:
            return file["0/DATA/0/matrix"][()].T
    if path.suffix == ".gct":
        counts = path.read_text().splitlines()[1].split()
        skipped = [0, 1, *range(3, 3 + int(counts[3] if len(counts) == 4 else 0))]
        table = pd.read_csv(path, sep="\t", skiprows=skipped, quoting=csv.QUOTE_NONE, index_col=False)
        return (
            table.dropna(axis=1, how="all").iloc[:, -int(counts[1]) :]
            if len(counts) == 2
            else table.iloc[:, -int(counts[1]) :]
        )
    options = {"sep": ","} if path.suffix == ".csv" else {"sep": "\t", "quoting": csv.QUOTE_NONE}
    table = pd.read_csv(path, header=None, skiprows=3 if path.suffix == ".res" else 1, **options)
    return table.iloc[:, 2::2].dropna(axis=1, how="all")


def test_every_table_has_its_listed_shape_and_values(shared_data):
    for path, n_genes, n_samples in listed(shared_data, r"(\d+) x (\d+)"):
        data = pcabga.read(path)
        assert data.shape == (n_genes, n_samples), path
        np.testing.assert_allclose(data, np.asarray(independent(path), dtype=float), rtol=1e-12, err_msg=str(path))


@pytest.mark.filterwarnings("ignore")
def test_old_anndata_files_equal_anndatas_own_reading(shared_data):
    for path, n_obs, n_vars in listed(shared_data, r"(\d+) obs x (\d+) \|"):
        data, adata = pcabga.read(path), anndata.read_h5ad(path)
        assert data.shape == (n_vars, n_obs)
        np.testing.assert_array_equal(data.values.T, adata.to_df())
        assert set(adata.obs) <= set(data.coords)


def test_every_cls_file_is_described(shared_data, cli):
    for path, n_samples, n_classes in listed(shared_data, r"header `(\d+) (\d+) 1`"):
        described = cli("info", path, "--cls-order", "index").stdout
        assert f"{n_samples} rows" in described
        assert f"{n_classes} levels" in described
    assert "two ways" in cli("info", shared_data / "formats/cls/ribiosIO_test.cls").stderr
    assert "numbers from" in cli("info", shared_data / "formats/cls/metaGSEA_continuous.cls").stdout


def test_gene_set_files_have_their_listed_sizes(shared_data):
    for path, n_sets in listed(shared_data, r"(\d+) sets"):
        assert len(pcabga.read_gene_sets(path)) == n_sets


def test_a_series_matrix_equals_pandas_reading(shared_data):
    path = shared_data / "formats/geo/GSE42872_series_matrix.txt.gz"
    np.testing.assert_allclose(pcabga.read(path), pd.read_csv(path, sep="\t", comment="!", index_col=0), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("geo/GSE99709_series_matrix.txt.gz", "GEO keeps this series' values elsewhere"),
        ("h5ad/anndata_v0.11.4.h5ad", "has no X"),
    ],
)
def test_files_without_values_say_so(shared_data, name, message):
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.read(shared_data / "formats" / name)


@pytest.mark.parametrize("layout", ["golub-broad", "golub-download"])
def test_golubs_layouts_hold_the_same_numbers_and_labels(shared_data, golub, layout):
    for found, expected in zip(pcabga.datasets.golub(shared_data / layout), golub, strict=True):
        np.testing.assert_array_equal(found, expected)
        assert found.group.to_series().equals(expected.group.to_series())
