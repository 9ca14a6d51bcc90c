"""Least squares for every gene, from the moments alone. This is limma's ``lmFit``."""

from functools import cached_property

import numpy as np

from pcabga.data.grouping import sum_by
from pcabga.data.labels import combined
from pcabga.data.matrices import ratio, strips_of
from pcabga.data.types import Floats, Ints
from pcabga.model.linear_model import CrossProducts, LinearModel, Solution, cross_products
from pcabga.model.moments import Moments
from pcabga.model.nuisance import NuisanceEffects
from pcabga.model.parts import ALL, Columns, PooledParts, numeric_columns

ROUNDING = 1e-12  # relative to the terms that it came from, what rounding leaves of a sum of squares that is zero


class LinearFit:
    """The fit of some genes. Each quantity is computed when it is first used."""

    def __init__(
        self, moments: Moments, group_weight: Floats | None = None, genes: Columns = ALL, keep_blocks: bool = True
    ) -> None:
        """Block effects can be as large as the table, so a caller that has no use for them does not keep them."""
        self.moments, self.design, self.genes = moments, moments.design, genes
        self._group_weight, self._keep_blocks = group_weight, keep_blocks
        self.is_one_way = not self.design.has_nuisance and self.design.term.coding is None

    def on(self, genes: Ints) -> LinearFit:
        """Return the fit of some of the table's genes, with their block effects."""
        fit = LinearFit(self.moments, self._group_weight, genes)
        vars(fit).update({name: known for name, known in vars(self).items() if name in ("model", "_column_totals")})
        return fit

    @cached_property
    def weight(self) -> Floats:
        """The weight of each sample."""
        included = self.moments.included.astype(np.float64)
        return included if self._group_weight is None else included * self._group_weight[self.design.groups.codes]

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel(self.design, self.weight)

    @cached_property
    def solution(self) -> Solution:
        """The coefficients, which are solved a strip of genes at a time so that the block totals stay small."""
        columns, strips = np.arange(len(self.moments.origin))[self.genes], []
        for strip in strips_of(self.design.n_blocks + self.design.n_groups, len(columns)):
            genes = strip if isinstance(self.genes, slice) else columns[strip]
            solved = self.model.solve(self.centred(self.moments.cross_products(genes, self._group_weight), strip))
            strips.append(solved if self._keep_blocks else solved._replace(blocks=solved.blocks[:0].copy()))
        return Solution(*(np.concatenate(parts, axis=-1) for parts in zip(*strips, strict=True)))

    def centred(self, products: CrossProducts, strip: slice) -> CrossProducts:
        """Turn X'WY of a strip of genes into that of their deviations from the mean."""
        totals = zip(products, self._column_totals, strict=True)
        return CrossProducts(*(of_genes - of_ones * self.mean[strip] for of_genes, of_ones in totals))

    @cached_property
    def mean(self) -> Floats:
        """Each gene's weighted mean, about the origin."""
        moments, weight = self.moments, self._group_weight
        return (moments.mean if weight is None else weight @ moments.total / (weight @ moments.count))[self.genes]

    @cached_property
    def group_means(self) -> Floats:
        """Groups x genes, about the origin, and at the average of the nuisance terms."""
        if self.is_one_way:
            return np.asarray(self.moments.total[:, self.genes] / np.maximum(self.moments.count, 1)[:, None])
        return self.mean + self.solution.interest

    @property
    def nuisance(self) -> NuisanceEffects:
        if not self.design.has_nuisance:
            return NuisanceEffects.of(len(self.moments.origin[self.genes]))
        return self.model.nuisance_effects(self.solution)

    @property
    def residual_df(self) -> int:
        count = self.moments.count
        return int(count.sum() - np.count_nonzero(count)) if self.is_one_way else self.model.residual_df

    @cached_property
    def total_squares(self) -> Floats:
        """Each gene's unweighted sum of squares about its mean."""
        moments = self.moments
        return self.unless_rounding((moments.squares - moments.count.sum() * np.square(moments.mean))[self.genes])

    @cached_property
    def residual_squares(self) -> Floats:
        """Each gene's residual sum of squares, in a fit without weights."""
        if self.is_one_way:
            fitted = np.einsum("gj,gj->j", self.group_means, self.moments.total[:, self.genes])
            return self.unless_rounding(self.moments.squares[self.genes] - fitted)
        solution = self.solution
        of_interest = np.einsum("gj,gj->j", solution.interest, solution.partial_products)
        return self.unless_rounding(self.total_squares - solution.nuisance_squares - of_interest)

    @cached_property
    def residual_squares_by_group(self) -> Floats:
        """Groups x genes, unweighted, of a study that was pooled with its groups as folds."""
        moments, parts, design = self.moments, self.moments.parts, self.design
        if self.is_one_way:
            return self.unless_rounding(moments.group_squares - self.group_means * moments.total)
        # A fitted value is its cell's level plus numeric columns x slopes. Expand the square of y less that.
        assert isinstance(parts, PooledParts)
        solution, group, block = self.solution, design.groups.codes, design.blocks.codes
        numeric, cell = numeric_columns(design), combined(block, group)[0]
        slopes, level = solution.covariates, solution.blocks[block[parts.cell_first]] + self.mean
        if design.term.numbers:
            slopes = np.vstack([slopes, solution.interest])
        else:
            of_groups = solution.interest if design.term.coding is None else design.term.coding @ solution.interest
            level += (of_groups - self._share_of_groups @ of_groups)[group[parts.cell_first]]
        level -= ratio(self.weight @ numeric, self.weight.sum()) @ slopes
        left = 2 * (parts.cell_totals - sum_by(numeric, cell, len(level)) @ slopes) - np.bincount(cell)[:, None] * level
        explained = sum_by(level * left, group[parts.cell_first], design.n_groups)
        numeric_products = sum_by(numeric[:, :, None] * numeric[:, None], group, design.n_groups)
        explained += np.einsum("cj,gcj->gj", slopes, 2 * parts.fold_products - numeric_products @ slopes)
        return self.unless_rounding(moments.group_squares - explained)

    def unless_rounding(self, squares: Floats) -> Floats:
        squares *= squares > ROUNDING * self.moments.whole.squares[self.genes]
        return squares

    @property
    def _share_of_groups(self) -> Floats:
        return self.design.groups.sizes * self.design.groups.means(self.weight) / self.weight.sum()

    @cached_property
    def _column_totals(self) -> CrossProducts:
        return cross_products(self.design, self.weight[:, None])
