"""The few expression values that a cube keeps, so that its heat map needs no other file."""

from dataclasses import dataclass

import numpy as np

from pcabga.between.study import Study
from pcabga.data.matrices import dense
from pcabga.data.order import leading
from pcabga.data.table import Request
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import Entries

_MOST_AXES = 5
_GENES_AT_EACH_END = 10
_MOST_SAMPLES = 400


@dataclass(frozen=True)
class Excerpt:
    study: Study
    genes: Ints
    rows: Ints

    @classmethod
    def of(cls, study: Study, unit_axes: Floats, genes: Ints) -> "Excerpt":
        ids = study.genes if len(genes) == len(study.genes) else study.genes[genes]
        ends = [leading(sign * axis, ids, _GENES_AT_EACH_END) for axis in unit_axes.T[:_MOST_AXES] for sign in (1, -1)]
        shown = np.array(list(dict.fromkeys(np.concatenate(ends).tolist())), dtype=np.intp)
        design, rows = study.design, np.arange(study.table.n_samples)
        if len(rows) > _MOST_SAMPLES:
            rows = design.spread(_MOST_SAMPLES, np.random.default_rng(0).permutation(rows)[design.order])
        return cls(study, genes[shown], rows)

    @property
    def request(self) -> Request:
        return Request(self.rows, self.genes, lambda part, _: dense(part))

    def entries(self, values: Floats) -> Entries:
        design = self.study.design
        order = np.lexsort((design.order[self.rows], design.groups.codes[self.rows]))
        values = values[order] + self.study.table.baseline[self.genes]
        return {
            "shown_gene": ("shown_gene", self.study.genes[self.genes], "a leading gene"),
            "shown_sample": ("shown_sample", design.samples[self.rows[order]], "sample in the heat map"),
            "expression": ("shown_gene shown_sample", values.T, "preprocessed value"),
        }
