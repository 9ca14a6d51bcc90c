"""The few expression values that a cube keeps, so that its figures need no other file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcabga.data.matrices import dense
from pcabga.data.order import leading, turns
from pcabga.data.table import Request
from pcabga.data.types import Floats, Ints
from pcabga.ordination.fit import Fit
from pcabga.ordination.study import Study
from pcabga.results.cube import Entries

_MOST_AXES = 5
_GENES_AT_EACH_END = 10
_MOST_SAMPLES = 400


def axis_leaders(study: Study, fit: Fit) -> Ints:
    """The table's columns that lead the first axes, at either end."""
    columns, ids = np.arange(study.table.n_genes)[fit.weighting.genes], study.genes[fit.weighting.genes]
    axes = fit.unit_axes.T[:_MOST_AXES]
    ends = [leading(sign * axis, ids, _GENES_AT_EACH_END) for axis in axes for sign in (1, -1)]
    return columns.take(np.concatenate(ends))


@dataclass(frozen=True)
class ShownValues:
    study: Study
    genes: Ints
    rows: Ints

    @classmethod
    def of(cls, study: Study, *genes: Ints) -> ShownValues:
        """Some columns of the table, in a few hundred samples at most."""
        design, rows = study.design, np.arange(study.table.n_samples)
        if len(rows) > _MOST_SAMPLES:
            rows = rows[turns(design.groups.codes, design.luck) < max(_MOST_SAMPLES // design.n_groups, 3)]
        return cls(study, pd.unique(np.concatenate(genes)), rows)

    @property
    def request(self) -> Request:
        return Request(self.rows, self.genes, lambda part, _: dense(part))

    def entries(self, values: Floats) -> Entries:
        """From the answer to the request."""
        design = self.study.design
        order = np.lexsort((design.order[self.rows], design.groups.codes[self.rows]))
        values = values[order] + self.study.table.baseline[self.genes]
        return {
            "shown_gene": ("shown_gene", self.study.genes[self.genes], "a leading gene"),
            "shown_sample": ("shown_sample", design.samples[self.rows[order]], "sample in the heat map"),
            "expression": ("shown_gene shown_sample", values.T, "preprocessed value"),
        }
