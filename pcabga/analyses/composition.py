"""Which types of cell grow or shrink between conditions."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation, Keep
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.data.types import Ints, Labels
from pcabga.design.contrasts import WrittenContrasts
from pcabga.inference.composition import composition_tests
from pcabga.inference.gene_tests import adjusted_together
from pcabga.inference.markers import MarkerOptions, MarkerQuestion, marker_parameters
from pcabga.ordination.options import DesignOptions, TableOptions
from pcabga.ordination.study import Study
from pcabga.preprocess.donors import Donors
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Contents, assemble, labels_of
from pcabga.results.schema.significance import CellCounts, TypeChanges


class CompositionOptions(DesignOptions, total=False):
    reference: Any
    contrasts: WrittenContrasts | None
    keep: Keep | None


@keeps_notices
@takes_options(MarkerOptions, TableOptions)
def composition(
    data: Any, groups: Annotation, *, by: str | Sequence[str], **options: Unpack[CompositionOptions]
) -> xr.Dataset:
    """Which types of cell grow or shrink? Donors are what is counted, and no expression is read.

    Parameters
    ----------
    groups
        The conditions: the name of a cell annotation; several names, which are crossed; or one label a cell.
    by
        The annotation that holds the types, or several, which are crossed.
    reference
        The control group. By default the second of two groups is compared with the first, and each of more with the
        rest.

    Returns
    -------
    ``effect``, ``low``, ``high``, ``p_value`` and ``q_value``, each (stratum), or (stratum, contrast) where there are
    several contrasts; and ``n_cells`` (sample, stratum). An effect is a log2 fold change against the typical type, so
    that one growing type does not shrink all others.

    References
    ----------
    Zhou, He, Chen and Zhang (2022). LinDA: linear models for differential abundance analysis of microbiome
    compositional data. Genome Biol 23:95.
    """
    given = options_of(CompositionOptions, options)
    donors, asked = Donors.of(data, by, {**given, "groups": groups}), options_of(MarkerOptions, options)
    design = {"adjust": given["adjust"], **donors.roles}
    study = Study.of_groups(
        donors.composition, donors.roles.get("groups"), design | {"method": "pca", "check_depth": False}
    )
    question = MarkerQuestion.of(study, asked)
    tests, (kept, names) = composition_tests(question), _distinct(question)
    if np.isnan(tests.p[kept]).all():
        raise InputError(
            "The types cannot be tested: that needs two donors or more in some condition, who differ in their shares, "
            "in blocks that do not confound the conditions."
        )
    low, high = tests.interval
    changes = TypeChanges(
        effect=tests.effect[kept].T,
        low=low[kept].T,
        high=high[kept].T,
        p_value=tests.p[kept].T,
        q_value=adjusted_together(tests.p[kept]).T,
        contrast=names,
    )
    counts = CellCounts(n_cells=study.data.values.astype(np.intp), stratum=donors.types.levels)
    contents: Contents = [changes, counts, *study.design_variables(), labels_of(study.data, "sample")]
    parameters = study.parameters | marker_parameters(asked) | {"by": donors.by, "keep": given["keep"]}
    result = assemble("composition", contents, None, parameters)
    return with_warnings(result.isel(contrast=0) if len(kept) == 1 else result)


def _distinct(question: MarkerQuestion) -> tuple[Ints, Labels]:
    """Return the contrasts that say something of their own, and names that say what each compares."""
    names, is_reference = question.contrasts.names, question.is_reference
    if not question.is_by_group:
        return np.arange(len(names)), names
    if len(names) == 2 and not is_reference.any():
        is_reference = np.array([True, False])
    kept, against = np.flatnonzero(~is_reference), next(iter(names[is_reference]), "rest")
    return kept, np.array([f"{name} - {against}" for name in names[kept]], dtype=object)
