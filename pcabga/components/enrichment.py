"""Gene sets among each component's high and low genes."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from pcabga.components.inference import benjamini_hochberg
from pcabga.components.points import Points
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Factor
from pcabga.data.types import Ints
from pcabga.results.cube import Entries

_NO_SYMBOL = ("", "na", "NA", "---")


def enrichment_entries(
    points: Points, extreme: Ints, gene_sets: Mapping[str, Collection[str]], symbols: str | Mapping[str, str] | None
) -> Entries:
    """A hypergeometric test against the analysed genes. Several probes of one symbol count once."""
    from scipy.stats import hypergeom

    symbol = _symbols(points, symbols)
    background = pd.Index(symbol.levels.astype(str))
    members = {
        name: np.unique(background.get_indexer(pd.Index([str(gene) for gene in genes], dtype=object)))
        for name, genes in gene_sets.items()
    }
    members = {name: found[found >= 0] for name, found in members.items() if (found >= 0).any()}
    if not members:
        examples = listing((gene for genes in gene_sets.values() for gene in genes), 3)
        raise InputError(
            f"No gene of the gene sets ({examples}) is among the analysed genes ({listing(background, 3)}). Map "
            "probes to symbols with --chip FILE, or name the gene annotation that holds them with --symbols."
        )
    size = np.array([len(found) for found in members.values()])
    in_set = sparse.csr_array(
        (np.ones(size.sum()), np.concatenate(list(members.values())), np.append(0, size.cumsum())),
        (len(size), len(background)),
    )
    drawn = np.zeros((len(background), len(extreme), 2))
    component, gene = np.nonzero(extreme * (symbol.codes >= 0))
    drawn[symbol.codes[gene], component, (extreme[component, gene] < 0).astype(np.intp)] = 1

    overlap = (in_set @ drawn.reshape(len(background), -1)).T.reshape(len(extreme), 2, -1).astype(np.intp)
    n_drawn = drawn.sum(axis=0).astype(np.intp)[..., None]
    cases, case = np.unique(
        np.ravel_multi_index(np.broadcast_arrays(overlap, size, n_drawn), (len(background) + 1,) * 3),
        return_inverse=True,
    )
    hits, n_set, n_extreme = np.unravel_index(cases, (len(background) + 1,) * 3)
    p = np.where(n_drawn > 0, hypergeom.sf(hits - 1, len(background), n_set, n_extreme)[case], np.nan)
    return {
        "side": ("side", ["high", "low"], "end of the component"),
        "gene_set": ("gene_set", np.array(list(members), dtype=object), "gene set"),
        "gene_set_size": ("gene_set", size, "genes of the set that were analysed"),
        "gene_set_background": ("", len(background), "distinct symbols among the analysed genes"),
        "gene_set_overlap": ("pc side gene_set", overlap, "extreme genes that are in the set"),
        "gene_set_p": ("pc side gene_set", p, "hypergeometric p-value"),
        "gene_set_q": ("pc side gene_set", benjamini_hochberg(p), "p-value adjusted across components, sides and sets"),
    }


def _symbols(points: Points, symbols: str | Mapping[str, str] | None) -> Factor:
    """Each analysed gene's symbol. A probe that is listed as ``A /// B`` counts for A."""
    if symbols is None:
        return Factor.of(
            points.gene_ids
            if "original_gene" not in points.data.coords
            else points.data["original_gene"].values[points.genes]
        )
    if isinstance(symbols, str):
        known = [name for name, coordinate in points.data.coords.items() if coordinate.dims == ("gene",)]
        if symbols not in known:
            raise InputError(f"The data has no gene annotation {symbols!r}. It has: {listing(known, 20)}.")
        given = Factor.of(points.data[symbols].data).subset(points.genes)
    else:
        given = Factor.of(np.array([symbols.get(str(gene)) for gene in points.gene_ids], dtype=object))
    firsts = [str(level).split("///")[0].strip() for level in given.levels]
    return Factor.of(
        np.array([*("" if name in _NO_SYMBOL else name for name in firsts), ""], dtype=object)[given.codes]
    )
