"""The discriminant's signature: how it was made, and its genes."""

import numpy as np
import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.present.clinic import panel_section
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section
from pcabga.results.calls import signature_of
from pcabga.results.schema.calls import HeldOutFolds, SignatureWeights
from pcabga.results.schema.clinic import PanelGenes
from pcabga.results.schema.design import Groups
from pcabga.results.wording import gene_frame, gene_names

_MOST_GROUPS_LISTED, _GENES_OF_A_GROUP = 20, 6


def section(model: xr.Dataset) -> Section | None:
    if not SignatureWeights.is_in(model):
        return None
    if PanelGenes.is_in(model):
        return panel_section(model, "balanced accuracy")
    (genes, weights), groups = signature_of(model), Groups.of(model).group
    if not len(genes):
        return Section(
            "The signature", ["No gene has any weight, so all probabilities are equal."], methods=_how(model)
        )
    size = np.abs(weights).sum(axis=1)
    n_half = int(np.searchsorted(np.sort(size)[::-1].cumsum(), size.sum() / 2)) + 1
    heaviest = np.argsort(-weights[:, :_MOST_GROUPS_LISTED], axis=0, kind="stable")[:_GENES_OF_A_GROUP].T
    rows = [
        [groups[group], listing(gene_names(model, genes[top[weights[top, group] > 0]]), _GENES_OF_A_GROUP)]
        for group, top in enumerate(heaviest)
    ]

    def frame() -> pd.DataFrame:
        per_unit = pd.DataFrame(
            SignatureWeights.of(model).signature_weight[genes], columns=[f"{g}, per unit" for g in groups]
        )
        per_sd = pd.DataFrame(weights, columns=[f"{group}, per SD" for group in groups])
        return pd.concat([gene_frame(model).take(genes).reset_index(drop=True), per_sd, per_unit], axis=1)

    parts: list[Part] = [
        f"It weighs {counted(len(genes), 'gene')}, and {n_half:,} of them carry half of the weight. A weight is no "
        "test of a gene: genes that rise together share theirs, and some only cancel noise in others.",
        Listing(["group", "genes that most favour it"], rows),
        Figure("The genes that count most in a call.", lambda ax: pl.signature(model, ax=ax), height=5.6),
        DataTable(
            "signature",
            frame,
            "The signature",
            "What a gene's moderated standard deviation adds to a group's log odds.",
            lambda rows: rows.iloc[:, : -len(groups)],
        ),
    ]
    return Section("The signature", parts, methods=_how(model))


def _how(model: xr.Dataset) -> list[str]:
    totals = ", on samples scaled to one total" if model["signature_total"] else ""
    nested = " All of this was done again within each cross-validation fold." if HeldOutFolds.is_in(model) else ""
    if not model["novelty_df"]:
        return ["No sample could be held out to tune it, so it is the nearest group mean on scaled genes."]
    return [
        f"It averages fits on nested lists of up to {model.sizes['listed_gene']:,} "
        f"genes, with equal priors{totals}. Their weights and intercepts, and the calibration of the probabilities, "
        f"were learned on inner folds of the training samples.{nested}"
    ]
