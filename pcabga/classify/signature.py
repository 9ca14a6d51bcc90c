"""The discriminant as a model keeps it: one linear signature, and what judges a new sample's novelty."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcabga.classify.novelty import Novelty
from pcabga.classify.nuisance import Nuisance
from pcabga.data.matrices import dense, ratio, row_totals
from pcabga.data.table import Request, Table, totals_by
from pcabga.data.types import Floats, Ints, Mask, Matrix

_STRIP_VALUES = 2**18
_ROWS_FOR_SHIFT = 1000
_LEAST_GAIN = 0.01
_LEAST_GENES_FOR_EMPTY = 200  # in a few markers, nothing but zeros is a finding
_NOVELTY_OF_EMPTY = 10.0


class Judged(NamedTuple):
    scores: Floats
    novelty: Floats
    shift: float


@dataclass(frozen=True)
class Signature:
    """Scores are ``(values - centre) * scale @ weights + intercept``, on some ``genes`` of the analysed table."""

    genes: Ints
    centre: Floats
    scale: Floats
    weights: Floats
    intercept: Floats
    nuisance: Nuisance
    novelty: Novelty

    def judge(
        self, table: Table, absent: Mask, block: Ints, covariates: Floats, whole_sets: bool, priority: Ints
    ) -> Judged:
        """New samples. The batch's shift is measured on those with the first ``priority``.

        An empty sample gets equal scores, and is unlike any group.
        """
        table, absent, shapes = table.genes(self.genes), absent[self.genes], self.novelty.shapes
        nuisance, shift, scale = self.nuisance, table.baseline - self.centre, self.scale
        if whole_sets:
            totals = totals_by(table, block) + np.outer(np.bincount(block), table.baseline)
            nuisance = nuisance.of_new_sets(totals, block, covariates)
        regression = shapes.imputation(absent) if absent.any() else None
        weights, intercept = self._tempered(absent, regression)

        def scaled(chunk: Matrix, rows: Ints) -> Floats:
            values = nuisance.removed(dense(chunk) + shift, block[rows], covariates[rows])
            values *= scale
            if regression is not None:
                values[:, absent] = values[:, ~absent] @ regression @ shapes.basis[absent].T
            return values

        first = Request(np.flatnonzero(priority < _ROWS_FOR_SHIFT), slice(None), scaled)
        (values,) = table.read_out([first], "Measuring the shift")
        calls = (values @ weights + intercept).argmax(axis=1)
        residuals = values - shapes.deviation[calls]
        shifts, novelty = shapes.shared_shifts(residuals, calls), self.novelty

        def measure(chunk: Matrix, rows: Ints) -> Floats:
            found, height = [], max(_STRIP_VALUES // len(scale), len(intercept))
            for top in range(0, len(rows), height):
                strip = chunk[top : top + height]
                values = scaled(strip, rows[top : top + height])
                scores = values @ weights + intercept
                calls = scores.argmax(axis=1)
                values -= shifts[calls]
                found.append(np.column_stack([scores, novelty.of(values, calls)]))
                if len(scale) >= _LEAST_GENES_FOR_EMPTY:
                    found[-1][row_totals(abs(strip)) == 0] = np.append(np.zeros(len(intercept)), _NOVELTY_OF_EMPTY)
            return np.concatenate(found)

        (found,) = table.read_out([Request(np.arange(table.n_samples), slice(None), measure)], "Classifying")
        return Judged(found[:, :-1], found[:, -1], shapes.shift(residuals))

    def _tempered(self, absent: Mask, regression: Floats | None) -> tuple[Floats, Floats]:
        """The weights and intercept, with as much less confidence as absent genes blur the scores."""
        if regression is None:
            return self.weights, self.intercept
        shapes, in_effect = self.novelty.shapes, self.weights * ~absent[:, None]
        in_effect[~absent] += regression @ (shapes.basis[absent].T @ self.weights[absent])
        gain = np.clip(ratio(shapes.sharpness(in_effect), shapes.sharpness(self.weights)), _LEAST_GAIN, 1)
        return gain * self.weights, gain * self.intercept
