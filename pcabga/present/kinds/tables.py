"""Several tables: what they predict together, what each adds, and then each one's own result."""

from dataclasses import replace

import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.outcomes.reading import kind_in
from pcabga.present import calls, predictions
from pcabga.present.kinds import summary_of
from pcabga.present.parts import DataTable, Explorer, Figure, Listing, Part, Section, Summary, present
from pcabga.results.calls import Which
from pcabga.results.nested import table_results
from pcabga.results.schema.outcomes import CombinedCalls, TableSkills
from pcabga.results.wording import accuracy_text

_METHOD = (
    "Each table had its own preprocessing and signature. Their evidence was added, and discounted as far as held-out "
    "samples showed that the tables repeat each other."
)


def summary(result: xr.Dataset) -> Summary:
    own = [_of_table(name, each) for name, each in table_results(result).items()]
    if (kind := kind_in(result)) is None:
        together = [_calls(result, "cv"), _calls(result, "test")]
    else:
        together = [predictions.held_out_section(result, kind), predictions.new_samples_section(result, kind)]
    return Summary.of(f"{len(own)} tables together", [together[0], _shares(result), together[1], *own])


def warnings(result: xr.Dataset) -> list[str]:
    skills = TableSkills.of(result)
    lacking = [
        f"{count:,} lack {name}"
        for name, count in zip(skills.table, (~skills.has_table).sum(axis=0), strict=True)
        if count
    ]
    return [
        f"Of the {len(skills.has_table):,} samples, {listing(lacking)}. Each is predicted from the tables that it has."
    ] * bool(lacking)


def _calls(result: xr.Dataset, which: Which) -> Section | None:
    if not CombinedCalls.is_in(result, f"{which}_"):
        return None
    called, parts = CombinedCalls.of(result, f"{which}_"), list[Part](present([calls.evidence(result, which)]))
    if which == "cv":
        return Section(
            "How well are samples called?",
            parts,
            [f"From all tables, cross-validated accuracy is {accuracy_text(result, which)}."],
        )
    rows = pd.DataFrame(
        {
            "sample": result.indexes["test_sample"],
            "called": called.predicted,
            "probability": called.probability.max(axis=1),
        }
    )
    counts = listing((f"{group} {count:,}" for group, count in rows["called"].value_counts().sort_index().items()), 40)
    finding = (
        f"Test accuracy is {accuracy_text(result, which)}."
        if parts
        else f"Calls for {counted(len(rows), 'new sample')}: {counts}."
    )
    return Section("New samples", [*parts, DataTable("calls", lambda: rows, "Calls", "Every new sample.")], [finding])


def _shares(result: xr.Dataset) -> Section:
    skills, kind = TableSkills.of(result), kind_in(result)
    name, added = kind.skill_name if kind else "balanced accuracy", skills.cv_with - skills.cv_without
    rows = [
        [table, f"{size:,}", f"{alone:z.3f}", f"{gain:+z.3f}"]
        for table, size, alone, gain in zip(
            skills.table, skills.has_table.sum(axis=0), skills.cv_alone, added, strict=True
        )
    ]
    each = "; ".join(f"{table} gives {alone}, and adds {gain}" for table, _, alone, gain in rows)
    parts: list[Part] = [
        Listing(["table", "samples", f"{name} alone", "added to the others"], rows),
        Figure("Small differences between tables can be luck.", lambda ax: pl.table_skills(result, ax=ax), 3.2),
    ]
    return Section(
        "What does each table add?", parts, [f"In held-out {name}, alone and beside the others: {each}."], [_METHOD]
    )


def _of_table(name: str, result: xr.Dataset) -> Section:
    own = summary_of(result)
    sections = [_renamed(name, section) for section in own.sections]
    return Section(f"The {name} table alone", [*own.findings[1:], *sections], [f"In {name}: {own.findings[0]}"])


def _renamed(name: str, section: Section) -> Section:
    """Name a section's tables after the table that they are of. Only a whole result has an explorer, or findings."""
    parts: list[Part] = []
    for part in section.parts:
        match part:
            case Section():
                parts.append(_renamed(name, part))
            case DataTable():
                parts.append(replace(part, name=f"{name}.{part.name}"))
            case Explorer():
                pass
            case _:
                parts.append(part)
    return replace(section, parts=parts, findings=())
