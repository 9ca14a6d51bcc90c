"""How the terms of a linear model divide the inertia of a table, and the axes of each (redundancy analysis)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor, combined
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.order import signs_by_largest
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.design.term import Term, adjustment_terms
from pcabga.model.nuisance import NuisanceProjection
from pcabga.model.sequential import TermColumns
from pcabga.ordination.decomposition import NO_INERTIA, decompose
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.qc.association import Association
from pcabga.results.schema.terms import TermAxes, TermShares

_CONFOUNDED = 0.25  # batches of 8:2 and 2:8 overlap their groups by a third


class Shares:
    """One pass gives each gene's products with every column. All else is algebra among the columns."""

    def __init__(self, weighted: WeightedTable, design: Design, terms: Sequence[Term]) -> None:
        self.weighted, self.terms, self._root = weighted, terms, np.sqrt(weighted.weight)[:, None]
        self.nuisance = NuisanceProjection(design, weighted.weight)
        self.columns = TermColumns(terms, self.nuisance)
        self._by_gene = weighted.transposed_times(self._root * self.columns.values)
        self._explained = self._by_gene.T @ self._by_gene
        self.inertia = weighted.inertia
        if not self.inertia > NO_INERTIA:
            raise InputError("The samples do not differ on the genes analysed, so there is nothing to explain.")

    def of(self, basis: Floats) -> float:
        """The share of the whole table's inertia that lies along a basis of `TermColumns`."""
        return float(np.vdot(basis, self._explained @ basis) / self.inertia)

    @cached_property
    def of_nuisance(self) -> float:
        """What the blocks hold, and then the covariates."""
        design, share = self.nuisance.design, 0.0
        if design.n_blocks > 1:
            share += float(
                self.nuisance.block_weight @ self.weighted.pooled(design.blocks.codes).squared_lengths() / self.inertia
            )
        if design.adjust:
            covariates = [Term("adjust", Factor.of(np.arange(len(design.samples))), design.covariates)]
            within_blocks = Shares(self.weighted, replace(design, adjust={}), covariates)
            share += within_blocks.of(within_blocks.columns.basis(covariates))
        return share

    @property
    def df(self) -> int:
        """What the nuisance terms leave."""
        return int(np.count_nonzero(self.weighted.weight)) - self.nuisance.rank

    def left_by(self, basis: Floats) -> float:
        return max(1 - self.of_nuisance - self.of(basis), 0.0)

    def beyond_chance(self, basis: Floats, model: Floats) -> np.float64:
        """A share, less what as many columns of noise would take. For one term alone, the adjusted R squared."""
        if self.df == model.shape[1]:
            return np.float64(0)
        return np.float64(self.of(basis) - basis.shape[1] * self.left_by(model) / (self.df - model.shape[1]))

    def axes(self, basis: Floats, n_axes: int) -> tuple[Floats, Floats]:
        """Return the eigenvalues, and genes x unit axes. An axis that the basis does not have is NaN."""
        values, vectors = decompose(basis.T @ self._explained @ basis, n_axes)
        rank = np.count_nonzero(values > 0)
        eigenvalue, unit_axes = np.full(n_axes, np.nan), np.full((len(self._by_gene), n_axes), np.nan)
        eigenvalue[:rank] = values[:rank]
        unit_axes[:, :rank] = self._by_gene @ (basis @ vectors[:, :rank] / np.sqrt(values[:rank]))
        return eigenvalue, unit_axes

    def scores(self, unit_axes: Floats, after: Sequence[Sequence[Term]]) -> Floats:
        """Samples x terms x axes, for genes x terms x axes: the samples less the nuisance and each term's ``after``."""
        projected = self.weighted.times(np.nan_to_num(unit_axes).reshape(len(unit_axes), -1))
        scores = self.nuisance.residuals(projected).reshape(-1, *unit_axes.shape[1:])
        for own, others in zip(scores.transpose(1, 0, 2), after, strict=True):
            basis = self.columns.values @ self.columns.basis(others)
            own -= ratio(basis, self._root) @ (basis.T @ (self._root * own))
        return np.where(np.isnan(unit_axes[0]), np.nan, scores)


def in_order(shares: Shares) -> tuple[list[Term], TermShares]:
    """The terms of a formula, each after those before it."""
    terms, columns = list(shares.terms), shares.columns
    bases = [columns.basis([term], after=terms[:place]) for place, term in enumerate(terms)]
    for place, basis in enumerate(bases):
        if not basis.size:
            raise InputError(_why_nothing_is_left(terms[place], terms[:place], shares))
    whole = np.hstack(bases)
    found = _term_shares(shares, terms, bases, [whole] * len(terms))
    return terms, replace(found, residual_share=shares.left_by(whole), residual_df=shares.df - whole.shape[1])


