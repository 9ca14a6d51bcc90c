"""Models that release 0.1.0 wrote, in format 1, with the calls that it made."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pcabga
from tests.literal import assert_close

FILES = sorted((Path(__file__).parents[2] / "fixtures" / "format_1").glob("*.nc"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_released_model_opens_whole_and_predicts_as_it_did(path, tmp_path):
    then = pcabga.load(path)
    assert then.attrs["pcabga_format"] == 1
    assert set(then.variables) == set(xr.load_dataset(path).variables)
    coords = {"sample": then.test_sample.values, "gene": then.gene.values}
    coords |= {name[9:]: ("sample", then[name].values) for name in then.coords if name.startswith("test_obs_")}
    now = pcabga.predict(then, xr.DataArray(then.new_values.values, coords, ("sample", "gene")), "group")
    for name in {"test_score", "test_distance", "test_probability"} & set(then):
        assert_close(now[name], then[name])
    for name in ("test_predicted", "test_outlier", "test_confusion"):
        np.testing.assert_array_equal(now[name], then[name])

    assert f"Test accuracy is {np.trace(then.test_confusion)}/6" in pcabga.summarise(then)
    pcabga.write_report(then, tmp_path / "report.html")
    assert "result.test_sample.csv" in [file.name for file in pcabga.export(then, tmp_path)]


def test_every_released_model_is_there():
    assert len(FILES) == 5
