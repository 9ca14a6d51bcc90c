"""``pcabga.read``: find a file's format by its content, and add its sample annotations."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.labels import title_among
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.options import documented, gathered
from pcabga_adapters.chips import with_chip
from pcabga_adapters.formats.gene_sets import read_chip
from pcabga_adapters.formats.known import FORMATS
from pcabga_adapters.labelled import annotated
from pcabga_adapters.lengths import length_scaled
from pcabga_adapters.options import ClsOrder, Decimal, ReadOptions
from pcabga_adapters.sheets.sheet import Sheet, SheetSource
from pcabga_adapters.source import Source


@keeps_notices
@documented(ReadOptions)
def read(
    path: str | os.PathLike[str],
    samples: SheetSource | Sequence[SheetSource] | None = None,
    *,
    groups: str | Sequence[str] | None = None,
    chip: str | os.PathLike[str] | Mapping[str, str] | None = None,
    layer: str | None = None,
    raw: bool = False,
    samples_in_rows: bool | None = None,
    annotations: Sequence[str] = (),
    id_column: str | None = None,
    sample_column: str | None = None,
    decimal: Decimal | None = None,
    name: str | None = None,
    cls_order: ClsOrder | None = None,
) -> xr.DataArray:
    """Read an expression table as a DataArray of (gene, sample), with annotations as coordinates.

    Parameters
    ----------
    path
        A table as text or in a workbook, GCT, RES, GEO, h5ad, zarr, 10x, an R file, a table of protein groups, or a
        folder of read counts. Text may be compressed. See docs/formats.md.
    samples
        One or more sources of sample annotations: a CLS file, which gives the coordinate ``group``, or a
        sheet or DataFrame, which is joined on sample id.
    groups
        The row or column of a plain table that holds the groups. It is read as an annotation, and settles whether
        samples are rows or columns.
    chip
        A CHIP file or a mapping, from probes to symbols or from transcripts to genes. Probes get the annotation
        ``symbol``, and transcripts are summed.

    Returns
    -------
    A DataArray. Its attribute ``notices`` has what was said while reading it, which analyses repeat in their summaries.
    """
    options = replace(gathered(ReadOptions, locals()), groups=[groups] if isinstance(groups, str) else groups or ())
    given = [samples] if isinstance(samples, str | os.PathLike | pd.DataFrame) else samples or []
    sheets = [Sheet.read(sheet, options) for sheet in given]
    data = read_table(Path(path), sheets, options, chip)
    for sheet in sheets:
        data, _ = with_sheet(data, sheet, Path(path).name, options)
    return data


def read_table(
    path: Path, sheets: Sequence[Sheet], options: ReadOptions, chip: str | os.PathLike[str] | Mapping[str, str] | None
) -> xr.DataArray:
    """The table alone. The sheets are not joined yet, but they tell which of its rows or columns are samples."""
    source = Source(path.expanduser(), options.name)
    chosen = next(known for known in FORMATS if known.recognises(source))
    options.refuse_all_but([*chosen.options, *["name"] * source.is_workbook], source.name, chosen.title)
    if source.is_workbook:  # which may hold the sample sheet too
        sheets = [
            replace(s, tables=[t for t in s.tables if t.titles != source.header.titles] or s.tables) for s in sheets
        ]
    titles = [title for sheet in sheets for title in sheet.titles]
    groups = [group for group in options.groups if title_among(group, titles) is None]
    listed = [ids for sheet in sheets for ids in sheet.possible_ids]
    by_position = any(sheet.by_position is not None for sheet in sheets)
    in_rows = False if by_position and options.samples_in_rows is None else options.samples_in_rows
    data = chosen.read(
        source, replace(options, groups=groups, listed=listed, sheet_titles=titles, samples_in_rows=in_rows)
    )
    data = data.assign_attrs(format=chosen.title)
    if not data.size:
        raise InputError(f"{source.name} holds no values.")
    if options.cls_order and not by_position:
        notice(f"`cls_order` has no effect on {source.name}, which has no CLS file.")
    if (
        options.sample_column
        and not any(sheet.tables for sheet in sheets)
        and data.attrs.get("rows") != "single values"
    ):
        notice(f"`sample_column` has no effect on {source.name}, which has no sample sheet.")
    if chip is not None:
        data = with_chip(data, chip if isinstance(chip, Mapping) else read_chip(chip), source.name)
    elif data.attrs.get("features") == "transcripts":
        notice(f"The rows of {source.name} are transcripts, not genes. Sum them to genes with `chip`.")
    return length_scaled(data, source.name)


def with_sheet(data: xr.DataArray, sheet: Sheet, name: str, options: ReadOptions) -> tuple[xr.DataArray, pd.DataFrame]:
    """The table with the sheet's annotations, and those annotations."""
    labels, how = sheet.joined(data, name, options.sample_column)
    joins = [*data.attrs.get("joined", "").splitlines(), f"{sheet.name} was joined {how}, for {listing(labels, 20)}"]
    return annotated(data, labels, "sample").assign_attrs(joined="\n".join(joins)), labels
