import json
from pathlib import Path

import pytest
import xarray as xr
from numpy.testing import assert_allclose

import pcabga
from calibration.whole_studies import two_way

COMMANDS = {
    "formula": ["partition", "one.csv", "--terms", "a * b + x", "--permutations", 19],
    "screen": ["partition", "one.csv", "--permutations", 0],
    "two tables": ["coinertia", "one.csv", "two.csv"],
    "two groups": ["coinertia", "one.csv", "two.csv", "--groups", "a", "--block", "b", "--permutations", 19],
    "overview": ["overview", "one.csv", "--groups", "a"],
}


@pytest.fixture
def tables(cli):
    one, two = (two_way(seed, n_genes=40) for seed in (0, 1))
    one = one.assign_coords(a=one.a.where(one.a == "a0", r"$\frac{$ <b>"))
    one.to_pandas().T.to_csv("one.csv")
    two.to_pandas().T.to_csv("two.csv")
    one.sample.to_dataframe()[["a", "b", "x"]].to_csv("samples.csv")
    return one, two


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_saves_reports_and_exports_what_it_prints(name, cli, tables):
    ran = cli(*COMMANDS[name], "--samples", "samples.csv", "-o", "result.nc", "--report", "page.html", "--json")
    assert ran.exit_code == 0, ran.stderr
    result, printed = pcabga.load("result.nc"), json.loads(ran.stdout)
    assert printed["findings"][0] in pcabga.summarise(result)
    assert Path("page.html").read_text().count("<img") >= 3
    assert "<b>" not in Path("page.html").read_text()
    assert len(pcabga.export(result, "tables")) > 4
    pcabga.save(result, "again.nc")
    xr.testing.assert_identical(pcabga.load("again.nc"), result)


def test_an_option_can_be_given_for_one_table_alone(cli, tables):
    words = ["coinertia", "one.csv", "two.csv", "--method", "pca", "--json"]
    ran = cli(*words, "--for-first", "no-scale,floor=9", "--for-second", "log2")
    expected = pcabga.coinertia(*tables, method="pca", scale=(False, None), floor=(9, None), log2=(False, True))
    assert_allclose(json.loads(ran.stdout)["rv"], expected.rv)
    refused = cli(*words, "--for-second", "logs")
    assert refused.exit_code == 2
    assert "--for-second cannot take 'logs'" in refused.stderr
