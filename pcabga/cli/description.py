"""What ``pcabga info`` says about a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.admit import admit, table_of
from pcabga.data.errors import counted, listing
from pcabga.data.labels import Factor, as_measurement, sample_annotations
from pcabga.preprocess.kinds import kind_of
from pcabga.preprocess.missing import count_missing
from pcabga.preprocess.survey import survey_of
from pcabga.present.parts import Listing, Section, Summary, present
from pcabga_adapters.formats.gene_sets import read_gene_sets
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.sheets.sheet import Sheet

_LOOKS = {
    "counts": "raw counts",
    "counts plus one": "counts plus one",
    "abundance": "abundances",
    "intensity": "intensities",
}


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
    look = _LOOKS.get(kind_of(survey))
    findings = [
        f"{table.n_genes} genes x {table.n_samples} samples{slot}",
        f"Read as {data.attrs['format']}" + (f" whose rows are {data.attrs['rows']}" if "rows" in data.attrs else ""),
        *data.attrs.get("joined", "").splitlines(),
        f"Values from {survey.low:.6g} to {survey.high:.6g}{f', which look like {look}' if look else ''}",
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
        "format": data.attrs["format"],
        "columns": (columns := _columns(data)),
        "joined": data.attrs.get("joined", "").splitlines(),
        "notices": data.attrs["notices"].splitlines(),
    }
    roles = [(f"{role} ({len(titles):,})", listing(titles, 20)) for role, titles in columns.items()]
    sections = [
        Section("How the columns were read", [Listing(["as", "columns"], roles)]) if roles else None,
        _section("Sample annotations, for --groups, --block, --subject and --keep", levels["sample"]),
        _section("Gene annotations", levels["gene"]),
    ]
    if not levels["sample"]:
        findings.append("No sample annotations. Write a sheet to fill in with --write-sheet samples.csv")
    return Description(
        Summary(path.name, findings, present(sections)),
        facts | {f"{dim}_annotations": found for dim, found in levels.items()},
    )


def _columns(data: xr.DataArray) -> dict[str, list[str]]:
    """The file's columns by their use, where that was ours to decide."""
    if "id_column" not in data.attrs:
        return {}
    down, across = ("sample", "gene") if data.attrs.get("rows") == "samples" else ("gene", "sample")
    columns = {
        "ids": [data.attrs["id_column"]],
        f"{across}s": [str(name) for name in data[across].values],
        f"{down} annotations": data.attrs.get("annotation_columns", "").splitlines(),
    }
    if data.attrs.get("rows") == "single values":
        columns = {"ids": columns["ids"], "values": [data.attrs["layer"]]}
    return {role: titles for role, titles in columns.items() if titles}


def describe_annotation_file(path: Path, options: ReadOptions) -> Description:
    if {".gmt", ".gmx"} & set(path.suffixes):
        sets = read_gene_sets(path)
        return Description(
            Summary(path.name, [f"{counted(len(sets), 'gene set')}: {listing(sets)}"]), {"n_gene_sets": len(sets)}
        )
    source = Sheet.read(path, options)
    sheet = source.tables[0].indexed_by(0) if source.by_position is None else source.by_position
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
