"""Parity with the limma that is installed, on studies that were never recorded."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcabga
from calibration.whole_studies import two_way
from tests.markers.limma_studies import DESIGNS, assert_equal_to_limma, run_limma, simulated


@pytest.fixture(scope="module", autouse=True)
def _limma():
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(limma)"], check=False).returncode:
        pytest.skip("the live checks against limma need Rscript with limma, such as Debian's r-bioc-limma")


@pytest.mark.parametrize("name", DESIGNS)
def test_markers_and_gene_sets_equal_live_limmas(name, tmp_path):
    data, sets = simulated(name, seed=1, n_genes=600)
    run_limma(name, data, sets, tmp_path)
    theirs = (pd.read_csv(tmp_path / f"limma_{part}.csv") for part in ("genes", "sets"))
    assert_equal_to_limma(name, data, sets, *theirs)


def test_with_equal_spreads_a_genes_f_is_limmas(tmp_path):
    data = two_way(0, n_genes=1200, sizes=((4, 4, 4), (4, 4, 4)))
    # Every gene's residuals come round to every cell and every replicate, so that all samples are equally noisy.
    cells = data.values.reshape(6, 4, 24, 50)
    means = cells.mean(axis=1, keepdims=True)
    turns = [np.roll((cells - means)[:, :, 0], divmod(turn, 4), axis=(0, 1)) for turn in range(24)]
    data = data.copy(data=(means + np.stack(turns, axis=2)).reshape(24, 1200))
    data.to_pandas().assign(a=data.a, b=data.b).to_csv(tmp_path / "study.csv", index=False)
    script = """
    study <- read.csv("study.csv")
    fit <- limma::lmFit(t(study[, 1:1200]), model.matrix(~ factor(a) * factor(b), study))
    cat(sprintf("%.15g", limma::topTable(limma::eBayes(fit, trend = TRUE), 5:6, number = Inf, sort.by = "none")$F))
    """
    (tmp_path / "f.R").write_text(script)
    printed = subprocess.check_output(["Rscript", "f.R"], cwd=tmp_path, text=True)
    theirs = [float(word) for word in printed.split()[-1200:]]
    ours = pcabga.partition(data, "a * b", method="pca", scale=False, n_permutations=0).term_f.sel(term="a:b")
    assert_allclose(ours, theirs, rtol=1e-7)
