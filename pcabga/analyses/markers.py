"""Which genes mark each group, how much, and how surely."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.genes import GeneSets
from pcabga.data.labels import Annotation, Keep
from pcabga.data.notices import keeps_notices
from pcabga.data.options import documented, gathered
from pcabga.inference.markers import MarkerOptions, analysed_genes, leading_markers, marker_entries
from pcabga.ordination.methods import MethodName
from pcabga.ordination.shown import ShownValues
from pcabga.ordination.study import Study, StudyOptions
from pcabga.preprocess.recipe import MissingPolicy, Recipe, Values
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


@keeps_notices
@documented(StudyOptions, Recipe, MarkerOptions)
def markers(
    data: Any,
    groups: Annotation,
    *,
    reference: Any = None,
    subject: Annotation | Literal[False] | None = None,
    block: Annotation | None = None,
    adjust: str | Sequence[str] | None = None,
    gene_sets: GeneSets | None = None,
    symbols: str | Mapping[str, str] | None = None,
    keep: Keep | None = None,
    genes: ArrayLike | None = None,
    replicates: str | None = None,
    method: MethodName | None = None,
    values: Values = "auto",
    counts: bool = False,
    min_count: float | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    min_fold: float | None = None,
    min_range: float | None = None,
    log2: bool = False,
    missing: MissingPolicy | None = None,
    min_present: float | None = None,
    check_depth: bool = True,
) -> xr.Dataset:
    """Every gene's effect in each group, with its interval, moderated t, p and q, under the whole design.

    These are the markers that `bga` gives too, without its axes, test and classifier.

    Parameters
    ----------
    method
        As in `bga`. Under ``coa`` and ``nsc``, samples are first scaled to one total, unless the values look
        logged or some are negative. Those, and any under ``pca``, are taken as they are, as limma would.

    Returns
    -------
    ``group_mean``, ``marker_effect``, ``marker_low``, ``marker_high``, ``marker_t``, ``marker_p`` and ``marker_q``,
    each (gene, group). With ``gene_sets``, also ``gene_set_t``, ``gene_set_p``, ``gene_set_q`` and
    ``gene_set_strict_q``, each (gene_set, group). docs/cubes.md lists the rest.

    References
    ----------
    Smyth (2004). Linear models and empirical Bayes methods for assessing differential expression in microarray
    experiments. Stat Appl Genet Mol Biol 3:3.

    Examples
    --------
    >>> import pcabga
    >>> found = pcabga.markers(pcabga.datasets.srbct()[0], "group")
    >>> str(found.marker_effect.sel(gene="V509").idxmax().item())
    'RMS'
    """
    arguments = locals()
    study, options = Study.of(data, arguments), gathered(MarkerOptions, arguments)
    entries = marker_entries(study, options)
    shown = ShownValues.of(study, leading_markers(study, entries))
    entries |= shown.entries(*study.table.read_out([shown.request], "Keeping the markers' values"))
    parameters = study.method.parameters | options.parameters | study.parameters
    return with_warnings(assemble("markers", study.entries | entries | analysed_genes(entries), study.data, parameters))
