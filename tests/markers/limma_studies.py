"""Small studies that limma is run on, and the comparison with what it wrote.

python -m tests.markers.limma_studies     # records them again in fixtures/limma, with Rscript
"""

import gzip
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import pcabga
from tests.studies import group_names, labelled

FIXTURES = Path(__file__).parents[2] / "fixtures"
DESIGNS = {
    "unequal": ((3, 5, 9), {}),
    "paired": ((5, 5), {"block": "patient"}),
    "adjusted": ((7, 6, 8), {"block": "batch", "adjust": ["age", "sex"]}),
}


def simulated(name, seed=0, n_genes=90):
    """Variances that differ between genes, fall with the mean, and are largest in the first group."""
    sizes, options = DESIGNS[name]
    random, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    annotations = {
        "patient": np.array([f"p{i % sizes[0]}" for i in range(len(group))]),
        "batch": np.array([f"b{i % 4 % 3}" for i in range(len(group))]),
        "sex": random.choice(["F", "M"], len(group)),
        "age": random.uniform(20, 70, len(group)).round(1),
    }
    mean = random.uniform(4, 12, n_genes)
    noise = random.normal(size=(len(group), n_genes)) * np.sqrt(6 / random.chisquare(6, n_genes)) * 3 / mean
    values = mean + noise * np.where(group == 0, 1.8, 1.0)[:, None]
    values[group == 1, :12] += 1.2
    values += np.outer(annotations["age"], random.normal(0, 0.01, n_genes))
    terms = [options["block"], *options.get("adjust", [])] if options else []
    data = labelled(values.round(4), group_names(sizes), **{term: annotations[term] for term in terms})
    ids = data.gene.values
    return data, {"planted": list(ids[:15])} | {f"set{n}": list(random.choice(ids, n, False)) for n in (2, 9, 40)}


def ours(name, data, sets, against="others"):
    options = {"method": "pca", "gene_sets": sets, **DESIGNS[name][1]}
    if against == "slope":
        return pcabga.markers(data, term="age", **options | {"adjust": ["group", "sex"]}).rename(contrast="group")
    if against == "written":
        found = pcabga.markers(data, "group", contrasts={"dose": "(B + 2 * C - 3*A) / 2"}, **options)
        return found.drop_dims("group").rename(contrast="group")
    asked = {"others": {}, "first": {"reference": "A"}, "treat": {"reference": "A", "min_effect": 0.5}}[against]
    return pcabga.markers(data, "group", **asked, **options)


def run_limma(name, data, sets, folder):
    weight = ours(name, data, sets).marker_weight.sel(group=data.group).values
    data.to_pandas().T.to_csv(folder / "values.csv")
    data.coords.to_dataset().drop_vars("gene").to_dataframe().assign(weight=weight).to_csv(folder / "samples.csv")
    pd.Series(sets, name="gene").explode().rename_axis("set").to_csv(folder / "sets.csv")
    subprocess.run(["Rscript", FIXTURES / "limma.R", folder], check=True)


def assert_equal_to_limma(name, data, sets, genes, pathways):
    """Shuffles can only raise a p-value, and without them it is limma's. A set's own correlation can too."""
    assert set(genes.against) >= {"others", "first", "treat"}
    for (against, group), theirs in genes.groupby(["against", "group"]):
        found = ours(name, data, sets, against).sel(group=group, gene=list(theirs.gene))
        for column in ("effect", "low", "high", "t"):
            np.testing.assert_allclose(found[f"marker_{column}"], theirs[column], rtol=1e-6)
        assert (found.marker_p.values >= theirs.p * (1 - 1e-6)).all() or against == "treat"
        with patch("pcabga.inference.gene_tests.null_pools", lambda _, contrasts: np.empty((len(contrasts), 0))):
            unshuffled = ours(name, data, sets, against).sel(group=group, gene=list(theirs.gene))
        np.testing.assert_allclose(unshuffled.marker_p, theirs.p, rtol=1e-6)
    for (against, group), theirs in pathways.groupby(["against", "group"]):
        found = ours(name, data, sets, against).sel(group=group, gene_set=list(theirs.gene_set))
        assert list(found.gene_set_size) == list(theirs["size"])
        assert list(found.gene_set_t > 0) == list(theirs.up)
        assert (found.gene_set_p.values >= theirs.p * (1 - 1e-6)).all()
        with patch("pcabga.inference.gene_sets._t_among_units", return_value=(np.inf, 1.0)):
            among_genes = ours(name, data, sets, against).sel(group=group, gene_set=list(theirs.gene_set))
        np.testing.assert_allclose(among_genes.gene_set_p, theirs.p, rtol=1e-6)


if __name__ == "__main__":
    for design in DESIGNS:
        with tempfile.TemporaryDirectory() as scratch:
            run_limma(design, *simulated(design), Path(scratch))
            (FIXTURES / "limma" / design).mkdir(parents=True, exist_ok=True)
            for file in Path(scratch).iterdir():
                (FIXTURES / "limma" / design / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
