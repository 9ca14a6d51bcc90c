"""The few expression values that a cube keeps, so that its figures need no other file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcabga.data.matrices import dense
from pcabga.data.order import leading, turns
from pcabga.data.table import Request
from pcabga.data.types import Floats, Ints
from pcabga.ordination.group_axes import GroupAxes
from pcabga.ordination.study import Study
from pcabga.results.schema.axes import ShownValues

_MOST_AXES = 5
_GENES_AT_EACH_END = 10
_MOST_SAMPLES = 400


def axis_leaders(study: Study, axes: GroupAxes) -> Ints:
    """The table's columns that lead the first axes, at either end."""
    columns, ids = np.arange(study.table.n_genes)[axes.weighting.genes], study.genes[axes.weighting.genes]
    first = axes.unit_axes.T[:_MOST_AXES]
    ends = [leading(sign * axis, ids, _GENES_AT_EACH_END) for axis in first for sign in (1, -1)]
    return columns.take(np.concatenate(ends))


@dataclass(frozen=True)
class ShownGenes:
    study: Study
    genes: Ints
    rows: Ints

    @classmethod
    def of(cls, study: Study, *genes: Ints) -> ShownGenes:
        """Some columns of the table, in a few hundred samples at most."""
        design, rows = study.design, np.arange(study.table.n_samples)
        if len(rows) > _MOST_SAMPLES:
            rows = rows[turns(design.groups.codes, design.tie_break) < max(_MOST_SAMPLES // design.n_groups, 3)]
        return cls(study, pd.unique(np.concatenate(genes)), rows)

    @property
    def request(self) -> Request:
        return Request(self.rows, self.genes, lambda part, _: dense(part))

    def variables(self, values: Floats) -> ShownValues:
        """Label what the request has read."""
        study, design = self.study, self.study.design
        order = np.lexsort((design.order[self.rows], design.groups.codes[self.rows]))
        return ShownValues(
            expression=(values[order] + study.table.baseline[self.genes]).T,
            shown_gene=study.genes[self.genes].to_numpy(),
            shown_sample=design.samples[self.rows[order]].to_numpy(),
        )
