"""Protein tables from mass spectrometry: MaxQuant's proteinGroups, and the reports of Spectronaut and FragPipe."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from pcabga.data.errors import counted
from pcabga.data.notices import notice
from pcabga_adapters.labelled import frame, labelled_table
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.source import Format, Source
from pcabga_adapters.text.body import Layout, read_body
from pcabga_adapters.text.cells import titled

# Titles are matched with any character for a space, since R may have put points there.
_IDS = re.compile(r"(?i)(majority.)?protein.ids|pg.protein(groups|accessions)|protein.id")
_NOTES = re.compile(
    r"(?i)(protein|gene).names|protein|gene|description|pg.(genes|proteinnames|proteindescriptions)|only.identified.by.site"
)
_MARKS = re.compile(r"(?i)reverse|decoy|(potential.)?contaminant")
_MARKED_ID = re.compile(r"REV__|CON__|rev_|contam_")
_LABELLED = re.compile(r"[LMH][ .]")
# In order of preference. The group is the sample's name.
_MEASURES = {
    "lfq": re.compile(r"(?i)lfq.intensity.(.+)|(.+).maxlfq.intensity"),
    "reporter": re.compile(r"(?i)reporter.intensity.corrected.(\d+.*)"),
    "uncorrected": re.compile(r"(?i)reporter.intensity.(\d+.*)"),
    "intensity": re.compile(r"(?i)intensity.(.+)|(.+)(?<!maxlfq)(?<!total)(?<!unique)[ .]intensity"),
    "quantity": re.compile(r"(?i)(?:\[\d+\] |x\.\d+\.\.)?(.+)\.pg\.quantity"),
    "ibaq": re.compile(r"(?i)ibaq.(?!peptides)(.+)"),
}


def _measures(titles: list[str]) -> dict[str, dict[int, str]]:
    """For each measure that the table has, its columns and their samples."""
    found = {}
    for measure, pattern in _MEASURES.items():
        samples = {
            i: match[match.lastindex or 0] for i, title in enumerate(titles) if (match := pattern.fullmatch(title))
        }
        # With several experiments, the columns that have only a channel's number are sums over them.
        by_experiment = {i: sample for i, sample in samples.items() if not sample.isdigit()}
        if measure not in ("reporter", "uncorrected"):
            # In SILAC, so are those with only a label, and those with only an experiment are sums over its labels.
            has_labels = {"L", "H"} <= set(samples.values())
            by_experiment = {i: sample for i, sample in samples.items() if has_labels and _LABELLED.match(sample)}
        if samples:
            found[measure] = by_experiment or samples
    return found


def _recognises(source: Source) -> bool:
    return any(map(_IDS.fullmatch, source.header.titles)) and bool(_measures(source.header.titles))


def _read(source: Source, options: ReadOptions) -> xr.DataArray:
    titles = source.header.titles
    measures = _measures(titles)
    layer = options.chosen_layer(list(measures), source.name)
    ids = next(i for i, title in enumerate(titles) if _IDS.fullmatch(title))
    notes = titled(titles, (i for i, title in enumerate(titles) if _NOTES.fullmatch(title) or _MARKS.fullmatch(title)))
    layout = Layout(len(titles), ids, measures[layer], notes, max(measures[layer]) + 1)
    values, proteins, _ = read_body(source.grid, source.header.row.end, layout, options.decimal)
    if not source.grid.text.endswith(b"\n"):  # the only trace of a cut within the last cell of a row
        notice(f"{source.name} may be cut short: its last line has no end. Compare it with the original.")
    data = quantified(source.name, values, proteins, frame(list(measures[layer].values())))
    return data.assign_attrs(layer=layer, values="intensity", id_column=titles[ids])


def quantified(name: str, values: NDArray[Any], proteins: pd.DataFrame, samples: pd.DataFrame) -> xr.DataArray:
    """Without decoys and contaminants. A zero stands for a protein that was not measured."""
    marks = [title for title in proteins if _MARKS.fullmatch(str(title))]
    marked = (proteins[marks] == "+").to_numpy().any(axis=1) | proteins.index.str.match(_MARKED_ID.pattern)
    if "Protein" in proteins:  # FragPipe marks the database's entry, and not the id
        marked |= proteins["Protein"].astype(str).str.match(_MARKED_ID.pattern).to_numpy(dtype=bool)
    if marked.any():
        notice(f"Left out {counted(int(marked.sum()), 'protein')} of {name}: decoys and contaminants.")
    return labelled_table(
        np.where(values == 0, np.nan, values)[~marked], proteins[~marked].drop(columns=marks), samples
    )


FORMAT = Format("a table of protein groups", _recognises, _read, ["decimal", "layer"])