def one_at_a_time(shares: Shares) -> tuple[list[Term], TermShares]:
    """Each term alone, from the one that explains most beyond chance."""
    alone = {term.name: shares.columns.basis([term]) for term in shares.terms}
    terms = [term for term in shares.terms if alone[term.name].size]
    if not terms:
        raise InputError("`block` and `adjust` leave nothing of any annotation. Leave one of them out.")
    if removed := [name for name, basis in alone.items() if not basis.size]:
        notice(f"Left out {listing(removed, 10)}: `block` or `adjust` accounts for all of it.")
    terms.sort(key=lambda term: (-shares.beyond_chance(alone[term.name], alone[term.name]).round(12), term.name))
    bases = [alone[term.name] for term in terms]
    return terms, _term_shares(shares, terms, bases, bases)


def _term_shares(shares: Shares, terms: list[Term], bases: list[Floats], models: list[Floats]) -> TermShares:
    """``models`` holds, for each term, the basis of the whole model that it is judged in."""
    unique = np.full(len(terms), np.nan)
    if sum(basis.shape[1] for basis in bases) <= shares.df:  # more terms than that can mimic any one of them
        unique[:] = [shares.of(shares.columns.basis([term], adjustment_terms(term, terms))) for term in terms]
    names, (overlap, kept) = np.array([term.name for term in terms]), _confounding(shares, terms)
    return TermShares(
        share=np.array(list(map(shares.of, bases))),
        adjusted_share=np.array(list(map(shares.beyond_chance, bases, models, strict=True))),
        unique_share=unique,
        df=np.array([basis.shape[1] for basis in bases]),
        nuisance_share=shares.of_nuisance,
        total_inertia=shares.inertia,
        overlap=overlap,
        share_after=kept,
        term=names,
        other_term=names,
    )


def _confounding(shares: Shares, terms: list[Term]) -> tuple[Floats, Floats]:
    """Return how far main effects overlap and, for those that are confounded, one's share after the other."""
    columns = shares.columns
    bases = {i: columns.basis([term]) for i, term in enumerate(terms) if len(term.annotations) == 1}
    with_columns = {i: basis.T @ columns.products for i, basis in bases.items()}
    overlap, kept = np.full((2, len(terms), len(terms)), np.nan)
    for i, j in permutations(bases, 2):
        trace = np.square(with_columns[i] @ bases[j]).sum()
        overlap[i, j] = np.clip(Association(trace, bases[i].shape[1], bases[j].shape[1], shares.df).adjusted, 0, 1)
    for i, j in np.argwhere(np.fmax(overlap, overlap.T) >= _CONFOUNDED):
        kept[i, j] = shares.of(columns.basis([terms[i]], after=[terms[j]]))
    return overlap, kept


def _why_nothing_is_left(term: Term, earlier: list[Term], shares: Shares) -> str:
    design, columns = shares.nuisance.design, shares.columns
    if len(term.levels.levels) == 1:
        return f"{term.name} is the same in every sample, so it can explain nothing. Leave it out of `terms`."
    if columns.basis([term]).size:
        return (
            f"{term.name} adds nothing to {listing(other.name for other in earlier)}: in this design it follows "
            "wholly from the terms before it. Leave it out of `terms`."
        )
    if len(combined(design.blocks.codes, term.levels.codes)[1]) == design.n_blocks:
        return (
            f"The blocks fully confound {term.name}: each of {listing(design.blocks.levels)} holds one value of it "
            "only. Leave out `block`; if several samples come from one patient, use `subject`."
        )
    return f"{term.name} is fully confounded with `adjust`, which would remove all of it. Name it in one place only."


def term_axes(study: Study, shares: Shares, models: list[list[Term]], n_axes: int) -> TermAxes:
    """Ordinate what each term adds to those that it is adjusted for in its model."""
    after, weighting = (
        {term.name: adjustment_terms(term, model) for model in models for term in model},
        shares.weighted.weighting,
    )
    bases = [shares.columns.basis([term], after[term.name]) for model in models for term in model]
    n_axes = max(min(n_axes, max(basis.shape[1] for basis in bases)), 1)
    eigenvalue, unit_axes = (
        np.stack(parts, -2) for parts in zip(*(shares.axes(b, n_axes) for b in bases), strict=True)
    )
    flat = np.nan_to_num(unit_axes).reshape(len(unit_axes), -1)
    unit_axes *= signs_by_largest(flat, study.genes[weighting.genes]).reshape(eigenvalue.shape)
    loading = unit_axes * ratio(1.0, np.sqrt(weighting.gene_weight))[:, None, None]
    return TermAxes(
        eigenvalue=eigenvalue,
        score=shares.scores(unit_axes, list(after.values())),
        loading=study.on_all_genes(loading, columns=weighting.genes),
        sample_weight=shares.weighted.weight,
        axis=np.arange(1, n_axes + 1),
    )
