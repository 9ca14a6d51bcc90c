"""Real classification tasks, with the values as their files hold them, and the splits that every classifier gets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import xarray as xr
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

import pcabga
from pcabga.data.percentiles import Percentiles

_REPEATS, _FOLDS = 3, 5
_LEAST_COHORT, _LEAST_GROUP = 40, 9


@dataclass(frozen=True)
class Task:
    """Samples x genes, their labels, and for each repeat the training and test rows of each fold."""

    name: str
    values: Any
    labels: Any
    repeats: list[list[tuple[Any, Any]]]

    def for_peers(self) -> Task:
        """With skewed amounts logged and gaps filled, as a user of another classifier would first do."""
        values, positive = self.values[:, ~np.isnan(self.values).all(axis=0)], self.values[self.values > 0]
        if np.nanmin(values) >= 0 and Percentiles.of(positive).are_like_amounts:
            values = np.log2(values + np.percentile(positive, 5))
        return replace(
            self, values=np.ascontiguousarray(np.where(np.isnan(values), np.nanmean(values, axis=0), values))
        )

    @classmethod
    def cross_validated(cls, name: str, values: Any, labels: Any, subjects: Any = None) -> Task:
        values, labels = np.ascontiguousarray(values, dtype=float), np.asarray(labels).astype(str)
        splitter = StratifiedKFold if subjects is None else StratifiedGroupKFold
        splitters = (splitter(_FOLDS, shuffle=True, random_state=seed) for seed in range(_REPEATS))
        return cls(name, values, labels, [list(folds.split(values, labels, subjects)) for folds in splitters])

    @classmethod
    def transfer(cls, name: str, reference: anndata.AnnData, query: anndata.AnnData) -> Task:
        """On the genes that both have, and the query's cells of types that the reference has."""
        genes = reference.var_names.intersection(query.var_names)
        query = query[query.obs.cell_type.isin(reference.obs.cell_type)]
        both = anndata.concat([reference[:, genes], query[:, genes]], index_unique="-")
        split = np.split(np.arange(both.n_obs), [reference.n_obs])
        return cls(name, both.X.toarray().astype(float), np.asarray(both.obs.cell_type, dtype=str), [[tuple(split)]])


def study(data_dir: Path, name: str, folder: str = "studies") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples x genes, and the sample sheet in the same order."""
    values = pd.read_csv(data_dir / folder / f"{name}.csv.gz", index_col=0).T
    sheet = pd.read_csv(data_dir / folder / f"{name}.samples.csv", index_col=0, dtype=str)
    return values, sheet.rename(index=str).loc[values.index]


def studies(data_dir: Path) -> Iterator[Task]:
    import scanpy

    diabetes = data_dir / "diabetes"
    for name, parts in {
        "Golub": pcabga.datasets.golub(data_dir / "golub"),
        "SRBCT": pcabga.datasets.srbct(),
        "diabetes": [pcabga.read(diabetes / "Diabetes_collapsed_symbols.gct", diabetes / "Diabetes.cls")],
    }.items():
        values = np.concatenate([part.transpose("sample", "gene").values for part in parts])
        yield Task.cross_validated(name, values, np.concatenate([part.group.values for part in parts]))
    for name, annotation in [
        ("singh", "group"),
        ("tcga_mrna", "subtype"),
        ("tcga_mirna", "subtype"),
        ("liver", "dose"),
        ("liver", "time"),
        ("stemcells", "celltype"),
        ("vac18", "stimulation"),
        ("nutrimouse_gene", "diet"),
        ("nci60_ross", "tissue"),
        ("koren16s", "bodysite"),
        ("bladder", "outcome"),
    ]:
        values, sheet = study(data_dir, name)
        labels = sheet[annotation]
        kept = labels.map(labels.value_counts()) >= (_FOLDS if name == "nci60_ross" else 1)
        yield Task.cross_validated(f"{name}, {annotation}", values[kept], labels[kept], sheet[kept].get("subject"))
    pbmc = scanpy.datasets.pbmc68k_reduced()
    yield Task.cross_validated("pbmc68k_reduced", pbmc.raw.X.toarray(), pbmc.obs.bulk_labels)


def cohorts(data_dir: Path) -> Iterator[Task]:
    """The tasks of groups in the cohorts' index, less any group too small for every fold to have it."""
    index = pd.read_csv(data_dir / "cohorts" / "index.tsv", sep="\t")
    for name, outcome in index.loc[index["task"] == "groups", ["name", "outcome"]].to_numpy():
        values, sheet = study(data_dir, name, "cohorts")
        kept = sheet[outcome].map(sheet[outcome].value_counts()) >= _FOLDS
        yield Task.cross_validated(f"{name}, {outcome}", values[kept], sheet[outcome][kept])


