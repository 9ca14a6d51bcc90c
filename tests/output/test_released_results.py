"""Results that releases 0.1.0 and 0.2.0 wrote, in formats 1 and 2, with the calls that those releases made."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pcabga
from tests.literal import assert_close

FILES = sorted((Path(__file__).parents[2] / "fixtures").glob("format_?/*.nc"))


@pytest.fixture(params=FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def path(request):
    return request.param


def test_a_released_result_opens_whole_and_can_be_read_reported_exported_and_saved(path, tmp_path):
    stored, result = xr.load_dataset(path), pcabga.load(path)
    for name, variable in stored.variables.items():
        np.testing.assert_array_equal(result[name], variable)
    pcabga.write_report(result, tmp_path / "report.html")
    assert pcabga.export(result, tmp_path)[0].name == "result.summary.csv"
    pcabga.save(result, tmp_path / "again.nc")
    assert pcabga.summarise(pcabga.load(tmp_path / "again.nc")) == pcabga.summarise(result) == pcabga.summarise(stored)


@pytest.mark.parametrize("path", [path for path in FILES if "new_values" in xr.load_dataset(path)], indirect=True)
def test_a_released_model_predicts_as_it_did(path):
    then = pcabga.load(path)
    coords = {"sample": then.test_sample.values, "gene": then.gene.values}
    coords |= {name[9:]: ("sample", then[name].values) for name in then.coords if name.startswith("test_obs_")}
    now = pcabga.predict(then, xr.DataArray(then.new_values.values, coords, ("sample", "gene")), "group")
    for name in {"test_score", "test_distance", "test_probability"} & set(then):
        assert_close(now[name], then[name])
    for name in ("test_predicted", "test_outlier", "test_confusion"):
        np.testing.assert_array_equal(now[name], then[name])
    assert f"Test accuracy is {np.trace(then.test_confusion)}/6" in pcabga.summarise(then)


def test_a_summary_gives_the_method_that_made_the_result():
    by_name = {f"{path.parent.name}/{path.stem}": path for path in FILES}
    assert "share of inertia was tested" in pcabga.summarise(pcabga.load(by_name["format_1/permutation_test"]))
    assert "Chen and Qin" not in pcabga.summarise(pcabga.load(by_name["format_2/permutation_test"]))


def test_every_released_result_is_there():
    assert len(FILES) == 27
