import warnings

import anndata
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def _pbmc():
    import scanpy as sc

    with warnings.catch_warnings(action="ignore"):
        return sc.datasets.pbmc68k_reduced()


@pytest.fixture
def pbmc(_pbmc):
    return _pbmc.copy()


@pytest.fixture
def cells():
    """Counts of 300 cells of three types, from six donors."""
    random = np.random.default_rng(0)
    kind = random.integers(3, size=300)
    rates = random.gamma(1, 0.6, 80) * np.exp(0.5 * random.normal(size=(3, 80)))
    obs = {
        "kind": pd.Categorical.from_codes(kind, ["B", "NK", "T", "unused"]),
        "donor": (np.arange(300) // 50).astype(str),
    }
    return anndata.AnnData(
        random.poisson(rates[kind]).astype(np.float64),
        obs=pd.DataFrame(obs, index=[f"c{i}" for i in range(300)]),
        var=pd.DataFrame({"variable": np.arange(80) < 50}, index=[f"g{j}" for j in range(80)]),
    )