def outcomes(data_dir: Path, kind: str) -> Iterator[Task]:
    """The tasks of a ``number`` or of ``survival``, whose labels are one column, or a time and an event."""
    index = pd.read_csv(data_dir / "cohorts" / "index.tsv", sep="\t")
    for name, outcome in index.loc[index["task"] == kind, ["name", "outcome"]].to_numpy():
        values, sheet = study(data_dir, name, "cohorts")
        known = sheet[outcome.split(",")].astype(float).dropna()
        known = known[known["time"] > 0] if kind == "survival" else known
        strata = known["event"] if kind == "survival" else np.zeros(len(known))
        splits = Task.cross_validated("", values.loc[known.index], strata)
        yield replace(splits, name=f"{name}, {outcome.split(',')[0]}", labels=known.to_numpy())


def sets_of_tables(data_dir: Path) -> Iterator[list[Task]]:
    """The tables of each set, on the same labelled samples and so with the same splits."""
    index = pd.read_csv(data_dir / "cohorts" / "index.tsv", sep="\t")
    for _, rows in index[index["task"] == "tables"].groupby("set"):
        studies = {name: study(data_dir, name, "cohorts") for name in rows["name"]}
        labels = studies[rows["name"].iloc[0]][1][rows["outcome"].iloc[0]].dropna()
        yield [Task.cross_validated(name, values.loc[labels.index], labels) for name, (values, _) in studies.items()]


def transfers(data_dir: Path) -> Iterator[Task]:
    import scanpy

    pbmc, wang, xin, kang = (
        anndata.read_h5ad(data_dir / "cells" / f"{name}.h5ad") for name in ("pbmc3k", "wang", "xin", "kang")
    )
    yield Task.transfer("pbmc3k, even to odd cells", pbmc[::2], pbmc[1::2])
    yield Task.transfer("pbmc3k, odd to even cells", pbmc[1::2], pbmc[::2])
    yield Task.transfer("wang to xin", wang, xin)
    yield Task.transfer("xin to wang", xin, wang)
    scanpy.pp.normalize_total(kang, target_sum=1e4)
    scanpy.pp.log1p(kang)
    yield Task.transfer("kang, ctrl to stim", kang[kang.obs.condition == "ctrl"], kang[kang.obs.condition == "stim"])


def pairs_of_cohorts(data_dir: Path) -> Iterator[tuple[str, xr.DataArray, xr.DataArray]]:
    """A set's name, one of its cohorts that is large enough to train on, and another. Both have a ``group``."""
    index = pd.read_csv(data_dir / "cohorts" / "index.tsv", sep="\t")
    for title, rows in index[index["task"] == "transfer"].groupby("set"):
        cohorts = []
        for name, outcome in rows[["name", "outcome"]].to_numpy():
            values, sheet = study(data_dir, name, "cohorts")
            labels = sheet[outcome].dropna()
            cohort = xr.DataArray(values.loc[labels.index], dims=("sample", "gene"), name=name)
            cohorts.append(cohort.assign_coords(group=("sample", labels.to_numpy(str))))
        for train, test in permutations(cohorts, 2):
            if train.sizes["sample"] >= _LEAST_COHORT and train.group.to_series().value_counts().min() >= _LEAST_GROUP:
                yield str(title), train, test
