"""Which genes mark each group, how much, and how surely."""

from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.inference.markers import MarkerOptions, analysed_genes, find_markers, leading_markers, marker_parameters
from pcabga.ordination.methods import MethodName
from pcabga.ordination.options import CheckOptions, DesignOptions, TableOptions
from pcabga.ordination.shown import ShownGenes
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble


class MarkersOptions(MarkerOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    method: MethodName | None


@keeps_notices
@takes_options()
def markers(
    data: Any, groups: Annotation, *, genes: ArrayLike | None = None, **options: Unpack[MarkersOptions]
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
    study, asked = Study.of_groups(data, groups, {**options, "genes": genes}), options_of(MarkerOptions, options)
    found = find_markers(study, asked)
    shown = ShownGenes.of(study, leading_markers(study, found))
    values = shown.variables(*study.table.read_out([shown.request], "Keeping the markers' values"))
    contents = [*found, analysed_genes(found.genes.group_mean), values, *study.variables()]
    parameters = study.method.parameters | marker_parameters(asked) | study.parameters
    return with_warnings(assemble("markers", contents, study.data, parameters))
