"""GEO's curated DataSets (GDS) in SOFT format."""

import re
from collections import defaultdict

import xarray as xr

from pcabga.data.errors import InputError
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import annotation, titled

_OPENING = re.compile(rb"(?m)^\^(DATABASE|DATASET|SERIES) = ")
_BEGIN = re.compile(rb"!dataset_table_begin.*\n")
_SUBSET_FIELD = re.compile(r"(?m)^!subset_(\w+) = (.*?)\s*$")
_SAMPLE_TITLE = re.compile(r"(?m)^#(GSM\d+) = (?:Value for GSM\d+: )?(.*?)(?:; src: .*)?$")


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    if (begin := _BEGIN.search(source.grid.text)) is None:
        raise InputError(
            f"{source.name} is a SOFT file with no DataSet table. For a series, download its series matrix file."
        )
    grid = source.grid.tabbed(begin.end())
    header = grid.first_row(grid.start, "the header")
    measured = {i: title for i, title in enumerate(header.cells) if re.fullmatch(r"GSM\d+", title)}
    titles = ["symbol" if title == "IDENTIFIER" else title for title in header.cells]
    notes = titled(titles, (i for i in range(1, len(titles)) if i not in measured))
    layout = Layout(len(titles), 0, measured, notes, max(measured, default=0) + 1, closing_mark=b"!dataset_table_end")
    values, genes, _ = read_body(grid, header.end, layout, options.decimal)
    samples = list(measured.values())
    about = _about_samples(grid.text[: begin.start()].decode())
    columns = {title: annotation([known.get(sample, "") for sample in samples]) for title, known in about.items()}
    return labelled_table(values, genes, frame(samples, columns))


def _about_samples(text: str) -> dict[str, dict[str, str]]:
    """A subset gives its samples one value, its description, of the annotation that its type names."""
    about: dict[str, dict[str, str]] = defaultdict(dict)
    for subset in text.split("^SUBSET")[1:]:
        fields: dict[str, str] = defaultdict(str, _SUBSET_FIELD.findall(subset))
        about[fields["type"] or "subset"] |= dict.fromkeys(re.split(r", *", fields["sample_id"]), fields["description"])
    return about | ({"title": titles} if (titles := dict(_SAMPLE_TITLE.findall(text))) else {})


FORMAT = Format("a GEO DataSet", lambda source: source.opens_with(_OPENING), _read, ["decimal"])
