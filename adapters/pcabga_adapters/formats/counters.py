"""What read counters write for a sample: STAR, the GDC, RSEM, kallisto, salmon and htseq."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from pcabga.data.notices import notice
from pcabga_adapters.formats.cls import is_cls
from pcabga_adapters.labelled import LENGTHS, counted_off, frame, is_summary, labelled_table
from pcabga_adapters.layout.titles import could_head_ids
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import is_missing, looks_numeric, titled
from pcabga_adapters.text.decoding import unpacked_name
from pcabga_adapters.text.grid import Row

STRANDS = ("unstranded", "forward", "reverse")
ENDING = re.compile(
    r"(?i)[._-]?(ReadsPerGene\.out\.tab|(rna_seq\.)?(augmented_)?star_gene_counts\.tsv|(genes|isoforms)\.results"
    r"|abundance\.tsv|quant(\.genes)?\.sf|((htseq|(feature)?counts?|quant)[._-]?)*\.(txt|tsv|csv|tab|out|sf|htseq|counts?))$"
)

_EFFECTIVE_LENGTHS = ("effective_length", "eff_length")
_LEAST_SHARE_OF_A_STRAND = 0.8


@dataclass(frozen=True)
class _Tool:
    ids: str
    layers: Mapping[str, str]  # our name for each column of values, and its title; counts come first
    notes: Sequence[str] = ()
    of_transcripts: bool = False


_TOOLS = (
    _Tool(
        "gene_id",
        dict(zip(STRANDS, ("unstranded", "stranded_first", "stranded_second"), strict=True))
        | {"tpm": "tpm_unstranded", "fpkm": "fpkm_unstranded"},
        ["gene_name", "gene_type"],
    ),
    _Tool("transcript_id", {"counts": "expected_count", "tpm": "TPM", "fpkm": "FPKM"}, ["gene_id"], True),
    _Tool("gene_id", {"counts": "expected_count", "tpm": "TPM", "fpkm": "FPKM"}),
    _Tool("target_id", {"counts": "est_counts", "tpm": "tpm"}, ["length"], True),
    _Tool("Name", {"counts": "NumReads", "tpm": "TPM"}, ["Length"], True),
)


def sample_name(path: Path) -> str:
    """salmon and kallisto give every sample's file the same name, and name the folder after the sample."""
    return ENDING.sub("", unpacked_name(path)) or path.absolute().parent.name


def _tool(titles: list[str]) -> _Tool | None:
    wanted = ({tool.ids, next(iter(tool.layers.values()))} for tool in _TOOLS)
    return next((tool for tool, own in zip(_TOOLS, wanted, strict=True) if len(_columns(titles, own)) == 2), None)


def _columns(titles: list[str], wanted: Iterable[str]) -> dict[str, int]:
    """Return the place of each wanted title that is there, in any case and with any spaces."""
    spelt = [re.sub(r"[ _.]", "", title).lower() for title in titles]
    return {title: spelt.index(key) for title in wanted if (key := title.replace("_", "").lower()) in spelt}


def _first_row(source: Source) -> Row:
    """Return the first row that is no title or comment."""
    head = source.grid.head
    return next((row for row in head if row.cells[0][:1] != "#" and row.cells[1:]), head[0])


def _lacks_header(source: Source) -> bool:
    """STAR and htseq write none. One count for each gene is known for theirs, and so are their rows of totals."""
    first = (row := _first_row(source)).cells
    is_count = [looks_numeric(cell) for cell in first[1:-1]] + [looks_numeric(first[-1]) or is_missing(first[-1])]
    if len(first) < 2 or not is_count[-1] or source.header.row.start > row.start or could_head_ids(first[0]):
        return False
    is_narrow = sum(is_count) == 1 and len(first) <= 3
    return is_narrow or first[0] == "N_unmapped" or b"\n__no_feature" in source.grid.text


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    data = read_counts(source, options)
    if data.attrs.get("layer") in STRANDS and options.layer is None:
        notice(f"Read the {data.attrs['layer']} counts of {source.name}, as its strands show.")
    return data


def read_counts(source: Source, options: ReadOptions) -> xr.DataArray:
    titles, first = source.header.titles, _first_row(source)
    start, of_transcripts = first.start, False
    if tool := _tool(titles):
        at = _columns(titles, [tool.ids, *tool.layers.values(), *tool.notes, *_EFFECTIVE_LENGTHS])
        layers = {at[title]: layer for layer, title in tool.layers.items() if title in at}
        if options.layer is None and "counts" in tool.layers:
            layers |= {at[title]: LENGTHS for title in _EFFECTIVE_LENGTHS if title in at}
        notes = {at[title]: title for title in tool.notes if title in at}
        layout, start = Layout(len(titles), at[tool.ids], layers, notes), source.header.row.end
        of_transcripts = tool.of_transcripts and not source.ends_in("genes.sf")
    elif first.cells[0] == "N_unmapped" and len(first.cells) == 1 + len(STRANDS):
        layout = Layout(len(first.cells), 0, dict(enumerate(STRANDS, start=1)))
    else:
        return _read_htseq(source, options)
    values, genes, _ = read_body(source.grid, start, layout, options.decimal or ".")
    offered = list(layout.measured.values())
    layer = options.chosen_layer(offered, source.name)
    if options.layer is None and offered[: len(STRANDS)] == list(STRANDS):
        layer = _strand(*np.nansum(values[~is_summary(genes.index), 1:3], axis=0))
    attrs = {"layer": layer, "values": "abundance" if layer in ("tpm", "fpkm") else "counts"}
    attrs |= {"features": "transcripts"} if of_transcripts else {}
    lengths = values[:, [offered.index(LENGTHS)]] if LENGTHS in offered else None
    return labelled_table(values[:, [offered.index(layer)]], genes, frame([sample_name(source.path)]), lengths, **attrs)


def _strand(forward: float, reverse: float) -> str:
    """An unstranded library has about half of its reads on each."""
    if max(forward, reverse) <= _LEAST_SHARE_OF_A_STRAND * (forward + reverse):
        return "unstranded"
    return "forward" if forward > reverse else "reverse"


def _read_htseq(source: Source, options: ReadOptions) -> xr.DataArray:
    """Ids, any further attributes such as the gene's name, and then a column for each file of reads."""
    options.chosen_layer(["counts"], source.name)
    first = _first_row(source)
    width = len(first.cells)
    n_texts = 1 + max(i for i, cell in enumerate(first.cells) if not i or (not cell.isdigit() and i < width - 1))
    names = [sample_name(source.path)] if width - n_texts == 1 else counted_off(width - n_texts)
    if len(names) > 1:
        notice(f"{source.name} does not name its {len(names)} samples, so they are numbered from 1 in its order.")
    layout = Layout(width, 0, dict(enumerate(names, start=n_texts)), titled(["", "gene_name"], range(1, n_texts)))
    values, genes, _ = read_body(source.grid, first.start, layout, options.decimal)
    return labelled_table(values, genes, frame(names))


def _recognises(source: Source) -> bool:
    return _tool(source.header.titles) is not None or (_lacks_header(source) and not is_cls(source))


FORMAT = Format("a read counter's file", _recognises, _read, ["decimal", "layer"])
