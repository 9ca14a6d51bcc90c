"""``write_report``: the findings, figures, tables and methods of a result, as one HTML file."""

import json
import os
from typing import Any

import jinja2
import xarray as xr

from pcabga.present.kinds import summary_of
from pcabga.present.parts import Spelling
from pcabga.present.report.figures import svg_base64
from pcabga.results.atomic import replacing
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result


def write_report(result: Any, path: str | os.PathLike[str], key: str | None = None) -> None:
    """Write a page that needs no network and no other file."""
    write_page(as_result(result, key=key), path, str)


def write_page(result: xr.Dataset, path: str | os.PathLike[str], spell: Spelling) -> None:
    summary = summary_of(result)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pcabga.present.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {"spelt": spell, "svg": svg_base64, "kind": lambda part: type(part).__name__}
    templates.filters["cells"] = lambda frame: json.loads(
        frame.head(25_000).to_json(orient="values", double_precision=6)
    )
    page = templates.get_template("page.html").render(
        summary=summary,
        notices=result.attrs.get("notices", "").splitlines(),
        methods=" ".join(sentence for section in summary.walk() for sentence in section.methods),
        references=sorted({reference for section in summary.walk() for reference in section.references}),
        parameters={name: value for name, value in parameters_of(result).items() if value is not None},
        inputs=json.loads(result.attrs["inputs"]),
        version=result.attrs["pcabga_version"],
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
