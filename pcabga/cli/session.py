"""One command's outputs: checked before any work is done, and delivered with a record of the inputs."""

import hashlib
import json
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import typer
import xarray as xr

from pcabga.cli.flags import as_flags
from pcabga.cli.inputs import Inputs
from pcabga.cli.options import Output
from pcabga.cli.reading import Reading
from pcabga.data.errors import InputError
from pcabga.present.kinds import summary_of
from pcabga.present.record import as_json
from pcabga.present.report import REPORT_FILE
from pcabga.results.atomic import check_writable
from pcabga.results.seal import sha256_of
from pcabga.results.storage import RESULT_FILE, save


class Session(Inputs):
    def __init__(self, output: Output, reading: Reading | None = None, new_samples: Path | None = None) -> None:
        """With ``new_samples``, an output whose name ends in .h5ad is a copy of that file, with the calls."""
        super().__init__(reading)
        self._output = output
        self._targets = [check_writable(path) for path in (output.output, output.report) if path is not None]
        if len(set(self._targets)) < len(self._targets):
            raise InputError("-o and --report name the same file. Give each its own.")
        self._writers: list[Callable[[xr.Dataset], None]] = []
        if new_samples and output.output and output.output.suffix.lower() == ".h5ad":
            from pcabga_adapters.tl.calls import check_copy, write_calls

            check_copy(new_samples, output.output)
            self._writers.append(partial(write_calls, source=new_samples, target=output.output))
        elif output.output:
            check_writable(output.output, RESULT_FILE)
            self._writers.append(partial(save, path=output.output))
        if output.report:
            check_writable(output.report, REPORT_FILE)
            self._writers.append(partial(write_report, path=output.report))

    def input(self, path: Path) -> Path:
        """No output may replace an input."""
        source = path.expanduser()
        if source.exists() and any(target.exists() and target.samefile(source) for target in self._targets):
            raise InputError(f"The output would overwrite the input {path}. Choose another name for it.")
        return super().input(path)

    def deliver(self, result: xr.Dataset) -> None:
        output = self._output
        if self._targets or output.json:
            result.attrs["inputs"] = json.dumps(
                [{"name": path.name, "sha256": _sha256(path.expanduser())} for path in self.paths]
            )
            result.attrs["command_line"] = _command_line([*self.paths, *filter(None, [output.output, output.report])])
        for write in self._writers:
            write(result)
        typer.echo(as_json(result, as_flags) if output.json else summary_of(result).as_text(as_flags, full=output.full))


def _command_line(files: Sequence[Path]) -> str:
    """Give files by their names alone: a report is sent to others, and a path can name a user or a patient."""

    def without_folder(word: str) -> str:
        flag, sign, value = word.partition("=") if word.startswith("--") else ("", "", word)
        return flag + sign + (Path(value).name if Path(value) in files else value)

    # A file's name need not be UTF-8, which NetCDF demands.
    return shlex.join(["pcabga", *map(without_folder, sys.argv[1:])]).encode(errors="replace").decode()


def write_report(result: xr.Dataset, path: Path) -> None:
    from pcabga.present.report.page import write_page

    write_page(result, path, as_flags)


def _sha256(path: Path) -> str:
    """Of a folder, the hash of its files' names and hashes."""
    if not path.is_dir():
        return sha256_of(path)
    files = sorted(file for file in path.rglob("*") if file.is_file())
    listed = "".join(f"{sha256_of(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
    return hashlib.sha256(listed.encode()).hexdigest()
