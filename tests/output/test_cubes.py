import inspect
import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pcabga
from pcabga.results import schema
from pcabga.results.cube import FORMAT
from pcabga.results.variables import Variables
from tests.studies import rna_seq, study

MANUAL = (Path(__file__).parents[2] / "docs" / "cubes.md").read_text()


def test_a_result_loads_as_it_was_saved(fresh_and_loaded):
    fresh, loaded = fresh_and_loaded
    xr.testing.assert_identical(loaded, fresh)
    assert pcabga.summarise(loaded) == pcabga.summarise(fresh)


def test_every_variable_has_a_long_name_and_no_name_is_one_of_xarrays(fresh_and_loaded):
    result = fresh_and_loaded[0]
    assert [name for name, variable in result.variables.items() if not variable.attrs.get("long_name")] == []
    assert {*result.variables, *result.dims} & {*dir(xr.Dataset)} == set()
    assert {*result.coords, *result.dims} & {*inspect.signature(xr.Dataset.sel).parameters} == set()


def declared_names():
    modules = [import_module(f"{schema.__name__}.{found.name}") for found in iter_modules(schema.__path__)]
    kinds = [kind for module in modules for kind in vars(module).values() if kind in Variables.__subclasses__()]
    return {field.name for kind in kinds for field in fields(kind) if field.metadata["dims"] != (field.name,)}


def test_the_manual_lists_every_declared_variable_and_no_other():
    rows = re.findall(r"^\| (`.*?) \|", MANUAL.partition("\n## ")[2], re.MULTILINE)
    listed = {unprefixed(name) for row in rows for name in re.findall(r"`(\w+[a-z])\b", row)}
    assert listed - {unprefixed(name) for name in declared_names()} == set()
    assert {name for name in declared_names() if not re.search(rf"`(cv_|first_)?{name}\b", MANUAL)} == set()


def test_every_variable_of_a_result_is_declared(fresh_and_loaded):
    assert {unprefixed(name) for name in fresh_and_loaded[0].data_vars} <= set(map(unprefixed, declared_names()))


def unprefixed(name):
    return re.sub(r"^(disjoint|first|second|cv|test)_|_ranked_once$", "", name)


def test_answers_come_first_and_what_only_predict_needs_comes_last():
    model = pcabga.bga(study(), "group", n_permutations=19)
    names, called = list(model.data_vars), list(pcabga.predict(model, study()).data_vars)
    assert (names[0], called[0]) == ("p_value", "test_predicted")
    assert names.index("marker_q") < names.index("loading") < names.index("listed_scale")


def test_the_same_options_give_the_same_variables_whatever_the_data():
    clean = np.log2(study((6, 6), batch=np.arange(12) % 2))
    paired_and_brighter = (clean + 2 * (clean.group == "A")).assign_coords(batch=("sample", np.arange(12) % 6))
    holed = np.log2(study((5, 4, 6), batch=np.arange(15) % 2))
    holed[0, 0] = np.nan
    names = [
        list(pcabga.bga(data, "group", block="batch", n_permutations=19, missing="mean"))
        for data in (clean, paired_and_brighter, holed)
    ]
    assert names[0] == names[1] == names[2]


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
        assert (file.data_model, file.groups, file.pcabga_format) == ("NETCDF4", {}, FORMAT)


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
    "half precision": np.array([0.1, np.nan, 2, 3], dtype=np.float16),
    "duration": pd.to_timedelta([1, None, 3, 4], unit="D").to_numpy(),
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
