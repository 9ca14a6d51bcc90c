"""The evidence of several tables, added up.

Each table's signature is calibrated: its part of a prediction, or its log odds. It counts by the probability that the
table holds any signal, or a dozen tables of noise would drown one that does. The evidence of independent tables adds,
and that of tables that say the same should be averaged. So the sum over k tables is divided by 1 + redundancy x
(k - 1), with the redundancy that does best on held-out samples.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from pcabga.classify.balance import Balance, balanced_accuracy
from pcabga.classify.temperature import softmax
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.matrices import ratio
from pcabga.data.order import signs_by_first
from pcabga.data.types import Floats, Ints, Labels, Mask
from pcabga.design.design import Design
from pcabga.design.folds import deal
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
_MOST_AXES, _FOLDS = 5, 10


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
        if groups is None:
            return design
        in_order = pd.unique(np.concatenate([Groups.of(result).group for result in self.results.values()]))
        return design.with_groups(Factor.of(pd.Categorical(groups.values, in_order)))

    @cached_property
    def outcome(self) -> Outcome | None:
        assert self.kind is not None
        known = [self.merged(("test_" if self.which == "test" else "") + each.name) for each in fields(self.kind)]
        return None if known[0] is None else self.kind(*np.array(known, dtype=np.float64))

    @cached_property
    def fold(self) -> Ints:
        """For groups, each table had folds of its own, so these are dealt anew."""
        return deal(self.design, _FOLDS) if self.kind is None else np.asarray(self.merged("cv_fold"), np.intp) - 1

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

    def added(self, parts: Floats, weight: Floats, redundancy: float) -> Floats:
        """Add up parts by their weights, which are tables x samples, or tables x 1."""
        has_table = np.isfinite(parts[..., :1])
        weights = np.repeat(weight[..., None] * has_table, parts.shape[-1], axis=-1)
        weights /= 1 + redundancy * (weights.sum(axis=0) - 1).clip(min=0)
        if self.kind is not None:
            weights[..., :1] = ratio(has_table, has_table.sum(axis=0))  # the baselines are estimates of one thing
        return np.where(has_table.any(axis=0), np.nansum(weights * parts, axis=0), np.nan)

    def weights(self, parts: Floats, among: Mask | None = None) -> Floats:
        """Return each table's probability of holding signal, from its held-out likelihood ratio.

        The prior odds are Laplace's, from how many of the other tables seem to hold any.
        """
        log_ratios = np.zeros(len(parts))
        for place, own in enumerate(parts):
            if len(rows := np.flatnonzero(np.isfinite(own[:, 0]) & (True if among is None else among))):
                no_genes = own * (np.arange(own.shape[1]) == 0) * (self.kind is not None)
                without, with_genes = self._losses(np.stack([no_genes, own])[:, rows], rows)
                n_observations = len(rows) if self.kind is None else self._outcome_of(rows).n_observations
                log_ratios[place] = n_observations * (without - with_genes)
        at_even_odds = scipy.special.expit(log_ratios)
        n_others = at_even_odds.sum() - at_even_odds
        prior_odds = (1 + n_others) / (len(parts) - n_others)
        return np.asarray(scipy.special.expit(log_ratios + np.log(prior_odds)).clip(min=_LEAST_PROBABILITY))

    def held_out_weights(self, parts: Floats) -> Floats:
        """Return tables x samples: the weights that the other folds give."""
        numbers, place = np.unique(self.fold, return_inverse=True)
        return np.column_stack([self.weights(parts, self.fold != each) for each in numbers])[:, place]

    def redundancy(self, parts: Floats, weight: Floats) -> float:
        if not len(rows := np.flatnonzero(np.isfinite(parts[..., 0]).any(axis=0))):
            return 1.0
        sums = np.array([self.added(parts, weight, each)[rows] for each in _REDUNDANCIES])
        return float(_REDUNDANCIES[self._losses(sums, rows).argmin()])

    def _losses(self, candidates: Floats, rows: Ints) -> Floats:
        """Return the mean negative log likelihood of some rows' outcomes, under each candidate's parts for them."""
        if self.kind is None:
            truth = self.design.groups.codes[rows]
            probability = softmax(candidates)[:, np.arange(len(rows)), truth].clip(min=_LEAST_PROBABILITY)
            return np.asarray(-np.log(probability) @ Balance.of(truth).weight)
        outcome = self._outcome_of(rows)
        return outcome.losses(
            candidates.sum(axis=2).T, outcome.comparable_sets(self.design.blocks.codes[rows], self.fold[rows])
        )

    def _outcome_of(self, rows: Ints) -> Outcome:
        assert self.outcome is not None
        return self.outcome.subset(rows)

    def skill(self, sums: Floats) -> float:
        """Return the balanced accuracy, the R squared or the concordance of the samples that have a prediction."""
        design = self.design
        if self.kind is None:
            return balanced_accuracy(design.groups.codes, calls_of(sums), design.blocks.codes * design.has_batches)
        assert self.outcome is not None
        return self.outcome.skill(sums, design, self.fold, "cv").value

    def table_skills(self, parts: Floats) -> tuple[Floats, TableSkills]:
        """Return the held-out sums of all tables, and what each table is worth."""
        weight = self.held_out_weights(parts)
        redundancy = self.redundancy(parts, weight)
        sums = self.added(parts, weight, redundancy)
        others = [(np.delete(parts, place, axis=0), np.delete(weight, place, axis=0)) for place in range(len(parts))]
        without = [self.added(*rest, self.redundancy(*rest)) for rest in others]
        has_table = np.zeros((len(self.samples), len(parts)), dtype=bool)
        for place, rows in enumerate(self.places):
            has_table[rows, place] = True
        return sums, TableSkills(
            cv_alone=np.array(list(map(self.skill, parts))),
            cv_without=np.array(list(map(self.skill, without))),
            cv_with=np.array([self.skill(sums + 0 * rest) for rest in without]),
            table_weight=self.weights(parts),
            table_redundancy=redundancy,
            has_table=has_table,
            table=np.array(list(self.results), dtype=object),
        )

    def ordination(self, parts: Floats, weight: Floats) -> list[Variables]:
        """Take the principal axes of all tables' held-out evidence, about none. So they do not separate noise."""
        evidence = self._from_genes(parts) * weight[:, None, None]
        columns = evidence.swapaxes(0, 1).reshape(len(self.samples), -1)
        products = columns.T @ columns / len(columns)
        eigenvalue, vectors = decompose(products, min(max(evidence.shape[2] - 1, 1) * len(evidence), _MOST_AXES))
        loading = (vectors * signs_by_first(vectors)).reshape(len(evidence), evidence.shape[2], -1)
        loading *= weight[:, None, None]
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
