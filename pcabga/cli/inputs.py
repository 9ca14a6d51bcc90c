"""One command's inputs: reading them with the Reading options, and keeping a record of which they were."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pcabga.analyses.pseudobulk import pseudobulk
from pcabga.cli.options import Names, annotation_names
from pcabga.cli.reading import Reading
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import as_measurement, sample_annotations, title_among
from pcabga.data.notices import keeps_notices
from pcabga_adapters.formats.gene_sets import read_chip
from pcabga_adapters.reading import read_table, with_sheet
from pcabga_adapters.sheets.key import ListsNoSample
from pcabga_adapters.sheets.sheet import Sheet

_FILE_NAME = re.compile(r"(?i)\.(cls|csv|tsv|txt|xlsx?|rds|rda|rdata|gz)$")
_GROUP_TITLES = ("group", "groups", "class", "label", "condition")


class Inputs:
    def __init__(self, reading: Reading | None = None) -> None:
        self._reading = reading or Reading()
        self.paths: list[Path] = []
        self.genes: Collection[str] = ()  # of a model or an earlier table, which show which way a later one runs

    def input(self, path: Path) -> Path:
        """Record a file as an input. Every file that a command reads passes through here first."""
        if path not in self.paths:
            self.paths.append(path)
        return path

    def data(
        self, path: Path, groups: str | Sequence[str] | None = None, *, is_test: bool = False
    ) -> tuple[xr.DataArray, Names | None]:
        """A table with its annotations, and the name of the one that holds its groups, or of those to cross."""
        words = [groups] if isinstance(groups, str) else list(groups or [])
        data, label_files = self._annotated(path, words, is_test)
        self.genes = data.indexes["gene"]
        names = []
        for word in annotation_names(words, data):
            if word in label_files:
                name = _group_column(label_files[word], word)
            elif not (name := title_among(word, sample_annotations(data)) or "") and _FILE_NAME.search(word):
                raise InputError(f"Cannot read {word}: there is no such file. Check the path.")
            if (name or word) in names:
                raise InputError(f"--groups gives {name or word!r} twice. Cross annotations of different names.")
            names.append(name or word)
        if self._reading.pseudobulk:
            data = pseudobulk(data, annotation_names(self._reading.pseudobulk, data))
        return data, names[0] if len(names) == 1 else names or None

    def _annotated(self, path: Path, groups: list[str], is_test: bool) -> tuple[xr.DataArray, dict[str, pd.DataFrame]]:
        """The table with every sheet joined, and the columns of those sheets that were given as groups."""
        self.input(path)
        words = [part.strip() for word in groups for part in ([word] if _is_file(word) else word.split(","))]
        names = [word for word in words if not _is_file(word)]
        options = replace(self._reading.options, groups=names, known_genes=self.genes)
        sheets = [Sheet.read(self.input(sheet), options) for sheet in self._reading.samples or []]
        sheets = [sheet for sheet in sheets if not is_test or sheet.by_position is None]
        label_files = {word: Sheet.read(self.input(Path(word)), options) for word in words if _is_file(word)}
        chip = {probe: gene for file in self._reading.chip or [] for probe, gene in read_chip(self.input(file)).items()}
        labels = {}

        @keeps_notices
        def read() -> xr.DataArray:
            data = read_table(path, [*sheets, *label_files.values()], options, chip or None)
            for sheet in sheets:
                # A sheet of the training samples need not list any test sample.
                with suppress(*[ListsNoSample] * is_test):
                    data, _ = with_sheet(data, sheet, path.name, options)
            for word, sheet in label_files.items():
                data, labels[word] = with_sheet(data, sheet, path.name, options)
            return data

        return read(), labels

    def tables(
        self,
        paths: Sequence[Path],
        groups: Sequence[str] | None,
        names: Sequence[str] | None = None,
        *,
        is_test: bool = False,
    ) -> tuple[dict[str, xr.DataArray], Names | None]:
        """Several tables by name: their files' own or else, in order, the ``names`` of a model's."""
        own = [path.name.partition(".")[0] for path in paths]
        if len(set(own)) < len(own):  # as in study.mrna.csv and study.mirna.csv, or in one folder each
            own = (
                [path.name for path in paths]
                if len({path.name for path in paths}) == len(paths)
                else list(map(str, paths))
            )
        if names is not None and not set(own) <= set(names):
            if len(paths) != len(names):
                raise InputError(
                    f"The model has the tables {listing(names)}. Give a file for each in that order, or name the files "
                    "after them."
                )
            own = list(names)
        tables, found = {}, None
        for name, path in zip(own, paths, strict=True):
            self.genes = ()
            tables[name], found = self.data(path, groups, is_test=is_test)
        return tables, found

    def labelled(self, path: Path, groups: str | Sequence[str]) -> tuple[xr.DataArray, Names]:
        data, names = self.data(path, groups)
        if names is None:
            raise InputError("--groups is empty. Give it the name of an annotation, or a file of labels.")
        return data, names

    def test(self, path: Path | None, groups: Sequence[str] | None) -> dict[str, Any]:
        """The keyword arguments that hand an analysis its test data."""
        data, names = (None, groups or None) if path is None else self.data(path, groups, is_test=True)
        return {"test": data, "test_groups": names}


def _is_file(word: str) -> bool:
    return Path(word).expanduser().is_file()


def _group_column(labels: pd.DataFrame, source: str) -> str:
    """The only column; or the one titled as groups; or the only one whose values could be groups."""
    titles = list(labels.columns)
    named = titles if len(titles) == 1 else [title for title in titles if title.lower() in _GROUP_TITLES]
    named = named or [
        title
        for title in titles
        if 1 < labels[title].nunique() < labels[title].count() and as_measurement(labels[title]) is None
    ]
    if not titles:
        raise InputError(f"{source} lists the samples, but has no other column. Add one with their groups.")
    if len(named) != 1:
        raise InputError(
            f"{source} has the columns {listing(titles, 20)}, and it is not clear which holds the groups. "
            f"Pass --samples {source} --groups NAME."
        )
    return f"sample_{named[0]}" if named[0] in ("gene", "sample", "replicate") else named[0]
