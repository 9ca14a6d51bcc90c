"""``noise_stability``, ``subset_stability`` and ``compare_components``: which components would be found again."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.components.log_table import study_of_logs, study_variables
from pcabga.components.noise import noise_levels, recovery_under_noise
from pcabga.components.overlap import Comparison, ExtremeSets
from pcabga.components.repeats import Settings, StabilityOptions
from pcabga.components.subsets import recovery_in_subsets, subset_sizes
from pcabga.data.admit import admit
from pcabga.data.errors import InputError
from pcabga.data.genes import match_genes
from pcabga.data.labels import Annotation, annotation_names
from pcabga.data.notices import keeps_notices
from pcabga.data.options import options_of, takes_options
from pcabga.data.sampling import choose_samples
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble
from pcabga.results.embedded import as_result
from pcabga.results.schema.components import ComponentMatches, ComponentShares, ExtremeGenes
from pcabga.results.schema.preprocessing import SelectedGenes


@keeps_notices
@takes_options()
def noise_stability(
    data: Any,
    *,
    noise: Sequence[float] | None = None,
    sigma: Sequence[float] | None = None,
    n_replicates: int = 5,
    genes: ArrayLike | None = None,
    **options: Unpack[StabilityOptions],
) -> xr.Dataset:
    """How much Gaussian noise each component survives.

    Parameters
    ----------
    noise
        The levels, as percentages of the log2 table's grand mean: by default eight, from 0.5 to 20. Data with
        replicates adds a level of its own.
    sigma
        Instead, the levels as standard deviations, which log ratios need.

    Returns
    -------
    ``overlap(noise, replicate, threshold)``, ``jaccard``, ``chance_overlap``, ``recovery``, ``score_recovery``,
    ``n_robust`` and ``gene_recovery``, with each level's ``sigma``. See docs/cubes.md.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.noise_stability(pcabga.datasets.srbct()[0], log2=True, sigma=[0, 0.5])
    >>> float(result.overlap.sel(noise=0).min())
    1.0
    """
    options = options_of(StabilityOptions, options)
    settings = Settings.of(options, n_replicates)
    study = study_of_logs(data, options, genes)
    levels = noise_levels(study, noise, sigma)
    contents = [*recovery_under_noise(study, levels.sigma, settings), levels, *study_variables(study)]
    parameters = study.parameters | asdict(settings) | {"noise_unit": "percent" if sigma is None else "sigma"}
    return with_warnings(assemble("stability noise", contents, study.data, parameters))


@keeps_notices
@takes_options()
def subset_stability(
    data: Any,
    groups: Annotation,
    *,
    sizes: Sequence[int] | None = None,
    n_replicates: int = 10,
    genes: ArrayLike | None = None,
    **options: Unpack[StabilityOptions],
) -> xr.Dataset:
    """Whether other samples of the same groups would give the same components.

    Parameters
    ----------
    sizes
        The samples to draw from each group: by default the eight largest numbers that the smallest group allows.

    Returns
    -------
    The variables of `noise_stability` on ``subset_size``, with the ``shared_fraction`` of the two subsets,
    which inflates them. The ``disjoint_`` variables compare halves that share no sample: judge by those.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.subset_stability(pcabga.datasets.srbct()[0], "group", log2=True, sizes=[4, 8])
    >>> int(result.disjoint_size)
    4
    """
    # The groups only stratify the draws and are not compared, so one is enough, and the study does not get them.
    options = options_of(StabilityOptions, options)
    settings = Settings.of(options, n_replicates)
    keep, replicates = options["keep"], options["replicates"]
    array, factors = choose_samples(admit(data), {"`groups`": groups}, keep, replicates, labelled_by="`groups`")
    strata = factors["`groups`"]
    sizes = subset_sizes(strata, sizes)
    study = study_of_logs(array, options | {"keep": None, "replicates": None}, genes)
    contents = [*recovery_in_subsets(study, strata, sizes, settings), *study_variables(study)]
    chosen = {"groups": ":".join(annotation_names(array, groups)) or "(array)", "keep": keep, "replicates": replicates}
    parameters = study.parameters | asdict(settings) | chosen
    return with_warnings(assemble("stability subsets", contents, study.data, parameters))


@keeps_notices
def compare_components(first: Any, second: Any) -> xr.Dataset:
    """Compare two interpretations by their extreme genes, among the genes that both analysed.

    Parameters
    ----------
    first
        A result of `interpret_pca`.
    second
        Another. Genes are matched by label.

    Returns
    -------
    ``jaccard(pc, other_pc)``, and ``overlap``: the mean of all row and column maxima, without empty sets.

    Examples
    --------
    >>> import pcabga
    >>> train, _ = pcabga.datasets.srbct()
    >>> result = pcabga.interpret_pca(train, log2=True)
    >>> float(pcabga.compare_components(result, result.sortby("gene")).overlap)
    1.0
    """
    first, second = (as_result(result, ["extreme", "selected"], "interpret_pca") for result in (first, second))
    where = match_genes(first, second, "the second analysis")
    shared = np.flatnonzero((where >= 0) & SelectedGenes.of(first).selected & SelectedGenes.of(second).selected[where])
    if not len(shared):
        raise InputError("The two analyses have no gene in common. Give both the same kind of gene id.")
    one, other = (
        ExtremeSets.marked(ExtremeGenes.of(result).extreme.T[:, genes] != 0)
        for result, genes in ((first, shared), (second, where[shared]))
    )
    comparison = Comparison(one, other)
    matches = ComponentMatches(
        overlap=comparison.overlap[0],
        jaccard=comparison.jaccard[0],
        n_shared_genes=len(shared),
        pc=ComponentShares.of(first).pc,
        other_pc=ComponentShares.of(second).pc,
    )
    return assemble("compare", [matches], None, {})
