"""What ``pcabga info`` says about a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import pcabga
from pcabga.data.admit import admit, table_of
from pcabga.data.errors import counted, listing
from pcabga.data.labels import Factor, as_measurement, sample_annotations
from pcabga.preprocess.missing import count_missing
from pcabga.preprocess.survey import survey_of
from pcabga.present.parts import Listing, Section, Summary, present
from pcabga_adapters.formats.cls import is_cls, read_cls
from pcabga_adapters.sheets import read_sheet
from pcabga_adapters.text.source import read_text


@dataclass(frozen=True)
class Description:
    summary: Summary
    facts: dict[str, Any]


def describe_table(path: Path, data: xr.DataArray) -> Description:
    array = admit(data)
    table = table_of(array)
    survey = survey_of(table, array)
    by_gene = count_missing(table)[1] if survey.has_missing else np.zeros(1)
    n_missing, slot = int(by_gene.sum()), f" (from {data.attrs['layer']})" if "layer" in data.attrs else ""
    findings = [
        f"{table.n_genes} genes x {table.n_samples} samples{slot}",
        (
            f"Values from {survey.low:.6g} to "
            f"{survey.high:.6g}{', which look like raw counts' if survey.looks_like_counts else ''}"
        ),
        f"{counted(n_missing, 'missing value')}, in {counted(int((by_gene > 0).sum()), 'gene')}"
        if n_missing
        else "No missing values",
        f"Genes: {listing(array.indexes['gene'])}",
        f"Samples: {listing(array.indexes['sample'])}",
    ]
    levels = {
        dim: {str(name): _levels(c.data) for name, c in array.coords.items() if c.dims == (dim,) and name != dim}
        for dim in ("sample", "gene")
    }
    facts = {
        "n_genes": table.n_genes,
        "n_samples": table.n_samples,
        "minimum": survey.low,
        "maximum": survey.high,
        "n_missing": n_missing,
    }
    sections = [
        _section("Sample annotations, for --groups, --block, --subject and --keep", levels["sample"]),
        _section("Gene annotations", levels["gene"]),
    ]
    if not levels["sample"]:
        findings.append("No sample annotations. Write a sheet to fill in with --write-sheet samples.csv")
    return Description(
        Summary(path.name, findings, present(sections)),
        facts | {f"{dim}_annotations": found for dim, found in levels.items()},
    )


def describe_annotation_file(path: Path, cls_order: str | None) -> Description:
    if ".gmt" in path.suffixes:
        sets = pcabga.read_gene_sets(path)
        return Description(
            Summary(path.name, [f"{counted(len(sets), 'gene set')}: {listing(sets)}"]), {"n_gene_sets": len(sets)}
        )
    text = read_text(path)
    sheet = read_cls(path.name, text, cls_order) if is_cls(path, text) else read_sheet(path.name, text, set())
    levels = {str(name): _levels(column.to_numpy()) for name, column in sheet.items()}
    summary = Summary(
        path.name,
        [f"Annotations in {counted(len(sheet), 'row')}, and no expression values"],
        present([_section("Annotations", levels)]),
    )
    return Description(summary, {"n_samples": len(sheet), "sample_annotations": levels})


def sheet_of(data: xr.DataArray) -> pd.DataFrame:
    return pd.DataFrame(
        {"sample": data["sample"].values, "group": ""} | {name: data[name].data for name in sample_annotations(data)}
    )


def _levels(values: Any) -> str:
    n_missing = int(pd.isna(values).sum())
    gaps = f"; {n_missing:,} missing" if n_missing else ""
    if (numbers := as_measurement(values)) is not None:
        return f"numbers from {np.nanmin(numbers):.6g} to {np.nanmax(numbers):.6g}{gaps}"
    known = Factor.of(values)
    sized = (f"{str(level)[:60]} ({size:,})" for level, size in zip(known.levels, known.sizes, strict=True))
    return f"{counted(len(known.levels), 'level')}: {listing(sized, 12 if len(known.levels) <= 12 else 3)}{gaps}"


def _section(title: str, levels: dict[str, str]) -> Section | None:
    return Section(title, [Listing(["name", "values"], list(levels.items()))]) if levels else None
