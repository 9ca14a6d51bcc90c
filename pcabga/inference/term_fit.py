"""One term of a linear model, fitted on its own independent units and after the terms that it is adjusted for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.labels import Factor
from pcabga.data.matrices import dense, product, ratio
from pcabga.data.notices import notice
from pcabga.data.types import Floats, Ints
from pcabga.design.design import Design
from pcabga.design.term import Term, adjustment_terms
from pcabga.design.units import Units, is_constant
from pcabga.inference.robust_f import Gram
from pcabga.model.linear_model import LinearModel
from pcabga.ordination.weighted import WeightedTable

_MOST_UNITS = 2_000
_ROUNDING = 1e-10  # what subtraction can leave of a degree of freedom


@dataclass(frozen=True)
class TermFit:
    """The fit of the true labels. Whatever else the model explains is a nuisance term of ``gram``."""

    gram: Gram
    basis: Floats  # units x degrees of freedom: what the term adds, orthonormal, and scaled by the root of the weights

    @classmethod
    def of(cls, design: Design, weight: Floats, products: Floats) -> TermFit:
        """Fit a design's plain factor to units with these inner products."""
        return cls(Gram(design, weight, products), np.sqrt(weight)[:, None] * LinearModel(design, weight).basis)

    @property
    def can_be_tested(self) -> bool:
        return bool(self.basis.size and self.freedom.any())

    @cached_property
    def hat(self) -> Floats:
        """What the term adds to each unit's leverage."""
        return np.asarray(np.vecdot(self.basis, self.basis))

    @cached_property
    def freedom(self) -> Floats:
        """One less each unit's leverage."""
        freedom = 1 - self.gram.nuisance.leverage - self.hat
        return np.where((freedom > _ROUNDING) & (self.gram.weight > 0), freedom, 0.0)

    def residuals(self, vectors: Floats) -> Floats:
        """Remove the whole model from units x vectors, which are scaled by the root of the weights."""
        root = self.gram.root[:, None]
        left = self.gram.nuisance.residuals(vectors * ratio(1.0, root))
        left *= root
        left -= product(self.basis, self.basis.T @ left)
        return left

    def residual_maker(self, units: slice) -> Floats:
        """Return some columns of M, the matrix that makes residuals."""
        n_units = len(self.basis)
        return self.residuals(np.eye(n_units, len(range(n_units)[units]), -units.start))

    def expected_residual_squares(self, variance: Floats) -> Floats:
        """Return the diagonal of M diag(variance) M, where I - M is the blocks' averaging plus a thin U U'."""
        block, share, thin = self._projection
        in_block = sum_by((share * variance)[:, None] * np.column_stack([share, thin]), block, int(block.max()) + 1)
        in_block = in_block[block]
        fitted = share * (share * in_block[:, 0] + 2 * np.vecdot(thin, in_block[:, 1:]))
        fitted += np.vecdot(thin @ (thin.T * variance @ thin), thin)
        return np.asarray(variance * (1 - 2 * (self.gram.nuisance.leverage + self.hat)) + fitted)

    @cached_property
    def _projection(self) -> tuple[Ints, Floats, Floats]:
        """Each unit's block, the root of its share in that block, and U."""
        nuisance, root = self.gram.nuisance, self.gram.root
        block, thin = nuisance.design.blocks.codes, np.hstack([root[:, None] * nuisance.covariate_basis, self.basis])
        return block, root * ratio(1.0, np.sqrt(nuisance.block_weight))[block], thin

    def residual_products(self, units: slice) -> Floats:
        """Return some columns of M G M, the inner products of the units' residuals."""
        left, right = self._explained
        return np.asarray(self.gram.products[:, units] - left @ right[units].T)

    @cached_property
    def _explained(self) -> tuple[Floats, Floats]:
        """Two thin matrices whose product is G - M G M. G has lost the nuisance terms already."""
        on_basis = self.gram.products @ self.basis
        on_basis -= self.basis @ (self.basis.T @ on_basis) / 2
        return np.hstack([self.basis, on_basis]), np.hstack([on_basis, self.basis])

    @cached_property
    def variance(self) -> Floats:
        """Each unit's variance, as F estimates it."""
        return ratio(np.maximum(self.gram.products.diagonal() - np.vecdot(*self._explained), 0), self.freedom)


@dataclass(frozen=True)
class UnitTable:
    """The means of a study's units or, where those are too many, of a random subsample."""

    units: Units
    kept: Ints
    table: WeightedTable

    @classmethod
    def of(cls, units: Units, weighted: WeightedTable, seed: int, most: int = _MOST_UNITS) -> UnitTable:
        means = units.means(weighted.table)
        table = weighted if means is weighted.table else replace(weighted, table=means)
        kept = units.subsample(max(most, 2 * units.design.n_groups), np.random.default_rng(seed))
        if len(kept) < len(units):
            notice(f"The permutation test used a random {len(kept):,} of the {len(units):,} independent units.")
            table = table.subset(kept)
        return cls(units, kept, table)

    @cached_property
    def products(self) -> Floats:
        return self.table.inner_products()

    def narrowed(self, design: Design) -> Design:
        """Narrow a design of all units to those that were kept."""
        return design if len(self.kept) == len(self.units) else design.subset(self.kept)

    def fit(self) -> TermFit:
        return TermFit.of(self.narrowed(self.units.design), self.table.mass, self.products)


def term_units(term: Term, model: Sequence[Term], design: Design) -> Units:
    """Return the independent units of one term, with the terms that it is tested after among their covariates."""
    others = {name: x for other in adjustment_terms(term, model) for name, x in other.as_covariates().items()}
    return Units.of(replace(design, interest=term, adjust={**design.adjust, **others}))


def term_design(term: Term, model: Sequence[Term], units: Units, kept: Ints, weight: Floats) -> tuple[Design, Floats]:
    """Return the design in which some of those units test the term, and the basis of what the term adds in it.

    The term's own interactions leave the residuals, as covariates that take nothing from the term.
    """
    design = units.design if len(kept) == len(units) else units.design.subset(kept)
    first, basis, coding = np.unique(units.codes, return_index=True)[1], LinearModel(design, weight).basis, None

    def joined(terms: Sequence[Term]) -> Term:
        columns = np.hstack([dense(each.subset(first[kept]).columns) for each in terms])
        return Term("", Factor.of(np.arange(len(columns))), columns, numbers=("",))

    if basis.size and (design.term.numbers or basis.shape[1] < len(design.term.levels.levels) - 1):
        # The contrasts that are shuffled are free of the main effects, so that no labelling has more of them.
        margins = LinearModel(Design(design.samples, joined([term, *filter(term.contains, model)])), weight)
        codes, fitted = design.term.levels.codes, weight[:, None] * (basis - margins.residuals(basis))
        coding = ratio(sum_by(fitted, codes, int(codes.max()) + 1), np.bincount(codes, weight)[:, None])
    # An interaction with something that varies within the units has been averaged out of them.
    interactions = [each for each in model if each.contains(term) and is_constant(each.levels, first[units.codes])]
    if interactions:
        after_term = replace(
            design, interest=joined(interactions), adjust={**design.adjust, **design.term.as_covariates()}
        )
        beyond = {f"{term.name}: interaction {n}": x for n, x in enumerate(LinearModel(after_term, weight).basis.T)}
        design = replace(design, adjust={**design.adjust, **beyond})
    return replace(design, interest=replace(design.term, coding=coding)), basis
