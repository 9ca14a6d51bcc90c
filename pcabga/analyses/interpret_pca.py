"""``interpret_pca``: what each principal component means."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.components.covariates import covariate_scores
from pcabga.components.decomposition import Components, centred, covariance, sample_names
from pcabga.components.enrichment import enrichment
from pcabga.components.extremes import at_each_end, beyond_threshold, directions, trajectories
from pcabga.components.log_table import ComponentOptions, study_of_logs, study_variables
from pcabga.data.errors import InputError, require_whole_number
from pcabga.data.labels import Annotation, sample_annotations
from pcabga.data.notices import keeps_notices
from pcabga.data.options import Default, options_of, takes_options
from pcabga.data.order import signs_by_largest
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble
from pcabga.results.schema.components import ExtremeGenes

_DEFAULT_THRESHOLD = 0.001


class InterpretOptions(ComponentOptions, total=False):
    threshold: float | None
    n_extreme: int | None
    covariates: Sequence[str] | None
    gene_sets: Mapping[str, Collection[str]] | None
    symbols: str | Mapping[str, str] | None
    subject: Annotation | Literal[False] | None
    seed: Annotated[int, Default(0)]


@keeps_notices
@takes_options()
def interpret_pca(data: Any, *, genes: ArrayLike | None = None, **options: Unpack[InterpretOptions]) -> xr.Dataset:
    """For each component of a log2 table: its extreme genes, the samples in which they are Up, Flat or Down,
    and the covariates and gene sets that go with it. Genes are the points here, and samples the dimensions.

    Parameters
    ----------
    threshold
        A gene is extreme if its Gaussian tail probability is at most this: 0.001 by default.
    n_extreme
        Instead, take this many genes at either end.
    covariates
        The sample annotations to score. By default, all of them.
    gene_sets
        Sets of symbols, as from `read_gene_sets`.
    symbols
        Where the gene ids are not symbols, the name of a gene annotation that holds them, or a mapping as from
        `read_chip`.
    subject
        The patient, donor or animal. A covariate that is constant within subjects is tested on their means. Unless
        this is False, an annotation with a usual name for one is taken if it repeats.
    seed
        For the covariates' permutation p-values.

    Returns
    -------
    ``variance_ratio(pc)``, ``eigenvector(sample, pc)``, ``gene_score(gene, pc)``, ``extreme(gene, pc)`` and
    ``direction(sample, pc)`` as -1, 0 or +1, ``covariate_q`` and ``gene_set_q``. See docs/cubes.md.

    References
    ----------
    Roden et al. (2006). Mining gene expression data by interpreting principal components.
    BMC Bioinformatics 7:194.

    Examples
    --------
    >>> import pcabga
    >>> result = pcabga.interpret_pca(pcabga.datasets.srbct()[0], log2=True)
    >>> bool(result.is_level.sel(pc=1)), bool(result.covariate_q.min() < 0.05)
    (True, True)
    """
    options = options_of(InterpretOptions, options)
    threshold, n_extreme, covariates = options["threshold"], options["n_extreme"], options["covariates"]
    gene_sets, symbols = options["gene_sets"], options["symbols"]
    if threshold is not None and n_extreme is not None:
        raise InputError("Choose extreme genes either by `threshold` or by `n_extreme`, not both.")
    if symbols is not None and gene_sets is None:
        raise InputError("`symbols` maps genes to the members of `gene_sets`. Pass those too.")
    if n_extreme is None and threshold is None:
        threshold = _DEFAULT_THRESHOLD
    n_components = require_whole_number("n_components", options["n_components"], least=1)
    seed = require_whole_number("seed", options["seed"], least=0)
    study = study_of_logs(data, options, genes, options["subject"])

    table = centred(study.table.gathered())
    spread = covariance(table)
    found = Components.of(spread, n_components)
    found = replace(found, eigenvector=found.eigenvector * signs_by_largest(found.eigenvector, study.design.samples))
    scores = found.standardiser @ table
    extreme = at_each_end(scores, study.genes, n_extreme) if threshold is None else beyond_threshold(scores, threshold)
    scores *= np.sqrt(found.variance)[:, None]
    by_sample = directions(study.table.gathered(), extreme)
    names = sample_annotations(study.data) if covariates is None else np.atleast_1d(covariates).tolist()
    by_gene = {"extreme": study.on_all_genes(extreme.T), "gene_score": study.on_all_genes(scores.T)}
    contents = [
        found.shares(np.trace(spread), sample_names(found.lone_sample(), study.design.samples.to_numpy())),
        ExtremeGenes(**by_gene, eigenvector=found.eigenvector, variance=found.variance),
        by_sample,
        covariate_scores(study, names, found, by_sample.direction.T, seed) if names else None,
        None if gene_sets is None else enrichment(study, extreme, gene_sets, symbols),
        trajectories(study, scores, extreme),
        *study_variables(study),
    ]
    parameters = {"threshold": threshold, "n_extreme": n_extreme, "n_components": n_components, "seed": seed}
    return with_warnings(assemble("interpret", contents, study.data, study.parameters | parameters))
