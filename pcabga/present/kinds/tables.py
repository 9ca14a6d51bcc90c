"""Several tables: what they predict together, what each adds, and then each one's own result."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import xarray as xr

from pcabga import pl
from pcabga.data.errors import counted, listing
from pcabga.outcomes.reading import kind_in
from pcabga.preprocess.donors import LEAST_CELLS
from pcabga.present import calls, predictions, verdicts
from pcabga.present.clinic import diagnosis_section
from pcabga.present.data import removed_level
from pcabga.present.kinds import summary_of, warnings_of
from pcabga.present.parts import DataTable, Explorer, Figure, Listing, Part, Section, Summary, present
from pcabga.present.verdicts import AgainstChance
from pcabga.results.calls import Which
from pcabga.results.cube import parameters_of
from pcabga.results.nested import table_results
from pcabga.results.schema.outcomes import CombinedCalls, TableSkills
from pcabga.results.wording import accuracy_text

_METHOD = (
    "Each table had its own preprocessing and signature. Their evidence was added, and discounted as far as held-out "
    "samples showed that a table holds no signal, or that the tables repeat each other."
)
_METHOD_OF_DONORS = (
    f"Each type's counts were summed within each donor's sample that had {LEAST_CELLS} of its cells or more. The "
    f"numbers of "
    "cells were one more table."
)


def summary(result: xr.Dataset) -> Summary:
    tables, by = table_results(result), parameters_of(result).get("by")
    own = [_of_table(name, each, is_headline=not by) for name, each in tables.items()]
    if (kind := kind_in(result)) is None:
        held_out, new = _calls(result, "cv"), _calls(result, "test")
    else:
        held_out, new = predictions.held_out_section(result, kind), predictions.new_samples_section(result, kind)
    title = f"Donors as samples, by {listing(by)}" if by else f"{len(own)} tables together"
    return Summary.of(title, [held_out, _shares(result, tables), new, _ordination(result), *own])


def warnings(result: xr.Dataset) -> list[str]:
    """Give the tables' own warnings too, but for their verdicts: a table that shows nothing does no harm."""
    skills, tables = TableSkills.of(result), defaultdict[str, list[str]](list)
    for name, own in table_results(result).items():
        harmless = verdicts.on_doubt(own) if own.attrs["command"] == "run" else []
        if "by" in parameters_of(result):  # a sum's level is its number of cells
            harmless += removed_level(own)
        for text in warnings_of(own):
            tables[text] += [name] * (text not in harmless)
    found = [f"In {listing(names)}: {text}" for text, names in tables.items() if names]
    counts = zip(skills.table, (~skills.has_table).sum(axis=0), strict=True)
    if lacking := [f"{count:,} lack{'s' * int(count == 1)} {name}" for name, count in counts if count]:
        n_samples = len(skills.has_table)
        found.append(
            f"Of the {n_samples:,} samples, {listing(lacking)}. Each is predicted from the tables that it has."
        )
    return found


def _calls(result: xr.Dataset, which: Which) -> Section | None:
    if not CombinedCalls.is_in(result, f"{which}_"):
        return None
    called, parts = (
        CombinedCalls.of(result, f"{which}_"),
        list[Part](present([calls.evidence(result, which), diagnosis_section(result, which)])),
    )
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


def _shares(result: xr.Dataset, tables: Mapping[str, xr.Dataset]) -> Section:
    skills, kind = TableSkills.of(result), kind_in(result)
    name, added = kind.skill_name if kind else "balanced accuracy", skills.cv_with - skills.cv_without
    frame = pd.DataFrame(
        {
            "table": skills.table,
            "samples": skills.has_table.sum(axis=0),
            "alone": skills.cv_alone,
            "added": added,
            "beats_chance": list(map(_beats_chance, tables.values())),
        }
    ).sort_values("alone", ascending=False, kind="stable")
    rows = [
        [table, f"{size:,}", f"{alone:z.3f}", "yes" if beats_chance else "no", f"{gain:+z.3f}"]
        for table, size, alone, gain, beats_chance in frame.itertuples(index=False)
    ]
    if leaders := [f"{table} {alone}" for table, _, alone, beats_chance, _ in rows if beats_chance == "yes"]:
        finding = f"{len(leaders)} of {len(rows)} tables beat chance alone, in held-out {name}: {listing(leaders, 8)}."
    else:
        finding = f"No table clearly beats chance alone. The highest held-out {name} is {rows[0][0]}'s, {rows[0][2]}."
    parts: list[Part] = [
        Listing(["table", "samples", f"{name} alone", "beats chance", "added to the others"], rows),
        "One table in forty beats chance by luck.",
        Figure("Small differences between tables can be luck.", lambda ax: pl.table_skills(result, ax=ax), 3.2),
        DataTable("tables", lambda: frame),
    ]
    of_donors = [_METHOD_OF_DONORS] * ("by" in parameters_of(result))
    return Section("What does each table add?", parts, [finding], [*of_donors, _METHOD])


def _beats_chance(own: xr.Dataset) -> bool:
    """Where covariates predict too, it is what the genes add to them that must beat chance."""
    if (kind := kind_in(own)) is None:
        return AgainstChance.of(own) is AgainstChance.ABOVE_CHANCE
    if (skill := kind.skill_in(own, "cv")) is None:
        return False
    return skill.added_low > 0 if parameters_of(own)["adjust"] else skill.low > kind.chance


def _ordination(result: xr.Dataset) -> Section:
    caption = "The samples, by the evidence of all tables on held-out samples. No evidence lies at zero."
    return Section("How do the samples lie?", [Explorer(caption, {"held out": "score"}, whole="the evidence")])


def _of_table(name: str, result: xr.Dataset, is_headline: bool) -> Section:
    own = summary_of(result)
    sections = [_renamed(name, section) for section in own.sections]
    headline = [f"In {name}: {own.findings[0]}"] * is_headline
    return Section(f"The {name} table alone", [*own.findings[is_headline:], *sections], headline, brief=[])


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
