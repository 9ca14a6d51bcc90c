"""Least squares for every gene, from the moments alone. This is limma's ``lmFit``."""

from functools import cached_property

import numpy as np

from pcabga.data.matrices import ratio, strips_of
from pcabga.data.types import Floats, Ints
from pcabga.model.linear_model import CrossProducts, LinearModel, Solution, cross_products
from pcabga.model.moments import Moments
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import ALL, Columns

ROUNDING = 1e-12  # relative to the terms that it came from, what rounding leaves of a sum of squares that is zero


class LinearFit:
    """The fit of some genes. Each quantity is computed when it is first used."""

    def __init__(self, moments: Moments, genes: Columns = ALL, keep_blocks: bool = True) -> None:
        """Block effects can be as large as the table, so a caller that has no use for them does not keep them."""
        self.moments, self.design, self.genes, self._keep_blocks = moments, moments.design, genes, keep_blocks
        self.weight = moments.weight
        self.is_one_way = not self.design.has_nuisance and self.design.term.coding is None

    def on(self, genes: Ints) -> LinearFit:
        """Return the fit of some of the table's genes, with their block effects."""
        fit = LinearFit(self.moments, genes)
        vars(fit).update({name: known for name, known in vars(self).items() if name in ("model", "_column_totals")})
        return fit

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel(self.design, self.weight)

    @cached_property
    def solution(self) -> Solution:
        """The coefficients, which are solved a strip of genes at a time so that the block totals stay small."""
        columns, strips = np.arange(len(self.moments.origin))[self.genes], []
        for strip in strips_of(self.design.n_blocks + self.design.n_groups, len(columns)):
            genes = strip if isinstance(self.genes, slice) else columns[strip]
            solved = self.model.solve(self.centred(self.moments.cross_products(genes), strip))
            strips.append(solved if self._keep_blocks else solved._replace(blocks=solved.blocks[:0].copy()))
        return Solution(*(np.concatenate(parts, axis=-1) for parts in zip(*strips, strict=True)))

    def centred(self, products: CrossProducts, strip: slice) -> CrossProducts:
        """Turn X'WY of a strip of genes into that of their deviations from the mean."""
        mean, totals = self.mean[strip], zip(products, self._column_totals, strict=True)
        return CrossProducts(*(of_genes - of_ones * mean for of_genes, of_ones in totals))

    @cached_property
    def mean(self) -> Floats:
        """Each gene's mean, about the origin."""
        return self.moments.mean[self.genes]

    @cached_property
    def group_means(self) -> Floats:
        """Groups x genes, about the origin, and at the average of the nuisance terms."""
        if self.is_one_way:
            return np.asarray(self.moments.total[:, self.genes] * ratio(1.0, self.moments.count)[:, None])
        return self.mean + self.solution.interest

    @property
    def nuisance(self) -> NuisanceEffects:
        if not self.design.has_nuisance:
            return NuisanceEffects.of(len(self.moments.origin[self.genes]))
        return self.model.nuisance_effects(self.solution)

    @property
    def residual_df(self) -> int:
        if self.is_one_way:
            return int(np.count_nonzero(self.weight) - np.count_nonzero(self.moments.count))
        return self.model.residual_df

    @cached_property
    def total_squares(self) -> Floats:
        """Each gene's sum of squares about its mean."""
        moments = self.moments
        return self.unless_rounding((moments.squares - moments.count.sum() * np.square(moments.mean))[self.genes])

    @cached_property
    def residual_squares(self) -> Floats:
        """Each gene's residual sum of squares."""
        if self.is_one_way:
            fitted = np.einsum("gj,gj->j", self.group_means, self.moments.total[:, self.genes])
            return self.unless_rounding(self.moments.squares[self.genes] - fitted)
        solution = self.solution
        of_interest = np.einsum("gj,gj->j", solution.interest, solution.partial_products)
        return self.unless_rounding(self.total_squares - solution.nuisance_squares - of_interest)

    def unless_rounding(self, squares: Floats) -> Floats:
        squares *= squares > ROUNDING * self.moments.whole.squares[self.genes]
        return squares

    @cached_property
    def _column_totals(self) -> CrossProducts:
        return cross_products(self.design, self.weight[:, None])
