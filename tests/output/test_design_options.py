"""Every analysis can be summarised, reported and exported under each design option that it takes."""

import inspect

import numpy as np
import pytest

import pcabga
from tests.studies import study

ROWS = np.arange(24)
OPTIONS = {
    "block": "batch",
    "adjust": ["age", "sex"],
    "subject": "owner",
    "hold_out": "batch",
    "keep": {"batch": ["x", "y"]},
}
ANALYSES = {
    pcabga.bga: lambda data: {"data": data, "groups": "group", "n_permutations": 19, "test": data[:4]},
    pcabga.regress: lambda data: {"data": data, "outcome": ROWS // 2 * 1.5, "n_permutations": 19, "test": data[:4]},
    pcabga.survival: lambda data: {
        "data": data,
        "time": ROWS // 2 * 7 % 11,
        "event": ROWS // 2 % 4 > 0,
        "n_permutations": 19,
    },
    pcabga.markers: lambda data: {"data": data, "groups": "group", "contrasts": "pairs"},
    pcabga.permutation_test: lambda data: {"data": data, "groups": "group", "n_permutations": 19},
    pcabga.selection_sweep: lambda data: {"data": data, "groups": "group", "sizes": [10]},
    pcabga.response: lambda data: {"data": data, "groups": "group", "by": "organ", "n_permutations": 19},
    pcabga.partition: lambda data: {"data": data, "terms": "group", "n_permutations": 19},
    pcabga.coinertia: lambda data: {"first": data[:, :20], "second": data[:, 20:], "n_permutations": 19},
    pcabga.ordinate: lambda data: {"data": data},
    pcabga.overview: lambda data: {"data": data},
    pcabga.interpret_pca: lambda data: {"data": data, "n_components": 2},
}
CASES = [
    (analysis, name) for analysis in ANALYSES for name in OPTIONS if name in inspect.signature(analysis).parameters
]


@pytest.mark.parametrize(("analysis", "name"), CASES, ids=lambda each: getattr(each, "__name__", each))
def test_a_result_is_presented_the_same_after_saving(analysis, name, tmp_path):
    notes = {
        "batch": np.array(list("xyz"))[ROWS // 2 % 3],
        "sex": np.array(list("FM"))[ROWS // 5 % 2],
        "organ": ROWS % 2,
    }
    data = np.log2(study((12, 12), age=20 + 7.3 * ROWS % 40, owner=ROWS // 2, **notes) + 1)
    result = analysis(**ANALYSES[analysis](data), **{name: OPTIONS[name]})
    pcabga.save(result, tmp_path / "x.nc")
    loaded = pcabga.load(tmp_path / "x.nc")
    assert pcabga.summarise(loaded) == pcabga.summarise(result)
    pcabga.write_report(loaded, tmp_path / "x.html")
    assert all(path.stat().st_size for path in [tmp_path / "x.html", *pcabga.export(loaded, tmp_path / "tables")])
