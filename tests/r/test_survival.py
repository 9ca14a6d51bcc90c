"""Hazard ratios, score tests, curves and concordance against R's survival package."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pcabga
from calibration.outcomes import cohort

SCRIPT = Path(__file__).parents[2] / "fixtures" / "survival.R"
DESIGNS = {"": {}, "+ age + sex + strata(batch)": {"adjust": ["age", "sex"], "block": "batch"}}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript")
@pytest.mark.parametrize("terms", DESIGNS)
def test_genes_curves_and_concordance_equal_rs_with_many_ties(terms, tmp_path):
    data = cohort(0, 90, effect=1)[:, 35:65]
    data = data.assign_coords(time=data.time.round(1), sex=("sample", np.array(list("FFMFM"))[np.arange(90) % 5]))
    found = pcabga.survival(data, "time", "event", n_permutations=0, **DESIGNS[terms])
    risk, fold = found.cv_risk.to_pandas(), found.cv_fold.to_pandas()
    sets = fold.astype(str) + (data.batch.values if terms else "")
    notes = data.coords.to_dataset().drop_vars("gene").to_dataframe().astype({"event": int})
    notes.assign(risk=risk, fold=sets, high=risk > risk.groupby(fold).transform("median")).to_csv(
        tmp_path / "samples.csv"
    )
    data.to_pandas().to_csv(tmp_path / "values.csv")
    concordance = float(subprocess.check_output(["Rscript", SCRIPT, tmp_path, terms or " "]).split()[-1])

    genes, curves = (pd.read_csv(tmp_path / f"{name}.csv", index_col=0) for name in ("genes", "curves"))
    ours = found.isel(contrast=0)
    np.testing.assert_allclose([ours.marker_effect, ours.marker_low, ours.marker_t**2], genes.T, rtol=1e-5)
    np.testing.assert_allclose(pcabga.table(found, "survival_curves")[list(curves)], curves, atol=1e-12)
    assert found.cv_concordance == pytest.approx(concordance, rel=1e-12)
