"""Parity with ade4 without R, on the outputs that fixtures/make_ade4.R recorded."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import pcabga
from pcabga_r.comparison import differences
from tests.studies import labelled

RECORDS = Path(__file__).parents[2] / "fixtures" / "ade4"


def recorded(name):
    lines = [
        line.split() for line in gzip.decompress((RECORDS / f"{name}.txt.gz").read_bytes()).decode().splitlines()[1:]
    ]
    return {part: np.array(values, dtype=float).reshape(int(n_rows), -1) for part, n_rows, *values in lines}


@pytest.mark.parametrize("method", ["coa", "pca", "nsc"])
@pytest.mark.parametrize("table", ["srbct", "wide", "negative", "tall", "blocks"])
def test_every_recorded_quantity_is_matched(srbct, table, method):
    theirs = recorded(f"{table}_{method}")
    train, test = (
        srbct
        if table == "srbct"
        else (labelled(theirs["train"], theirs["groups"][:, 0]), labelled(theirs.get("test", theirs["train"])))
    )
    options = {"method": method, "block": theirs["blocks"][:, 0] if "blocks" in theirs else None}
    model = pcabga.bga(train, "group", test=test if "test_score" in theirs else None, **options)
    ordination = pcabga.ordinate(train, **options)
    found = differences(model, theirs)
    if "ordination_loading" in theirs:
        found |= differences(ordination, theirs, "ordination_")
    np.testing.assert_allclose(ordination.eigenvalue, theirs.pop("ordination_eigenvalue")[:, 0], rtol=1e-9)
    assert set(found) >= set(theirs) - {"train", "test", "groups", "blocks"}
    assert max(found.values()) < 1e-9


@pytest.mark.parametrize("name", ["eigenvalue", "inertia_ratio", "loading", "centroid", "score", "test_score"])
@pytest.mark.parametrize("factor", [1 + 1e-6, np.nan])
def test_a_slightly_perturbed_result_is_caught(srbct, name, factor):
    model = pcabga.bga(srbct[0], "group", test=srbct[1])
    model[name].values.flat[np.abs(model[name].values).argmax()] *= factor
    assert differences(model, recorded("srbct_coa"))[name] > 1e-8


def test_a_sign_that_is_flipped_in_one_quantity_alone_is_caught(srbct):
    model = pcabga.bga(srbct[0], "group")
    model["score"] = -model.score
    assert differences(model, recorded("srbct_coa"))["score"] > 1
