"""``write_report``: the findings, figures, tables and methods of a result, as one HTML file."""

import json
import os
from datetime import date
from functools import cache, partial
from typing import Any

import jinja2
import xarray as xr

from pcabga.pl.style import COLOURS
from pcabga.present.kinds import summary_of
from pcabga.present.parts import DataTable, Section, Spelling
from pcabga.present.report import REPORT_FILE
from pcabga.present.report.data_tables import ShownTable, heading
from pcabga.present.report.explorer import explorer_data
from pcabga.present.report.figures import heat_data, svg_base64
from pcabga.present.report.genes import gene_data
from pcabga.present.report.packing import packed
from pcabga.results.atomic import check_writable, replacing
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.nested import table_results
from pcabga.results.wording import sample_notes

_DESIGN = ("groups", "term", "by", "reference", "contrasts", "adjust", "block", "subject", "keep")


def write_report(result: Any, path: str | os.PathLike[str], key: str | None = None) -> None:
    """Write a page that needs no network and no other file.

    Parameters
    ----------
    result
        The result of any analysis, or an AnnData after a function of ``tl``.
    path
        The HTML file. An earlier report there is replaced, and any other kind of file is not.
    key
        For an AnnData that holds several results: the key of one in ``uns``.
    """
    write_page(as_result(result, key=key), path, str)


def write_page(result: xr.Dataset, path: str | os.PathLike[str], spell: Spelling) -> None:
    check_writable(path, REPORT_FILE)
    summary, labels = summary_of(result), _labels(result)
    sections = list(summary.walk())
    tables = [part for section in sections for part in section.parts if isinstance(part, DataTable) and part.title]
    # Among several tables of data, each has its own genes, and its name heads those of its tables.
    sources = table_results(result) | {"": result}

    def source_of(table: DataTable) -> str:
        return max((name for name in sources if table.name.startswith(f"{name}.")), key=len, default="")

    shown = cache(lambda table: ShownTable.of(table, sources[source_of(table)]))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pcabga.present.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {
        "spelt": spell,
        "kind": lambda part: type(part).__name__,
        "svg": svg_base64,
        "heat": heat_data,
        "shown": shown,
        "source": source_of,
        "heading": partial(heading, labels=labels),
        "packed": packed,
        "points": partial(explorer_data, result=result),
    }
    templates.tests["visible"] = _is_visible
    page = templates.get_template("page.html").render(
        summary=summary,
        notices=[
            text for text in result.attrs.get("notices", "").splitlines() if text not in " ".join(summary.findings)
        ],
        sources=[
            {"name": name} | gene_data(own, (shown(table) for table in tables if source_of(table) == name))
            for name, own in sources.items()
            if "gene" in own.indexes
        ],
        labels=labels,
        command=result.attrs.get("command_line"),
        design=_design(result),
        today=date.today(),
        colours=COLOURS,
        methods=" ".join(dict.fromkeys(sentence for section in sections for sentence in section.methods)),
        references=sorted({reference for section in sections for reference in section.references}),
        parameters={
            name: f"{len(value):,} chosen" if name == "genes" else value
            for name, value in parameters_of(result).items()
            if value is not None
        },
        inputs=json.loads(result.attrs["inputs"]),
        version=result.attrs["pcabga_version"],
    )
    with replacing(path, REPORT_FILE) as unfinished:
        unfinished.write_text(page, encoding="utf-8", errors="replace")


def _labels(result: xr.Dataset) -> set[str]:
    """Collect the user's own words that may head a column."""
    groups = (str(label) for dim in ("group", "stratum", "term") for label in result.indexes.get(dim, ()))
    return {*groups, *sample_notes(result)}


def _design(result: xr.Dataset) -> dict[str, str]:
    """Word the options that say what was asked."""
    options = parameters_of(result)
    asked = (options.get("outcome") or {}) | {name: options.get(name) for name in _DESIGN}
    return {name: _in_words(value) for name, value in asked.items() if value not in (None, False, "(array)")}


def _in_words(value: object) -> str:
    match value:
        case dict():
            return "; ".join(f"{key} = {_in_words(item)}" for key, item in value.items())
        case list():
            return ", ".join(map(str, value))
        case _:
            return str(value)


def _is_visible(part: object) -> bool:
    if isinstance(part, Section):
        return bool(part.findings) or any(map(_is_visible, part.parts))
    return not isinstance(part, DataTable) or bool(part.title)
