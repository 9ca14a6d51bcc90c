"""Do the groups differ? The between-group share of inertia, against that of shuffled labels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pcabga.between.cells import Needs, sum_cells
from pcabga.between.fitted import Fitted, score_training
from pcabga.between.gram import Rows
from pcabga.between.learning import Learned
from pcabga.between.projection import Projection, projected
from pcabga.between.shuffles import Shuffles
from pcabga.between.study import Study, Training, Variant
from pcabga.between.sums import labelled, stack_size
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.limits import MAX_PERMUTATIONS
from pcabga.data.matrices import ratio
from pcabga.data.notices import notice, progress
from pcabga.data.scheduling import on_threads
from pcabga.data.types import Floats, Ints
from pcabga.results.cube import Entries

_MOST_UNITS = 2_000
_MOST_SAMPLES_WITH_SELECTION = 500
_LABELS_PER_BATCH = 2**16
_LEAST_GROUPS_PER_BATCH = 16  # fewer, and reading the cells takes longer than adding them
_TIE = 1e-9

Statistic = Callable[[Ints], Floats]
"""From labellings x units to labellings x variants inertia ratios."""


def permutation_entries(learned: Learned, fitted: Fitted, n_permutations: int, seed: int) -> Entries:
    study, variants, chosen = learned.whole.study, learned.candidates, learned.variant
    if n_permutations > MAX_PERMUTATIONS:
        raise InputError(f"The limit is {MAX_PERMUTATIONS:,} permutations, not {n_permutations:,}. Ask for fewer.")
    random = np.random.default_rng(require_whole_number("--seed", seed, least=0))
    shuffles = Shuffles.of(study.design)
    selects = any(variant.ranking for variant in variants)
    limit = _MOST_SAMPLES_WITH_SELECTION if selects else _MOST_UNITS
    if (study.table.n_samples if selects else len(shuffles.label)) > limit:
        priority = random.permutation(study.table.n_samples)[study.design.order]
        study = study.subset(study.design.spread(limit, priority))
        shuffles = Shuffles.of(study.design)
        if not selects:
            whole = study.whole(study.cells([chosen]))
            fitted = score_training(whole, whole.fit(chosen))
        notice(
            f"The permutation test used a random {study.table.n_samples:,} of the samples, "
            "against their own between-group share."
        )
    statistic, batch = (
        _with_selection(study, shuffles, variants) if selects else _from_products(study, shuffles, fitted)
    )

    exact = shuffles.count <= n_permutations
    labellings = shuffles.every() if exact else shuffles.draw(n_permutations, random)
    batches = np.array_split(np.vstack([shuffles.label, labellings], dtype=np.int16), 1 + len(labellings) // batch)
    ratios = np.concatenate(list(progress(on_threads(statistic, batches), "Permutations", len(batches))))
    observed, null = ratios[:1], ratios[1:]
    column = list(variants).index(chosen)
    p_value = _p_value(observed[0, column], null if exact else ratios, column)
    return {
        "p_value": ("", p_value, "permutation p-value of the between-group share of inertia"),
        "smallest_p_value": ("", shuffles.smallest_p, "smallest p-value that the design can reach"),
        "p_value_is_exact": ("", exact, "whether every distinct labelling was tried"),
        "tested_ratio": ("", observed[0, column], "between-group share of inertia of the samples tested"),
        "n_tested": ("", study.table.n_samples, "samples in the permutation test"),
        "null_ratio": ("permutation", null[:, column], "between-group share of inertia with shuffled labels"),
    }


def _p_value(observed: float, ratios: Floats, column: int) -> float:
    """The share of labellings, the true one among them, that reach the observed ratio.

    Where the labels also chose the number of genes, a labelling counts if it is as extreme at any number.
    """
    ordered = np.sort(ratios, axis=0)

    def n_reaching(values: Floats | float, at: int) -> Any:
        return len(ordered) - np.searchsorted(ordered[:, at], values * (1 - _TIE))

    fewest = np.min([n_reaching(ratios[:, at], at) for at in range(ratios.shape[1])], axis=0)
    return float(np.mean(fewest <= n_reaching(observed, column)))


def _from_products(study: Study, shuffles: Shuffles, fitted: Fitted) -> tuple[Statistic, int]:
    """Without selection, the units' inner products serve every labelling."""
    table, design, frame = study.table, study.design, fitted.axes.frame
    blocks = None if design.blocks is None else design.blocks.codes
    if len(shuffles.label) == table.n_samples:
        rows, unit = (Rows(frame, table.gathered(), table.baseline, np.ones(table.n_samples), blocks), shuffles.unit)
    else:
        cells = sum_cells(table, Needs(), blocks, shuffles.unit)
        rows, unit = (Rows(frame, cells.total, cells.origin, cells.count, cells.block), shuffles.unit[cells.first])
    products = rows.inner_products()

    def statistic(labellings: Ints) -> Floats:
        from scipy import sparse

        n_labellings, n_rows = len(labellings), len(unit)
        slot = labellings[:, unit] + design.n_groups * np.arange(n_labellings)[:, None]
        n_slots = n_labellings * design.n_groups
        starts = np.arange(0, slot.size + 1, n_labellings)
        members = sparse.csc_array((np.ones(slot.size), slot.T.ravel(), starts), shape=(n_slots, n_rows))
        with_own_group = (members @ products)[slot, np.arange(n_rows)]
        between = ratio(with_own_group, (members @ rows.mass)[slot]).sum(axis=1, keepdims=True)
        shares: Floats = between / (rows.mass.sum() * fitted.inertia)
        return shares

    return statistic, max(_LABELS_PER_BATCH // len(unit), 1)


def _with_selection(study: Study, shuffles: Shuffles, variants: Sequence[Variant]) -> tuple[Statistic, int]:
    """Each labelling selects its own genes, and is judged by its own table's ratio."""
    study = study.subset(np.arange(study.table.n_samples)) if study.table.lazy else study
    cells = study.cells(variants, shuffles.unit, ranks=True)
    margins, blocks, n_groups = cells.overall(), study.blocks(cells), study.design.n_groups
    everyone = np.arange(study.table.n_samples)

    def statistic(labellings: Ints) -> Floats:
        training = Training(study, labelled(cells, labellings[:, shuffles.unit[cells.first]], n_groups, margins))
        jobs = ((None, Projection(study.table, training.fit(v), everyone, blocks)) for v in variants)
        results = projected(study.table, jobs)
        return np.array([ratio(job.axes.eigenvalue.sum(axis=1), scores.inertia()) for _, job, scores in results]).T

    return statistic, max(stack_size(n_groups + 1, study.table.n_genes), _LEAST_GROUPS_PER_BATCH // n_groups)
