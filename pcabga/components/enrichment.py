"""Gene sets among each component's high and low genes."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse

from pcabga.data.fdr import benjamini_hochberg
from pcabga.data.genes import match_gene_sets
from pcabga.data.types import Ints
from pcabga.ordination.study import Study
from pcabga.results.schema.components import Enrichment


def enrichment(
    study: Study, extreme: Ints, gene_sets: Mapping[str, Collection[str]], symbols: str | Mapping[str, str] | None
) -> Enrichment:
    """A hypergeometric test against the analysed genes. Several probes of one symbol count once."""
    from scipy.stats import hypergeom

    match = match_gene_sets(study.data, gene_sets, symbols, study.prepared.genes)
    members, background = match.members, match.symbols
    size = np.array([len(found) for found in members.values()])
    in_set = sparse.csr_array(
        (np.ones(size.sum()), np.concatenate(list(members.values())), np.append(0, size.cumsum())),
        (len(size), len(background)),
    )
    drawn = np.zeros((len(background), len(extreme), 2))
    component, gene = np.nonzero(extreme * (match.codes >= 0))
    drawn[match.codes[gene], component, (extreme[component, gene] < 0).astype(np.intp)] = 1

    overlap = (in_set @ drawn.reshape(len(background), -1)).T.reshape(len(extreme), 2, -1).astype(np.intp)
    n_drawn = drawn.sum(axis=0).astype(np.intp)[..., None]
    cases, case = np.unique(
        np.ravel_multi_index(np.broadcast_arrays(overlap, size, n_drawn), (len(background) + 1,) * 3),
        return_inverse=True,
    )
    hits, n_set, n_extreme = np.unravel_index(cases, (len(background) + 1,) * 3)
    p = np.where(n_drawn > 0, hypergeom.sf(hits - 1, len(background), n_set, n_extreme)[case], np.nan)
    q = benjamini_hochberg(p.ravel()).reshape(p.shape)
    return Enrichment(
        gene_set_overlap=overlap,
        gene_set_p=p,
        gene_set_q=q,
        gene_set_size=size,
        gene_set_background=len(background),
        side=np.array(["high", "low"]),
        gene_set=np.array(list(members), dtype=object),
    )
