"""``write_report``: the findings, figures, tables and methods of a result, as one HTML file."""

import json
import os

import jinja2
import xarray as xr

from pcabga.present import summary_of
from pcabga.present.report.figures import pictures
from pcabga.present.report.genes import data_tables
from pcabga.present.report.methods import methods_of
from pcabga.results.atomic import replacing
from pcabga.results.cube import parameters_of, require_variables


def write_report(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a page that needs no network and no other file."""
    require_variables(
        result, ["quantity" if "quantity" in result else "selected"], "bga, or of another analysis of a table"
    )
    summary = summary_of(result)
    methods, references = methods_of(result)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pcabga.present.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("page.html").render(
        summary=summary,
        notices=result.attrs.get("notices", "").splitlines(),
        pictures=pictures(result),
        tables=data_tables(result),
        methods=methods,
        references=references,
        parameters={name: value for name, value in parameters_of(result).items() if value is not None},
        inputs=json.loads(result.attrs["inputs"]),
        version=result.attrs["pcabga_version"],
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
