"""Result cubes as flat NetCDF-4 files."""

import os
import subprocess
import sys
from pathlib import Path

import xarray as xr

from pcabga.data.errors import InputError
from pcabga.results.atomic import FileKind, replacing, uninterrupted
from pcabga.results.cube import FORMAT
from pcabga.results.migration import migrated
from pcabga.results.plain import from_plain, to_plain
from pcabga.results.seal import is_intact, seal

RESULT_FILE = FileKind("a pcabga result", (".nc",), b"\x89HDF", (b"_NCProperties", b"pcabga_format"))

_CHECKSUM = "pcabga_checksum"
_TRIAL_SECONDS, _TRIAL_BYTES_A_SECOND = 4, 5e6
_TRIAL = """
import faulthandler, sys, netCDF4
faulthandler.dump_traceback_later(float(sys.argv[2]), exit=True)
for variable in netCDF4.Dataset(sys.argv[1]).variables.values():
    variable[...], variable.ncattrs()
"""


def save(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a result as NetCDF-4, with a checksum.

    Parameters
    ----------
    result
        The result of any analysis.
    path
        The file to write. An earlier result there is replaced only once the new one is whole, and any other
        kind of file is not replaced.
    """
    if not isinstance(result, xr.Dataset) or "pcabga_format" not in result.attrs:
        raise InputError("Only a result of pcabga can be saved this way. For other data, use to_netcdf.")
    plain = to_plain(result).assign_attrs({_CHECKSUM: "the file ends with the SHA-256 of all that comes before"})
    with replacing(path, RESULT_FILE) as partial:
        try:
            with uninterrupted():
                plain.to_netcdf(partial, engine="netcdf4")
        except RuntimeError as error:  # how the NetCDF library reports a failed write
            raise OSError(f"{error}; the disk may be full") from error
        seal(partial)


def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a saved result into memory, in the present format. A damaged or changed file is refused.

    Parameters
    ----------
    path
        A file written by `pcabga.save`, or by a command's ``-o``.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    unreadable = InputError(f"{path} is damaged, or is not a NetCDF file. Pass a result written with `pcabga.save`.")
    changed = InputError(
        f"{path} is damaged, or was changed by another program: it does not match its checksum. "
        "Copy it again, or run the analysis again."
    )
    try:
        intact = is_intact(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if intact is False:
        raise changed
    if intact is None and not _survives_reading(file):
        raise unreadable
    try:
        with uninterrupted():
            stored = xr.load_dataset(file, engine="netcdf4")
    except (OSError, RuntimeError, ValueError, AttributeError) as error:
        raise unreadable from error
    _require_known_format(stored, path)
    if stored.attrs.pop(_CHECKSUM, None) and not intact:
        raise changed
    return migrated(from_plain(stored))


def _survives_reading(file: Path) -> bool:
    """Let another process read a file with no checksum first, since damage can hang or crash the NetCDF library."""
    seconds = _TRIAL_SECONDS + file.stat().st_size / _TRIAL_BYTES_A_SECOND
    trial = [sys.executable, "-P", "-c", _TRIAL, str(file.absolute()), str(seconds)]
    same_libraries = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.run(trial, capture_output=True, env=same_libraries).returncode == 0


def _require_known_format(stored: xr.Dataset, path: str | os.PathLike[str]) -> None:
    if "pcabga_format" not in stored.attrs:
        raise InputError(f"{path} is not a pcabga result. Pass a file written with `pcabga.save`.")
    if stored.attrs["pcabga_format"] > FORMAT:
        raise InputError(
            f"{path} has format {stored.attrs['pcabga_format']}, from pcabga {stored.attrs.get('pcabga_version')}. "
            f"This version reads up to format {FORMAT}: upgrade pcabga."
        )
