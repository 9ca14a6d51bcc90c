"""How the terms of a linear model divide the inertia of a table, and the axes of each (redundancy analysis)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import combined
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice
from pcabga.data.order import signs_by_largest
from pcabga.data.types import Floats
from pcabga.design.design import Design
from pcabga.design.terms import ModelTerm, TermColumns, rivals
from pcabga.ordination.decomposition import NO_INERTIA, decompose
from pcabga.ordination.stored import weighting_entries
from pcabga.ordination.study import Study
from pcabga.ordination.weighted import WeightedTable
from pcabga.results.cube import Entries

_CONFOUNDED = 0.25  # batches of 8:2 and 2:8 overlap their groups by a third


class TermAxes(NamedTuple):
    """An axis that the term does not have is NaN."""

    eigenvalue: Floats
    unit_axes: Floats  # genes x axes


class Shares:
    """One pass gives each gene's products with every column. All else is algebra among the columns."""

    def __init__(self, weighted: WeightedTable, design: Design, terms: Sequence[ModelTerm]) -> None:
        self.weighted, self.terms, self._root = weighted, terms, np.sqrt(weighted.weight)[:, None]
        self.columns = TermColumns(terms, design, weighted.weight)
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
        model, share = self.columns.model, 0.0
        design = model.design
        if design.n_blocks > 1:
            share += model.block_weight @ self.weighted.pooled(design.blocks.codes).squared_lengths() / self.inertia
        if design.adjust:
            covariates = [ModelTerm("adjust", (), (), design)]
            within_blocks = Shares(self.weighted, replace(design, adjust={}), covariates)
            share += within_blocks.of(within_blocks.columns.basis(covariates))
        return share

    @property
    def df(self) -> int:
        """What the nuisance terms leave."""
        return int(np.count_nonzero(self.weighted.weight)) - self.columns.model.nuisance_rank

    def left_by(self, basis: Floats) -> float:
        return max(1 - self.of_nuisance - self.of(basis), 0.0)

    def beyond_chance(self, basis: Floats, model: Floats) -> np.float64:
        """A share, less what as many columns of noise would take. For one term alone, the adjusted R squared."""
        if self.df == model.shape[1]:
            return np.float64(0)
        return np.float64(self.of(basis) - basis.shape[1] * self.left_by(model) / (self.df - model.shape[1]))

    def axes(self, basis: Floats, n_axes: int) -> TermAxes:
        values, vectors = decompose(basis.T @ self._explained @ basis, n_axes)
        rank = np.count_nonzero(values > 0)
        eigenvalue, unit_axes = np.full(n_axes, np.nan), np.full((len(self._by_gene), n_axes), np.nan)
        eigenvalue[:rank] = values[:rank]
        unit_axes[:, :rank] = self._by_gene @ (basis @ vectors[:, :rank] / np.sqrt(values[:rank]))
        return TermAxes(eigenvalue, unit_axes)

    def scores(self, unit_axes: Floats, after: Sequence[Sequence[ModelTerm]]) -> Floats:
        """Samples x terms x axes, for genes x terms x axes: the samples less the nuisance and each term's ``after``."""
        projected = self.weighted.times(np.nan_to_num(unit_axes).reshape(len(unit_axes), -1))
        scores = self.columns.model.after_nuisance(projected).reshape(-1, *unit_axes.shape[1:])
        for own, others in zip(scores.transpose(1, 0, 2), after, strict=True):
            basis = self.columns.values @ self.columns.basis(others)
            own -= ratio(basis, self._root) @ (basis.T @ (self._root * own))
        return np.where(np.isnan(unit_axes[0]), np.nan, scores)


def in_order(shares: Shares) -> tuple[list[ModelTerm], Entries]:
    """The terms of a formula, each after those before it."""
    terms, columns = list(shares.terms), shares.columns
    bases = [columns.basis([term], after=terms[:place]) for place, term in enumerate(terms)]
    for place, basis in enumerate(bases):
        if not basis.size:
            raise InputError(_why_nothing_is_left(terms[place], terms[:place], columns))
    whole = np.hstack(bases)
    return terms, _share_entries(shares, terms, bases, [whole] * len(terms)) | {
        "residual_share": ("", shares.left_by(whole), "share of inertia that nothing in the model explains"),
        "residual_df": ("", shares.df - whole.shape[1], "degrees of freedom that the model leaves"),
    }


def one_at_a_time(shares: Shares) -> tuple[list[ModelTerm], Entries]:
    """Each term alone, from the one that explains most beyond chance."""
    alone = {term.name: shares.columns.basis([term]) for term in shares.terms}
    terms = [term for term in shares.terms if alone[term.name].size]
    if not terms:
        raise InputError("`block` and `adjust` leave nothing of any annotation. Leave one of them out.")
    if removed := [name for name, basis in alone.items() if not basis.size]:
        notice(f"Left out {listing(removed, 10)}: `block` or `adjust` accounts for all of it.")
    terms.sort(key=lambda term: (-shares.beyond_chance(alone[term.name], alone[term.name]).round(12), term.name))
    bases = [alone[term.name] for term in terms]
    return terms, _share_entries(shares, terms, bases, bases)


