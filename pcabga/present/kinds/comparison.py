"""Two interpretations of principal components, compared."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, Summary
from pcabga.present.references import RODEN
from pcabga.results.schema.components import ComponentMatches

_ALIKE = 0.5
_MOST_LISTED = 10


def summary(result: xr.Dataset) -> Summary:
    compared = ComponentMatches.of(result)
    matches, genes = _best_matches(result), counted(compared.n_shared_genes, "gene")
    if np.isnan(overlap := compared.overlap):
        findings = [f"Neither analysis has an extreme gene among the {genes} that both used."]
    else:
        pairs = matches[matches["jaccard"] >= _ALIKE]
        alike = [f"PC{pc} with PC{other}" for pc, other in zip(pairs["component"], pairs["match"], strict=True)]
        findings = [
            f"The two analyses overlap by {overlap:.2f}, from 0 for no extreme gene in common to 1 for the same ones.",
            f"Components that share at least half of their extreme genes: {listing(alike, _MOST_LISTED) or 'none'}.",
        ]
    rows = [(f"PC{pc}", f"PC{other}", f"{index:.2f}") for pc, other, index in matches.itertuples(index=False)]
    parts: list[Part] = [
        f"Compared on the {genes} that both analyses used.",
        Listing(["first", "best match in the second", "Jaccard index"], rows[:_MOST_LISTED]),
        Figure("The Jaccard index of every pair of components.", lambda ax: pl.jaccard(result, ax=ax)),
        DataTable(
            "matches", partial(_best_matches, result), "Best matches", "For each component of the first analysis."
        ),
    ]
    method = (
        f"The components of two analyses were compared by the Jaccard index of their extreme genes, among the {genes} "
        f"that both used (Roden et al. 2006), with pcabga {result.attrs['pcabga_version']}."
    )
    return Summary.of("Comparison of components", [Section("Matches", parts, findings, [method], [RODEN])])


def warnings(result: xr.Dataset) -> list[str]:
    return []


def _best_matches(result: xr.Dataset) -> pd.DataFrame:
    """Of the components that share a gene with any other."""
    compared = ComponentMatches.of(result)
    jaccard = compared.jaccard
    match = compared.other_pc[jaccard.argmax(axis=1)]
    frame = pd.DataFrame({"component": compared.pc, "match": match, "jaccard": jaccard.max(axis=1)})
    return frame[frame["jaccard"] > 0]
