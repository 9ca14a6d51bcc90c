import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcabga
from pcabga import InputError
from pcabga.results.spreadsheet import unguarded, write_table
from tests.studies import study


def test_export_writes_every_variable_but_the_internal_ones_as_tidy_tables(fresh_and_loaded, tmp_path):
    result, internal = fresh_and_loaded[1], ["listed_gene", "direction", "novelty_rank", "shown_gene", "shown_sample"]
    readable = result.drop_dims(internal, errors="ignore")
    tables = [pd.read_csv(path) for path in pcabga.export(result, tmp_path / "new") if path.suffix == ".csv"]
    assert {*tables[0]["name"], *(column for table in tables[1:] for column in table)} >= {
        name for name in readable.variables if name not in result.dims and result[name].size
    }
    assert not [path for path in (tmp_path / "new").iterdir() if any(dim in path.name for dim in internal)]
    assert json.loads(tables[0].set_index("name").value["parameters"]) == json.loads(result.attrs["parameters"])


def test_exported_values_are_the_results_and_text_is_no_formula(results, tmp_path):
    model = results["two groups"][0]
    pcabga.export(model, tmp_path, "m")
    table = pd.read_csv(tmp_path / "m.gene_axis.csv")
    np.testing.assert_allclose(table.loading, model.loading[:, 0])
    assert table.gene[3] == "'=1+1"


@pytest.mark.parametrize("high", ["A", "B"])
def test_an_axis_list_is_named_for_the_groups_that_its_positive_genes_are_high_in(tmp_path, high):
    data = study((8, 8), effect=0)
    data[{"sample": data.group == high, "gene": 0}] *= 5
    model = pcabga.bga(data, "group", method="pca", values="as-is")
    (path,) = [path for path in pcabga.export(model, tmp_path) if ".axis1" in path.name]
    metric = pd.read_csv(path, sep="\t", header=None, index_col=0)[1]
    assert (metric[data.gene.values[0]] > 0) == (path.name == f"result.axis1.positive_{high}.rnk")
    np.testing.assert_allclose(metric**2, model.contribution.sel(axis=1, gene=metric.index.values))
    assert metric.is_monotonic_decreasing


def test_exporting_again_leaves_nothing_of_the_earlier_result_and_all_of_the_users(results, tmp_path):
    pcabga.export(results["four groups"][0], tmp_path)
    theirs = {tmp_path / name for name in ("result.mine.rnk", "result.axis99.rnk", "notes.csv")}
    for path in theirs:
        path.write_text("mine")
    (edited := next(tmp_path.glob("result.axis3*"))).write_text("edited")
    neighbour = pcabga.export(results["two groups"][0], tmp_path, "result.other")
    written = pcabga.export(results["ordination"][0], tmp_path)
    assert set(tmp_path.iterdir()) == {*written, *theirs, *neighbour, edited}


def test_an_export_of_format_1_is_replaced_whole(results, tmp_path):
    (tmp_path / "result.summary.csv").write_text("name,value\npcabga_format,1\n")
    for name in ("axis1.rnk", "axis7.rnk", "gene.csv"):
        (tmp_path / f"result.{name}").write_text("earlier")
    assert set(pcabga.export(results["two groups"][0], tmp_path)) == set(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["result.sample.csv", "result.summary.csv"])
def test_export_replaces_no_file_that_it_did_not_write(results, tmp_path, name):
    (tmp_path / name).write_text("sample,group\n")
    with pytest.raises(InputError, match="not from an earlier export"):
        pcabga.export(results["two groups"][0], tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["sample,group\n"]


def test_line_ends_in_ids_split_no_row_and_labels_leave_the_folder_by_no_name(tmp_path):
    data = study((5, 5, 5))
    genes = ["a\rb", "c\nd", "e\tf", *data.gene.values[3:]]
    data = data.assign_coords(gene=genes, group=("sample", np.repeat(["../up", ".._up", ".._UP"], 5)))
    written = pcabga.export(pcabga.bga(data, "group"), tmp_path / "out")
    assert len({path.name.casefold() for path in (tmp_path / "out").iterdir()}) == len(written)
    with (tmp_path / "out/result.gene.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)][1:] == genes
    for ranked in (tmp_path / "out").glob("*.rnk"):
        assert [line.count("\t") for line in ranked.read_text().splitlines()] == [1] * len(genes)


def test_a_tilde_is_the_home_folder(results, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert {path.parent for path in pcabga.export(results["two groups"][0], "~/out")} == set(tmp_path.iterdir())


@given(st.lists(st.text("'=+-@\t\r\n,\" aé", min_size=1), min_size=1, max_size=6))
def test_any_text_comes_back_from_a_table_and_none_is_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    write_table(pd.DataFrame({"name": names, "number": -1.5}), path)
    with path.open(newline="", encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    assert [[unguarded(name), number] for name, number in rows] == [[name, "-1.5"] for name in names]
    assert not any(name.startswith(("=", "+", "-", "@")) for name, _ in rows)


def test_a_table_is_the_one_that_export_writes_under_its_name(tmp_path):
    model = pcabga.bga(study(), "group", n_permutations=19, test=study(seed=1))
    for file in pcabga.export(model, tmp_path)[1:]:
        table = pcabga.table(model, file.stem.removeprefix("result."))
        written = pd.read_csv(file, sep="\t", names=list(table)) if file.suffix == ".rnk" else pd.read_csv(file)
        assert list(written) == list(table)
        np.testing.assert_allclose(written[(numbers := list(table.select_dtypes(float)))].astype(float), table[numbers])


def test_the_table_of_markers_has_every_gene_in_every_contrast():
    found = pcabga.markers(study(), "group")
    table = pcabga.table(found, "markers").set_index(["gene", "contrast"])
    for name in ("effect", "low", "high", "t", "p", "q"):
        np.testing.assert_array_equal(table[name].unstack(), found[f"marker_{name}"])
    with pytest.raises(InputError, match=r"no table 'marker'\. It has: markers"):
        pcabga.table(found, "marker")
