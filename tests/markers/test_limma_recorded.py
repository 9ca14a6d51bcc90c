"""Parity with limma without R, on the inputs and outputs that were recorded with fixtures/limma.R."""

import numpy as np
import pandas as pd
import pytest

from tests.markers.limma_studies import DESIGNS, FIXTURES, assert_equal_to_limma, ours
from tests.studies import labelled


def recorded(name):
    values, samples, sets, genes, pathways = (
        pd.read_csv(FIXTURES / "limma" / name / f"{part}.csv.gz")
        for part in ("values", "samples", "sets", "limma_genes", "limma_sets")
    )
    data = labelled(values.iloc[:, 1:].to_numpy().T, **samples.drop(columns="sample").to_dict("list"))
    return data, sets.groupby("set").gene.agg(list).to_dict(), genes, pathways


@pytest.mark.parametrize("name", DESIGNS)
def test_effects_intervals_tests_and_gene_sets_equal_limmas(name):
    data, sets, genes, pathways = recorded(name)
    np.testing.assert_allclose(ours(name, data, sets).marker_weight.sel(group=data.group), data.weight, rtol=1e-9)
    assert_equal_to_limma(name, data, sets, genes, pathways)
