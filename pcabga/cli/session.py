"""One command's files: reading its inputs, recording them, and delivering its result."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import typer
import xarray as xr

import pcabga
from pcabga.cli.options import Output, Reading
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import as_measurement, sample_annotations
from pcabga.present import summarise
from pcabga.present.tables import as_json
from pcabga.results.atomic import check_writable
from pcabga_adapters.formats.cls import is_cls
from pcabga_adapters.labelled import annotated
from pcabga_adapters.options import ReadOptions
from pcabga_adapters.sheets import read_samples
from pcabga_adapters.text.source import read_text

_GROUP_TITLES = ("group", "groups", "class", "label", "condition")


class Session:
    def __init__(self, output: Output, reading: Reading | None = None) -> None:
        self._output, self._reading = output, reading or Reading()
        self._targets = [check_writable(path) for path in (output.output, output.report) if path is not None]
        if len(set(self._targets)) < len(self._targets):
            raise InputError("-o and --report name the same file. Give each its own.")
        self._inputs: list[Path] = []

    def input(self, path: Path) -> Path:
        """Record a file as an input, which no output may then replace."""
        source = path.expanduser().resolve()
        for target in self._targets:
            in_input_folder = source in target.parents and target.suffix not in (".nc", ".html")
            if source.exists() and target.exists() and (in_input_folder or target.samefile(source)):
                raise InputError(f"The output would overwrite the input {path}. Choose another name for it.")
        if path not in self._inputs:
            self._inputs.append(path)
        return path

    def data(self, path: Path, groups: str | None = None, *, is_test: bool = False) -> tuple[xr.DataArray, str | None]:
        """A table with its annotations, and the name of the one that holds its groups."""
        reading = self._reading
        data = pcabga.read(self.input(path), **reading.keywords)
        for sheet in reading.samples or []:
            if not is_test:
                data = annotated(data, self._annotations(sheet, data, path), "sample")
            elif sheet.suffix == ".xlsx" or not is_cls(sheet, read_text(sheet)):
                with suppress(InputError):  # a sheet of the training samples need not list any test sample
                    data = annotated(data, self._annotations(sheet, data, path), "sample")
        if (
            groups is not None
            and groups not in sample_annotations(data)
            and (Path(groups).suffix or Path(groups).exists())
        ):
            labels = self._annotations(Path(groups), data, path)
            data, groups = annotated(data, labels, "sample"), _group_column(labels, groups)
        if reading.pseudobulk:
            data = pcabga.pseudobulk(data, [name.strip() for name in reading.pseudobulk.split(",")])
        return data, groups

    def labelled(self, path: Path, groups: str) -> tuple[xr.DataArray, str]:
        data, name = self.data(path, groups)
        return data, name or groups

    def test(self, path: Path | None, groups: str | None) -> dict[str, Any]:
        """The keyword arguments that hand an analysis its test data."""
        data, name = (None, groups) if path is None else self.data(path, groups, is_test=True)
        return {"test": data, "test_groups": name}

    def _annotations(self, sheet: Path, data: xr.DataArray, path: Path) -> pd.DataFrame:
        return read_samples(self.input(sheet), data, ReadOptions(**self._reading.keywords), path.name)

    def deliver(self, result: xr.Dataset) -> None:
        output = self._output
        if self._targets or output.json:
            result.attrs["inputs"] = json.dumps(
                [{"name": path.name, "sha256": _sha256(path.expanduser())} for path in self._inputs]
            )
        if output.output is not None:
            pcabga.save(result, output.output)
        if output.report is not None:
            pcabga.write_report(result, output.report)
        typer.echo(as_json(result) if output.json else summarise(result))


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


def _sha256(path: Path) -> str:
    """Of a folder, the hash of its files' names and hashes."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return hashlib.sha256(
            "".join(f"{_sha256(f)}  {f.relative_to(path).as_posix()}\n" for f in files).encode()
        ).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
