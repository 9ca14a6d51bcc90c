"""One term of a linear model, on its own independent units, and after its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.terms import ModelTerm, rivals
from pcabga.design.units import Units, is_constant
from pcabga.inference.robust_f import Gram, NuisanceProjection
from pcabga.inference.tempering import TrueFit
from pcabga.ordination.weighted import WeightedTable

_MOST_UNITS = 2_000


@dataclass(frozen=True)
class TermFit(TrueFit):
    table: WeightedTable

    @property
    def can_be_tested(self) -> bool:
        return bool(self.basis.size and self.freedom.any())


class _UnitRows(NamedTuple):
    kept: Ints
    table: WeightedTable
    products: Floats


@dataclass
class TermFitter:
    """Fits the terms of one study. Those that have the same units share their inner products."""

    weighted: WeightedTable
    design: Design
    seed: int
    subject: Sequence[str] = ()  # the annotations that name the subjects
    _last: tuple[Ints, _UnitRows] | None = field(default=None, init=False)

    def fit(self, term: ModelTerm, model: Sequence[ModelTerm]) -> TermFit:
        others = rivals(term, model)
        adjust = dict(self.design.adjust) | {name: x for other in others for name, x in other.design.adjust.items()}
        design = replace(self.design.with_role("groups", term.design.groups), adjust=adjust)
        is_subject = list(term.annotations) == self.subject  # whether they differ is asked of their samples
        units = Units.of(design.with_role("subject", None) if is_subject else design)
        kept, table, products = self._rows_of(units)
        design = units.design if len(kept) == len(units) else units.design.subset(kept)
        first = np.unique(units.codes, return_index=True)[1]

        def columns(terms: Sequence[ModelTerm]) -> Floats:
            return np.vstack([t.design.covariates[first[kept]].T for t in terms])

        # An interaction with something that varies within the units has been averaged out of them.
        interactions = [t for t in model if t.contains(term) and is_constant(t.design.groups, first[units.codes])]
        in_turn = _orthonormal(columns([term, *interactions]), design, table.mass)
        basis, beyond = (part[part.any(axis=1)] for part in np.split(in_turn, [term.design.covariates.shape[1]]))
        per_root = ratio(1.0, np.sqrt(table.mass))
        extra = {f"{term.name}: interaction {number}": x * per_root for number, x in enumerate(beyond)}
        coding = None
        if 0 < len(basis) < design.n_groups - 1:
            coding = _coding(columns([term, *filter(term.contains, others)]), basis, design, table.mass)
        design = replace(design, adjust=dict(design.adjust) | extra) if extra else design
        return TermFit(Gram(design, table.mass, products, coding), basis.T, table)

    def _rows_of(self, units: Units) -> _UnitRows:
        if self._last and np.array_equal(self._last[0], units.codes):
            return self._last[1]
        means = units.pooled(self.weighted.table).means
        table = self.weighted if means is self.weighted.table else replace(self.weighted, table=means)
        if len(units) <= _MOST_UNITS:
            self._last = units.codes, _UnitRows(np.arange(len(units)), table, table.inner_products())
            return self._last[1]
        notice(f"A term with more than {_MOST_UNITS:,} independent units was tested on a random {_MOST_UNITS:,}.")
        kept = units.subsample(_MOST_UNITS, np.random.default_rng(self.seed))
        table = table.subset(kept)
        return _UnitRows(kept, table, table.inner_products())


def _orthonormal(columns: Floats, design: Design, weight: Floats) -> Floats:
    """What each adds to the design's nuisance and to those before it. One that adds nothing is zero."""
    nuisance = NuisanceProjection(design, weight[None])
    return np.asarray(nuisance.basis_for(nuisance.root * columns)[0])


def _coding(with_margins: Floats, basis: Floats, design: Design, weight: Floats) -> Floats:
    """Labels x degrees of freedom: the contrasts among the term's labels that are tested.

    They are free of its main effects, so that a shuffled interaction has no more degrees of freedom than the true one.
    """
    span, labels = _orthonormal(with_margins, Design(design.samples), weight), design.groups.codes
    totals = sum_by(np.sqrt(weight)[:, None] * (span.T @ (span @ basis.T)), labels, design.n_groups)
    return ratio(totals, np.bincount(labels, weight)[:, None])