def _share_entries(shares: Shares, terms: list[ModelTerm], bases: list[Floats], models: list[Floats]) -> Entries:
    """``models`` holds, for each term, the basis of the whole model that it is judged in."""
    unique = np.full(len(terms), np.nan)
    if sum(basis.shape[1] for basis in bases) <= shares.df:  # more terms than that can mimic any one of them
        unique[:] = [shares.of(shares.columns.basis([term], rivals(term, terms))) for term in terms]
    names, adjusted = [term.name for term in terms], list(map(shares.beyond_chance, bases, models, strict=True))
    overlap, kept = _confounding(shares, terms)
    return {
        "term": ("term", names, "term"),
        "other_term": ("other_term", names, "the other term of a pair"),
        "df": ("term", [basis.shape[1] for basis in bases], "degrees of freedom"),
        "share": ("term", list(map(shares.of, bases)), "share of inertia, after the terms before it in a formula"),
        "adjusted_share": ("term", adjusted, "that share, less what as many columns of noise would take"),
        "unique_share": ("term", unique, "share of inertia after all other terms but its own interactions"),
        "overlap": ("term other_term", overlap, "share of the term that the other accounts for, beyond chance"),
        "share_after": ("term other_term", kept, "where two terms are confounded, one's share after the other"),
        "nuisance_share": ("", shares.of_nuisance, "share of inertia that blocks and covariates explain"),
        "total_inertia": ("", shares.inertia, "inertia of the analysed table"),
    }


def _confounding(shares: Shares, terms: list[ModelTerm]) -> tuple[Floats, Floats]:
    """Between main effects. The overlap is the mean squared cosine of a term's columns with the other's."""
    columns = shares.columns
    bases = {i: columns.basis([term]) for i, term in enumerate(terms) if len(term.annotations) == 1}
    with_columns = {i: basis.T @ columns.products for i, basis in bases.items()}
    overlap, kept = np.full((2, len(terms), len(terms)), np.nan)
    for i, j in permutations(bases, 2):
        chance = bases[j].shape[1] / shares.df
        explained = np.square(with_columns[i] @ bases[j]).sum() / bases[i].shape[1]
        overlap[i, j] = np.clip(ratio(explained - chance, 1 - chance), 0, 1)
    for i, j in np.argwhere(np.fmax(overlap, overlap.T) >= _CONFOUNDED):
        kept[i, j] = shares.of(columns.basis([terms[i]], after=[terms[j]]))
    return overlap, kept


def _why_nothing_is_left(term: ModelTerm, earlier: list[ModelTerm], columns: TermColumns) -> str:
    design = columns.model.design
    if term.design.n_groups == 1:
        return f"{term.name} is the same in every sample, so it can explain nothing. Leave it out of `terms`."
    if columns.basis([term]).size:
        return (
            f"{term.name} adds nothing to {listing(other.name for other in earlier)}: in this design it follows "
            "wholly from the terms before it. Leave it out of `terms`."
        )
    if len(combined(design.blocks.codes, term.design.groups.codes)[1]) == design.n_blocks:
        return (
            f"The blocks fully confound {term.name}: each of {listing(design.blocks.levels)} holds one value of it "
            "only. Leave out `block`; if several samples come from one patient, use `subject`."
        )
    return f"{term.name} is fully confounded with `adjust`, which would remove all of it. Name it in one place only."


def term_axis_entries(study: Study, shares: Shares, models: list[list[ModelTerm]], n_axes: int) -> Entries:
    """The ordination of what each term adds to its rivals in its model. An axis that a term does not have is NaN."""
    after, weighting = {term.name: rivals(term, model) for model in models for term in model}, shares.weighted.weighting
    bases = [shares.columns.basis([term], after[term.name]) for model in models for term in model]
    n_axes = max(min(n_axes, max(basis.shape[1] for basis in bases)), 1)
    eigenvalue, unit_axes = (
        np.stack(parts, -2) for parts in zip(*(shares.axes(b, n_axes) for b in bases), strict=True)
    )
    flat = np.nan_to_num(unit_axes).reshape(len(unit_axes), -1)
    unit_axes *= signs_by_largest(flat, study.genes[weighting.genes]).reshape(eigenvalue.shape)
    loading = unit_axes * ratio(1.0, np.sqrt(weighting.gene_weight))[:, None, None]
    return weighting_entries(study, weighting) | {
        "axis": ("axis", np.arange(1, n_axes + 1), "axis"),
        "eigenvalue": ("term axis", eigenvalue, "inertia along the term's axis"),
        "loading": ("gene term axis", study.on_all_genes(loading, columns=weighting.genes), "gene loading"),
        "score": (
            "sample term axis",
            shares.scores(unit_axes, list(after.values())),
            "sample score, less the term's rivals",
        ),
        "sample_weight": ("sample", shares.weighted.weight, "sample weight w"),
    }
