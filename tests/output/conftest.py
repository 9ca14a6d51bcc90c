import numpy as np
import pytest

import pcabga
from tests.studies import modules, study

AWKWARD_GENES = ["<script>alert(1)</script>", "$x_1$", r"$\frac{$", "=1+1", "_hidden", "基因"]


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """One result of every kind, with awkward names, as loaded from its file."""
    two = study((8, 8), effect=2, batch=np.arange(16) % 2)
    two[:8, :6] += 60
    two = two.assign_coords(gene=[*AWKWARD_GENES, *two.gene.values[6:]], group=("sample", np.repeat(["$a$", "<b>"], 8)))
    four, (logs, sets) = study((6, 5, 7, 4)), modules(n_genes=500)
    fresh = {
        "two groups": pcabga.bga(two, "group", rule="threshold", test=two[::3], test_groups="group", n_permutations=99),
        "four groups": pcabga.bga(four, "group", rule="gaussian", select="t", test=four[:5], n_permutations=19),
        "twenty groups": pcabga.bga(study([4] * 19 + [1], 60), "group"),
        "fit only": pcabga.bga(four, "group", cv=None),
        "prediction": pcabga.predict(pcabga.bga(two, "group", block="batch"), two, "group"),
        "ordination": pcabga.ordinate(two),
        "markers": pcabga.markers(four, "group", reference="A"),
        "response": pcabga.response(two, "group", by="batch", n_permutations=19),
        "partition": pcabga.partition(two, "group + batch", n_permutations=19),
        "coinertia": pcabga.coinertia(four[:, :20], four[:, 20:], n_permutations=19),
        "overview": pcabga.overview(two),
        "sweep": pcabga.selection_sweep(two, "group", test=two, test_groups="group"),
        "interpretation": pcabga.interpret_pca(logs, gene_sets=sets, n_extreme=20, n_components=6),
        "no extremes": pcabga.interpret_pca(logs[:3], threshold=1e-200),
        "noise": pcabga.noise_stability(logs, n_replicates=2),
        "subsets": pcabga.subset_stability(logs, "sex", n_replicates=2),
    }
    path = tmp_path_factory.mktemp("results") / "result.nc"
    return {kind: (result, pcabga.save(result, path) or pcabga.load(path)) for kind, result in fresh.items()}


KINDS = [
    "two groups",
    "four groups",
    "twenty groups",
    "fit only",
    "prediction",
    "ordination",
    "markers",
    "response",
    "partition",
    "coinertia",
    "overview",
    "sweep",
    "interpretation",
    "no extremes",
    "noise",
    "subsets",
]


@pytest.fixture(params=KINDS)
def fresh_and_loaded(request, results):
    return results[request.param]
