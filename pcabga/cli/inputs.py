"""One command's inputs: reading them with the Reading options, and keeping a record of which they were."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

import pcabga
from pcabga.cli.options import Names, annotation_names
from pcabga.cli.reading import Reading
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import as_measurement, sample_annotations
from pcabga_adapters.formats.cls import is_cls
from pcabga_adapters.labelled import annotated
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.sheets import read_samples
from pcabga_adapters.text.source import read_text

_GROUP_TITLES = ("group", "groups", "class", "label", "condition")


class Inputs:
    def __init__(self, reading: Reading | None = None) -> None:
        self._reading = reading or Reading()
        self.paths: list[Path] = []

    def input(self, path: Path) -> Path:
        """Record a file as an input. Every file that a command reads passes through here first."""
        if path not in self.paths:
            self.paths.append(path)
        return path

    def data(
        self, path: Path, groups: str | Sequence[str] | None = None, *, is_test: bool = False
    ) -> tuple[xr.DataArray, Names | None]:
        """A table with its annotations, and the name of the one that holds its groups, or of those to cross."""
        reading = self._reading
        data = pcabga.read(self.input(path), **reading.keywords)
        for sheet in reading.samples or []:
            if not is_test:
                data = annotated(data, self._annotations(sheet, data, path), "sample")
            elif sheet.suffix == ".xlsx" or not is_cls(sheet, read_text(sheet)):
                with suppress(InputError):  # a sheet of the training samples need not list any test sample
                    data = annotated(data, self._annotations(sheet, data, path), "sample")
        names = []
        for name in annotation_names(groups, data):
            if name not in sample_annotations(data) and (Path(name).suffix or Path(name).exists()):
                labels = self._annotations(Path(name), data, path)
                data, name = annotated(data, labels, "sample"), _group_column(labels, name)
            if name in names:
                raise InputError(
                    f"--groups gives {name!r} twice. Groups are crossed by annotations of different names."
                )
            names.append(name)
        if reading.pseudobulk:
            data = pcabga.pseudobulk(data, [name.strip() for name in reading.pseudobulk.split(",")])
        return data, names[0] if len(names) == 1 else names or None

    def labelled(self, path: Path, groups: str | Sequence[str]) -> tuple[xr.DataArray, Names]:
        data, names = self.data(path, groups)
        if names is None:
            raise InputError("--groups is empty. Give it the name of an annotation, or a file of labels.")
        return data, names

    def test(self, path: Path | None, groups: Sequence[str] | None) -> dict[str, Any]:
        """The keyword arguments that hand an analysis its test data."""
        data, names = (None, groups or None) if path is None else self.data(path, groups, is_test=True)
        return {"test": data, "test_groups": names}

    def _annotations(self, sheet: Path, data: xr.DataArray, path: Path) -> pd.DataFrame:
        return read_samples(self.input(sheet), data, ReadOptions(**self._reading.keywords), path.name)


def _group_column(labels: pd.DataFrame, source: str) -> str:
    """The only column; or the one titled as groups; or the only one whose values could be groups."""
    titles = list(labels.columns)
    named = titles if len(titles) == 1 else [title for title in titles if title.lower() in _GROUP_TITLES]
    named = named or [
        title
        for title in titles
        if 1 < labels[title].nunique() < labels[title].count() and as_measurement(labels[title]) is None
    ]
    if len(named) != 1:
        raise InputError(
            f"{source} has the columns {listing(titles, 20)}, and it is not clear which holds the groups. "
            f"Pass --samples {source} --groups NAME."
        )
    return f"sample_{named[0]}" if named[0] in ("gene", "sample", "replicate") else named[0]
