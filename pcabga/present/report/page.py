"""``write_report``: the findings, figures, tables and methods of a result, as one HTML file."""

import json
import os
from functools import cache, partial
from typing import Any

import jinja2
import xarray as xr

from pcabga.pl.style import COLOURS
from pcabga.present.kinds import summary_of
from pcabga.present.parts import DataTable, Section, Spelling
from pcabga.present.report import REPORT_FILE
from pcabga.present.report.cells import Shown
from pcabga.present.report.explorer import explorer_data
from pcabga.present.report.figures import svg_base64
from pcabga.present.report.genes import gene_data
from pcabga.results.atomic import check_writable, replacing
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result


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
    summary, shown = summary_of(result), cache(Shown.of)
    sections = list(summary.walk())
    tables = [
        shown(part).frame
        for section in sections
        for part in section.parts
        if isinstance(part, DataTable) and part.title
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pcabga.present.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {
        "spelt": spell,
        "kind": lambda part: type(part).__name__,
        "svg": svg_base64,
        "shown": shown,
        "points": partial(explorer_data, result=result),
    }
    templates.tests["visible"] = _is_visible
    page = templates.get_template("page.html").render(
        summary=summary,
        notices=[
            text for text in result.attrs.get("notices", "").splitlines() if text not in " ".join(summary.findings)
        ],
        genes=gene_data(result, tables),
        colours=COLOURS,
        methods=" ".join(dict.fromkeys(sentence for section in sections for sentence in section.methods)),
        references=sorted({reference for section in sections for reference in section.references}),
        parameters={name: value for name, value in parameters_of(result).items() if value is not None},
        inputs=json.loads(result.attrs["inputs"]),
        version=result.attrs["pcabga_version"],
    )
    with replacing(path, REPORT_FILE) as unfinished:
        unfinished.write_text(page, encoding="utf-8", errors="replace")


def _is_visible(part: object) -> bool:
    if isinstance(part, Section):
        return bool(part.findings) or any(map(_is_visible, part.parts))
    return not isinstance(part, DataTable) or bool(part.title)
