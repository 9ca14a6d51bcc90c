"""The table as Roden et al. see it: logs, held in memory, with genes as the points and samples as the dimensions."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pcabga.components.decomposition import MOST_COMPONENTS, centred
from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.options import Default
from pcabga.data.table import Table
from pcabga.data.types import Floats
from pcabga.ordination.options import TableOptions
from pcabga.ordination.study import Study
from pcabga.preprocess.recipe import require_genes
from pcabga.results.schema.preprocessing import SelectedGenes
from pcabga.results.variables import Variables

_HIGHEST_LOG = 50.0
_HIGHEST_SKEWED_LOG = 20.0


class ComponentOptions(TableOptions, total=False):
    """What the analyses of components take.

    Parameters
    ----------
    n_components
        The most components to keep.
    check_scale
        Refuse values that are plainly not logs.
    """

    n_components: Annotated[int, Default(MOST_COMPONENTS)]
    check_scale: Annotated[bool, Default(True)]


def study_of_logs(
    data: Any, options: ComponentOptions, genes: ArrayLike | None, subject: Annotation | Literal[False] | None = False
) -> Study:
    """Make the study in memory and apply its variation filter, which no fold has to learn again here."""
    array = admit(data)
    if not (options["keep"] or options["replicates"]):  # which may bring it under the limit
        require_exact_decomposition(array.sizes["sample"])
    study = Study.of(array, {**options, "genes": genes, "subject": subject, "check_degenerate": False})
    require_exact_decomposition(study.table.n_samples)
    values, kept = study.table.to_numpy(), study.prepared.genes
    if study.recipe.filters:
        require_genes(passes := study.recipe.passes_filter(values.min(axis=0), values.max(axis=0)))
        values, kept = values[:, passes], kept[passes]
    if min(values.shape) < 2:
        raise InputError(f"Components need two samples and two genes at least, not {len(values)} and {len(kept)}.")
    if (values[0] == values[0, 0]).all() and (values == values[:, :1]).all():
        raise InputError("Within each sample, all genes have the same value, so there are no components to find.")
    if options["check_scale"] and not study.recipe.logs:
        _require_log_scale(values)
    table = Table.of(values)
    return replace(study, table=table, prepared=replace(study.prepared, table=table, genes=kept))


def study_variables(study: Study) -> list[Variables]:
    return [SelectedGenes(selected=study.on_all_genes(np.ones(study.table.n_genes, dtype=bool))), *study.variables()]


def in_label_order(study: Study) -> Floats:
    """The centred table with samples and genes sorted by label, so that random draws do not depend on their order."""
    return centred(
        study.table.gathered()[np.argsort(study.design.order)].take(np.argsort(study.prepared.gene_order), axis=1)
    )


def in_data_order(study: Study, by_gene: Floats) -> Floats:
    """Put a last axis of genes in label order back on all genes of the data."""
    return study.on_all_genes(by_gene.T[study.prepared.gene_order], np.nan).T


def _require_log_scale(values: Floats) -> None:
    low, high = values.min(), values.max()
    skewed = low >= 0 and high > _HIGHEST_SKEWED_LOG and high > _HIGHEST_SKEWED_LOG * values.mean()
    if max(high, -low) > _HIGHEST_LOG or skewed:
        raise InputError(
            f"The component analyses need log2 values, but these run from {low:.4g} to {high:.4g}. Add `log2=True` "
            "(with `floor=1` if any are zero or less) or, for RNA-seq, `counts=True`. If they really are logs, "
            "use `check_scale=False`."
        )
