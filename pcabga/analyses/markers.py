"""Which genes mark each group, how much, and how surely."""

from typing import Any, Unpack

import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.errors import InputError
from pcabga.data.labels import Annotation
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.inference.markers import MarkerOptions, analysed_genes, find_markers, leading_markers, marker_parameters
from pcabga.ordination.methods import MethodName
from pcabga.ordination.options import CheckOptions, DesignOptions, TableOptions
from pcabga.ordination.shown import ShownGenes
from pcabga.ordination.study import Study
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import Contents, assemble


class MarkersOptions(MarkerOptions, DesignOptions, TableOptions, CheckOptions, total=False):
    method: MethodName | None


@keeps_notices
@takes_options()
def markers(
    data: Any,
    groups: Annotation | None = None,
    *,
    term: str | None = None,
    genes: ArrayLike | None = None,
    **options: Unpack[MarkersOptions],
) -> xr.Dataset:
    """Every gene's effect in each group, contrast or slope, with its interval, moderated t, p and q.

    These are the markers that `bga` gives too, without its axes, test and classifier.

    Parameters
    ----------
    term
        In place of ``groups``, a sample annotation that holds numbers. The effect is then the slope on it.
    method
        As in `bga`. Under ``coa`` and ``nsc``, samples are first scaled to one total, unless the values look
        logged or some are negative. Those, and any under ``pca``, are taken as they are, as limma would.

    Returns
    -------
    ``marker_effect``, ``marker_low``, ``marker_high``, ``marker_t``, ``marker_p`` and ``marker_q``, each (gene, group),
    or (gene, contrast) with ``contrasts`` or ``term``. With ``gene_sets``, also ``gene_set_t``, ``gene_set_p`` and
    ``gene_set_q``. `table` gives them as a DataFrame, and docs/cubes.md lists the rest.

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
    if (groups is None) == (term is None):
        raise InputError("Give either `groups` to compare, or the `term` of a number. Remove the other with `adjust`.")
    given, asked = {**options, "genes": genes}, options_of(MarkerOptions, options)
    study = Study.of_number(data, term, given) if term is not None else Study.of_groups(data, groups, given)
    found = find_markers(study, asked)
    shown = ShownGenes.of(study, leading_markers(study, found))
    values = shown.variables(*study.table.read_out([shown.request], "Keeping the markers' values"))
    contents: Contents = [found.variables(), analysed_genes(found.genes.marker_effect), values, *study.variables()]
    parameters = study.method.parameters | {"term": term} | marker_parameters(asked) | study.parameters
    return with_warnings(assemble("markers", contents, study.data, parameters))
