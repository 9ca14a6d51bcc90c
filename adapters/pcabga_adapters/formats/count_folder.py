"""A folder with a file of counts for each sample, as one table."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.notices import notice, progress
from pcabga_adapters.formats import counters, plain
from pcabga_adapters.labelled import LENGTHS, frame, labelled_table, require_size
from pcabga_adapters.layout.row_ids import repeats
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.cells import share_of_numbers
from pcabga_adapters.text.decoding import unpacked_name

# Genes come before transcripts.
_TOOLS_FILES = (
    "quant.genes.sf",
    "genes.results",
    "star_gene_counts.tsv",
    "ReadsPerGene.out.tab",
    "quant.sf",
    "abundance.tsv",
    "isoforms.results",
)
_ABOUT_THE_STUDY = re.compile(r"(?i)readme|manifest|.*sample_?(sheet|info|table|s\b)|metadata|coldata|design")
_FROM_STAR = re.compile(r"(Log\.(\w+\.)?out|SJ\.out\.tab)$")


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    files = _count_files(source.path)
    if not files:
        raise InputError(
            f"{source.path} holds no files of counts (from STAR, the GDC, RSEM, kallisto, salmon, htseq or 10x), and "
            "is not a zarr store. Pass a file."
        )
    first = _counts(files[0], options)
    if len(files) == 1 and first.sizes["sample"] > 1:
        return first
    genes, layers = first.indexes["gene"], set()
    require_size(len(genes), len(files), source.name)
    values = np.empty((len(files), len(genes)))
    lengths = np.full_like(values, np.nan) if LENGTHS in first.coords else None
    for row, path in enumerate(progress(files, "Reading")):
        table = _counts(path, options)
        if table.sizes["sample"] != 1:
            raise InputError(
                f"{path} holds several samples. A folder is read as one file for each: pass this file itself."
            )
        if len(odd := genes.symmetric_difference(table.indexes["gene"])):
            raise InputError(
                f"{path} and {files[0]} do not list the same genes ({listing(odd)}). One may be cut short, or "
                "counted against another annotation."
            )
        order = positions(genes, table.indexes["gene"])
        values[row] = table.values[order, 0]
        if lengths is not None and LENGTHS in table.coords:
            lengths[row] = table[LENGTHS].values[order, 0]
        layers.add(table.attrs.get("layer"))
    if len(layers) > 1 and layers <= set(counters.STRANDS):
        notice(f"The libraries in {source.name} differ in strand, so the unstranded counts of all were read.")
        return _read(source, replace(options, layer="unstranded"))
    if options.layer is None and layers <= set(counters.STRANDS):
        notice(f"Read the {first.attrs['layer']} counts in {source.name}, as their strands show.")
    samples = frame(_sample_names(files))
    data = labelled_table(values.T, frame(genes), samples, None if lengths is None else lengths.T, **first.attrs)
    return data.assign_coords({name: c for name, c in first.coords.variables.items() if c.dims == ("gene",)})


def _count_files(folder: Path) -> list[Path]:
    """Those of the tool that has written the most, or else any that end in a column of numbers."""
    found = sorted(path for pattern in ("*", "*/*", "*/*/*") for path in folder.glob(pattern))
    found = [path for path in found if not path.name.startswith(".") and path.is_file()]
    by_tool = [[path for path in found if unpacked_name(path).endswith(name)] for name in _TOOLS_FILES]
    if any(by_tool):
        return max(by_tool, key=len)
    texts = [path for path in found if counters.ENDING.search(unpacked_name(path))]
    beside = [path for path in texts if path.parent == folder and _holds_counts(path)]
    files = beside or [path for path in texts if path.parent.parent == folder and _holds_counts(path)]
    if skipped := [path.name for path in texts if path.parent == folder and path not in files]:
        notice(f"Skipped {listing(skipped)} in {folder.name}: not a file of counts.")
    return files


def _holds_counts(path: Path) -> bool:
    """Counts are a column of numbers beside ids, whereas a log has a number here and there."""
    if _ABOUT_THE_STUDY.match(path.name) or _FROM_STAR.search(unpacked_name(path)):
        return False
    rows = [row.cells for row in Source(path).grid.head if not row.cells[0].startswith("#")]
    rows = rows[1:] or rows
    return share_of_numbers(row[-1] for row in rows) > 0.5 and not repeats([row[0] for row in rows])


def _counts(path: Path, options: ReadOptions) -> xr.DataArray:
    source = Source(path)
    return (counters.read_counts if counters.FORMAT.recognises(source) else plain.FORMAT.read)(source, options)


def _sample_names(files: list[Path]) -> list[str]:
    """From the files' names, or else from the nearest folders that tell them apart."""
    choices = [
        list(map(counters.sample_name, files)),
        *([path.absolute().parents[up].name for path in files] for up in (0, 1)),
    ]
    return next((names for names in choices if len(set(names)) == len(names)), choices[0])


FORMAT = Format("a folder of counts", lambda source: source.path.is_dir(), _read, ["decimal", "layer"])
