"""The evidence of several tables, added up.

Each table's signature is calibrated: its part of a prediction, or its log odds. Those of independent tables add, and
those of tables that say the same should be averaged. So the sum over the k tables that a sample has is divided by
1 + redundancy x (k - 1), with the redundancy that does best on held-out samples.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.classify.balance import Balance, balanced_accuracy
from pcabga.classify.temperature import softmax
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Ints, Labels
from pcabga.design.design import Design
from pcabga.ordination.decomposition import decompose
from pcabga.ordination.stored import eigenvalues
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.reading import kind_in
from pcabga.results.calls import Which
from pcabga.results.schema.axes import Inertia, SampleScores
from pcabga.results.schema.design import Groups
from pcabga.results.schema.outcomes import CombinedCalls, TableLoadings, TableSkills
from pcabga.results.variables import Variables

_REDUNDANCIES = np.linspace(0, 1, 21)
_LEAST_PROBABILITY = 1e-12
_MOST_AXES = 5


@dataclass(frozen=True)
class Evidence:
    """The held-out or the new samples of each table's own result."""

    results: Mapping[str, xr.Dataset]
    which: Which
    samples: pd.Index[Any]

    @classmethod
    def of(cls, results: Mapping[str, xr.Dataset], which: Which) -> Evidence:
        first, *others = (result.indexes["sample" if which == "cv" else "test_sample"] for result in results.values())
        return cls(results, which, first.append(others).unique())

    @cached_property
    def kind(self) -> type[Outcome] | None:
        return kind_in(next(iter(self.results.values())))

    @cached_property
    def places(self) -> list[Ints]:
        """Where each table's samples stand among all."""
        dim = "sample" if self.which == "cv" else "test_sample"
        return [self.samples.get_indexer(result.indexes[dim]) for result in self.results.values()]

    def merged(self, name: str) -> Labels | None:
        """Join a variable of the samples over the tables, which must agree on it."""
        columns = [
            pd.Series(result[name].values, rows)
            for result, rows in zip(self.results.values(), self.places, strict=True)
            if name in result
        ]
        if not columns:
            return None
        by_sample = pd.concat(columns).replace("", None).groupby(level=0)
        if len(odd := (counts := by_sample.nunique()).index[counts > 1]):
            raise InputError(
                f"The tables disagree on the {name} of {listing(self.samples[odd])}. Correct it, or keep it in one "
                "table only."
            )
        return np.asarray(by_sample.first().reindex(range(len(self.samples))))

    @cached_property
    def design(self) -> Design:
        roles = [self.merged(name) if self.which == "cv" else None for name in ("label", "subject", "block")]
        groups, subject, block = (None if values is None else Factor.of(values) for values in roles)
        design = Design(self.samples, subject=subject, block=block)
        return design if groups is None else design.with_groups(groups)

    @cached_property
    def outcome(self) -> Outcome | None:
        assert self.kind is not None
        known = [self.merged(("test_" if self.which == "test" else "") + each.name) for each in fields(self.kind)]
        return None if known[0] is None else self.kind(*np.array(known, dtype=np.float64))

    @cached_property
    def fold(self) -> Ints:
        return np.asarray(self.merged("cv_fold"), dtype=np.intp) - 1

    def parts(self, groups: Labels | None = None) -> Floats:
        """Return tables x samples x the groups' log odds, or x (baseline, genes). It is NaN where a table lacks one."""
        found = np.full((len(self.results), len(self.samples), 2 if groups is None else len(groups)), np.nan)
        for own, rows, result in zip(found, self.places, self.results.values(), strict=True):
            if self.kind is not None:
                own[rows] = self.kind.parts_in(result, self.which)
                continue
            assert groups is not None
            logs = np.log(CombinedCalls.of(result, f"{self.which}_").probability.clip(min=_LEAST_PROBABILITY))
            own[rows] = 0 * logs[:, :1]  # a table has no say on a group that it lacks
            own[np.ix_(rows, Factor.of(Groups.of(result).group).among(groups))] = logs - logs.mean(
                axis=1, keepdims=True
            )
        return found

    def added(self, parts: Floats, redundancy: float) -> Floats:
        n_tables = np.isfinite(parts[..., :1]).sum(axis=0)
        divisor = np.tile(1 + redundancy * (n_tables - 1.0), parts.shape[-1])
        if self.kind is not None:
            divisor[:, :1] = n_tables  # the baselines are estimates of one thing
        return np.where(n_tables > 0, ratio(np.nansum(parts, axis=0), divisor), np.nan)

    def redundancy(self, parts: Floats) -> float:
        rows = np.flatnonzero(np.isfinite(parts[..., 0]).any(axis=0))
        sums = np.array([self.added(parts[:, rows], each) for each in _REDUNDANCIES])
        if not len(rows):
            return 1.0
        if self.kind is None:
            truth = self.design.groups.codes[rows]
            losses = -np.log(softmax(sums)[:, np.arange(len(rows)), truth]) @ Balance.of(truth).weight
        else:
            assert self.outcome is not None
            sets = combined(self.fold[rows], self.design.blocks.codes[rows])[0]
            losses = self.outcome.subset(rows).losses(sums.sum(axis=2).T, sets)
        return float(_REDUNDANCIES[losses.argmin()])

    def skill(self, sums: Floats) -> float:
        """Return the balanced accuracy, the R squared or the concordance of the samples that have a prediction."""
        design = self.design
        if self.kind is None:
            return balanced_accuracy(design.groups.codes, calls_of(sums), design.blocks.codes * design.has_batches)
        assert self.outcome is not None
        return self.outcome.skill(sums, design, self.fold, "cv").value

    def table_skills(self, parts: Floats) -> TableSkills:
        redundancy, others = self.redundancy(parts), [np.delete(parts, place, axis=0) for place in range(len(parts))]
        without = [self.added(rest, self.redundancy(rest)) for rest in others]
        has_table = np.zeros((len(self.samples), len(parts)), dtype=bool)
        for place, rows in enumerate(self.places):
            has_table[rows, place] = True
        return TableSkills(
            cv_alone=np.array(list(map(self.skill, parts))),
            cv_without=np.array(list(map(self.skill, without))),
            cv_with=np.array([self.skill(self.added(parts, redundancy) + 0 * rest) for rest in without]),
            table_redundancy=redundancy,
            has_table=has_table,
            table=np.array(list(self.results), dtype=object),
        )

    def ordination(self, parts: Floats) -> list[Variables]:
        """Take the principal axes of all tables' held-out evidence, about none. So they do not separate noise."""
        evidence = self._from_genes(parts)
        columns = evidence.swapaxes(0, 1).reshape(len(self.samples), -1)
        products = columns.T @ columns / len(columns)
        eigenvalue, vectors = decompose(products, min(max(evidence.shape[2] - 1, 1) * len(evidence), _MOST_AXES))
        loading = (vectors * signs_by_first(vectors)).reshape(len(evidence), evidence.shape[2], -1)
        return [
            eigenvalues(eigenvalue),
            Inertia(total_inertia=float(products.trace()) or np.nan),
            SampleScores(score=self.scores(parts, loading)),
            TableLoadings(table_loading=loading),
        ]

    def scores(self, parts: Floats, loading: Floats) -> Floats:
        return np.asarray(np.einsum("tie,tea->ia", self._from_genes(parts), loading))

    def _from_genes(self, parts: Floats) -> Floats:
        return np.nan_to_num(parts if self.kind is None else parts[..., 1:])


def calls_of(log_odds: Floats) -> Ints:
    return np.where(np.isnan(log_odds[:, 0]), -1, log_odds.argmax(axis=1))
