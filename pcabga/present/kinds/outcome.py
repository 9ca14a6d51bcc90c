"""A number or a survival time, in the order of the reader's questions."""

import numpy as np
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted
from pcabga.outcomes.number import Number
from pcabga.outcomes.outcome import Outcome
from pcabga.outcomes.reading import kind_in
from pcabga.outcomes.survival import Survival
from pcabga.present import markers, predictions, preparation, verdicts
from pcabga.present.clinic import panel_section
from pcabga.present.difference import INERTIA
from pcabga.present.parts import DataTable, Figure, Listing, Part, Section, Summary
from pcabga.present.references import ANDERSON
from pcabga.results.cube import parameters_of
from pcabga.results.schema.axes import Inertia
from pcabga.results.schema.clinic import PanelGenes
from pcabga.results.schema.outcomes import LinearSignature, OutcomeTest
from pcabga.results.wording import SIGNIFICANCE, gene_frame, gene_names, method_name, p_text, percent

_GENES_LISTED = 10
_SIGNATURE = (
    "The signature was an average of ridge regressions on nested lists of the best genes, weighed by their likelihood "
    "on five inner folds."
)


def summary(result: xr.Dataset) -> Summary:
    kind, names = kind_in(result), parameters_of(result)["outcome"]
    assert kind is not None
    sections = [
        preparation.section(result),
        _relation(result, kind),
        markers.section(result),
        predictions.held_out_section(result, kind),
        panel_section(result, kind.skill_name) if PanelGenes.is_in(result) else _signature(result),
        predictions.new_samples_section(result, kind),
    ]
    return Summary.of("Survival analysis" if kind is Survival else f"Regression of {names['outcome']}", sections)


def warnings(result: xr.Dataset) -> list[str]:
    return [*verdicts.on_cells(result), *preparation.warnings(result), *markers.warnings(result)]


def _relation(result: xr.Dataset, kind: type[Outcome]) -> Section:
    options = parameters_of(result)
    name = "survival" if kind is Survival else options["outcome"]["outcome"]
    share = f"{percent(Inertia.of(result).inertia_ratio or 0)} of the inertia follows it"
    finding = "No permutation test was run."
    how = [
        f"The axis was that of redundancy analysis on {name if kind is Number else 'the martingale residuals'}, by "
        f"{method_name(result)}."
    ]
    caption = (
        "The axis was chosen to follow the outcome, so even noise seems to: the p-value says whether that is real."
    )
    events = []
    if kind is Survival:
        event = Survival.stored_in(result).event
        events = [f"{counted(len(event), 'sample')} had {counted(int(event.sum()), 'event')}."]
    parts: list[Part] = [*events, *how, Figure(caption, lambda ax: pl.outcome_axis(result, ax=ax))]
    if OutcomeTest.is_in(result):
        test = OutcomeTest.of(result)
        verdict = (
            "Expression is related to {}"
            if test.p_value <= SIGNIFICANCE
            else "Over all genes together, no relation to {} shows"
        )
        finding = f"{verdict.format(name)}: {share} (p = {p_text(test.p_value)})."
        how.append(
            "An F statistic that allows for unequal spread (Anderson et al. 2017) was tested against "
            f"{len(test.null_statistic):,} permutations of {test.n_units:,} independent units."
        )
    return Section(
        f"Is expression related to {name}?",
        parts,
        [finding],
        how,
        [ANDERSON] * OutcomeTest.is_in(result),
        [*events, INERTIA],
    )


def _signature(result: xr.Dataset) -> Section:
    stored = LinearSignature.of(result)
    per_sd = stored.signature_weight * stored.signature_sd
    genes = np.argsort(-np.abs(per_sd), kind="stable")[: np.count_nonzero(per_sd)]
    if not len(genes):
        return Section(
            "The signature", ["No gene helped on the inner folds, so the signature is empty."], methods=[_SIGNATURE]
        )
    leading = genes[:_GENES_LISTED]
    rows = [[name, f"{weight:+.3g}"] for name, weight in zip(gene_names(result, leading), per_sd[leading], strict=True)]
    table = DataTable(
        "signature",
        lambda: gene_frame(result, weight_per_sd=per_sd, weight=stored.signature_weight).take(genes),
        "Signature",
        "Heaviest first.",
    )
    return Section(
        "The signature",
        [Listing(["gene", "weight per standard deviation"], rows), table],
        methods=[_SIGNATURE],
        brief=(),
    )
