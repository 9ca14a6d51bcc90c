import inspect
import json
import signal
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from pcabga_adapters.datasets import write_srbct
from tests.studies import rna_seq, study


def test_a_result_loads_as_it_was_saved(fresh_and_loaded):
    fresh, loaded = fresh_and_loaded
    xr.testing.assert_identical(loaded, fresh)
    assert pcabga.summarise(loaded) == pcabga.summarise(fresh)


def test_every_variable_has_a_long_name_and_no_name_is_one_of_xarrays(fresh_and_loaded):
    result = fresh_and_loaded[0]
    assert [name for name, variable in result.variables.items() if not variable.attrs.get("long_name")] == []
    assert not {*result.variables, *result.dims} & {*dir(xr.Dataset), *inspect.signature(xr.Dataset.sel).parameters}


def test_every_variable_is_in_the_manual(fresh_and_loaded):
    manual = (Path(__file__).parents[2] / "docs" / "cubes.md").read_text()
    names = {name.removeprefix("disjoint_").removesuffix("_ranked_once") for name in fresh_and_loaded[0].data_vars}
    assert [
        name for name in names if f"`{name}" not in manual and f"`{name.replace('test_', 'cv_')}" not in manual
    ] == []


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "threshold", "floor": 5, "log2": True, "check_depth": False},
        {"rule": "gaussian", "counts": True, "select": "t"},
    ],
    ids=str,
)
def test_a_saved_model_predicts_the_same(tmp_path, options):
    data, _ = rna_seq((8, 8, 8), n_genes=300)
    model = pcabga.bga(data[::2], np.arange(12) // 4, **options)
    pcabga.save(model, tmp_path / "m.nc")
    expected = pcabga.predict(model, data[1::2])
    xr.testing.assert_identical(pcabga.predict(pcabga.load(tmp_path / "m.nc"), data[1::2]), expected)
    xr.testing.assert_equal(
        pcabga.predict(xr.load_dataset(tmp_path / "m.nc"), data[1::2]).test_score, expected.test_score
    )
    with netCDF4.Dataset(tmp_path / "m.nc") as file:
        assert (file.data_model, file.groups, file.pcabga_format) == ("NETCDF4", {}, 1)


def test_a_model_stored_in_format_1_opens_and_predicts(srbct):
    model = pcabga.load(Path(__file__).parents[2] / "fixtures" / "format_1.nc")
    calls = pcabga.predict(model, srbct[1], "group")
    np.testing.assert_allclose(calls.test_score, model.test_score, rtol=1e-9)
    assert "The groups differ" in pcabga.summarise(model)


ANNOTATIONS = {
    "categorical": pd.Categorical(["lo", "hi", None, "lo"], ["lo", "hi"], ordered=True),
    "numbered categories": pd.Categorical([3, 1, None, 3]),
    "boolean": np.array([True, False, True, True]),
    "nullable boolean": pd.array([True, None, False, True], "boolean"),
    "nullable integer": pd.array([1, None, 3, 4], "Int32"),
    "big integer": np.array([2**60 + 1, 2, 3, 4]),
    "text/with holes": np.array(["Müller", np.nan, "", "基因"], dtype=object),
    "all missing": np.array([np.nan] * 4, dtype=object),
    "% Blasts ": np.array([1.5, np.nan, 2, 3]),
    "day": pd.to_datetime(["2020-01-01", None, "2020-01-03", "2021-05-06"]).to_numpy(),
}


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_annotations_load_back_the_same(tmp_path, name):
    model = pcabga.bga(study((2, 2)).assign_coords({name: ("sample", ANNOTATIONS[name])}), "group")
    pcabga.save(model.assign_attrs(checked=True, note=None), tmp_path / "m.nc")
    loaded = pcabga.load(tmp_path / "m.nc")
    pd.testing.assert_series_equal(pd.Series(loaded[f"obs_{name}"].data), pd.Series(model[f"obs_{name}"].data))
    assert (loaded.attrs["checked"], loaded.attrs["note"]) == (True, None)
    assert "Between-group" in pcabga.summarise(loaded)


def test_longer_text_is_not_cut_by_an_inherited_encoding(tmp_path):
    pcabga.save(pcabga.bga(study((2, 2)), "group"), tmp_path / "m.nc")
    opened = xr.load_dataset(tmp_path / "m.nc")
    opened["label"] = opened.label.copy(data=np.array(["a much longer label"] * 4))
    pcabga.save(opened, tmp_path / "m.nc")
    assert pcabga.load(tmp_path / "m.nc").label.values[0] == "a much longer label"


def test_other_files_and_newer_formats_are_refused_by_name(tmp_path):
    pcabga.save(pcabga.bga(study(), "group").assign_attrs(pcabga_format=2), tmp_path / "new.nc")
    xr.Dataset().to_netcdf(tmp_path / "other.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "new.nc").read_bytes()[:3000])
    for name, message in {
        "new": "has format 2.*upgrade",
        "other": "not a pcabga result",
        "cut": "damaged",
        "no": "does not exist",
    }.items():
        with pytest.raises(InputError, match=message):
            pcabga.load(tmp_path / f"{name}.nc")


FAULTS = {
    "a full disk": (
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))",
        2,
    ),
    "an interrupt": ("os.fsync = lambda _: signal.raise_signal(signal.SIGINT)", 128 + signal.SIGINT),
    "a termination": ("os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM),
}


@pytest.mark.parametrize(("fault", "option"), [*((fault, "-o") for fault in FAULTS), ("a full disk", "--report")])
def test_a_failed_write_leaves_the_earlier_result_whole(tmp_path, fault, option):
    write_srbct(tmp_path)
    (tmp_path / "earlier").write_text("whole")
    before, (setup, status) = sorted(tmp_path.iterdir()), FAULTS[fault]
    code = (
        "import os, resource, signal, matplotlib.font_manager; from pcabga.cli import main; "
        f"signal.signal(signal.SIGINT, signal.default_int_handler); {setup}; main()"
    )
    words = ["run", "srbct_train.gct", "--groups", "srbct_train.cls", option, "earlier"]
    result = subprocess.run([sys.executable, "-B", "-c", code, *words], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)
    assert ((tmp_path / "earlier").read_text(), sorted(tmp_path.iterdir())) == ("whole", before)


def test_a_result_that_is_replaced_keeps_its_permissions(tmp_path):
    (path := tmp_path / "m.nc").touch(0o600)
    pcabga.save(pcabga.bga(study(), "group"), path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_export_writes_every_variable_as_tidy_tables(fresh_and_loaded, tmp_path):
    result = fresh_and_loaded[1]
    tables = [pd.read_csv(path) for path in pcabga.export(result, tmp_path / "new") if path.suffix == ".csv"]
    assert {*tables[0]["name"], *(column for table in tables[1:] for column in table)} >= set(result.variables) - set(
        result.dims
    )
    assert json.loads(tables[0].set_index("name").value["parameters"]) == json.loads(result.attrs["parameters"])


def test_exported_values_are_the_results_and_text_is_no_formula(results, tmp_path):
    model = results["two groups"][0]
    pcabga.export(model, tmp_path, "m")
    table = pd.read_csv(tmp_path / "m.gene_axis.csv")
    np.testing.assert_allclose(table.loading, model.loading[:, 0])
    assert table.gene[3] == "'=1+1"
    ranked = pd.read_csv(tmp_path / "m.axis1.rnk", sep="\t", header=None)
    np.testing.assert_allclose(ranked[1], np.sort((model.contribution * np.sign(model.loading)).values[:, 0])[::-1])
