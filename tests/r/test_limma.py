"""Parity with the limma that is installed, on studies that were never recorded."""

import shutil
import subprocess

import pandas as pd
import pytest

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
