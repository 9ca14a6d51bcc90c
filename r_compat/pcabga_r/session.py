"""Starting R, or saying exactly what is missing; and passing plain data to it and back."""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from pcabga.data.errors import InputError

_CONDA = "micromamba create -n pcabga -c conda-forge python=3.14 r-ade4 rpy2"
_WITH_CONDA = f"install pcabga in an environment made with: {_CONDA}"
_OLDEST_R = (4, 5)  # rpy2 installs against an older one, and then fails on import


class RSetupError(InputError):
    """R, ade4 or rpy2 is missing or mismatched. The message gives the command that fixes it."""


@cache
def ade4_functions() -> Any:
    """The R environment that holds the functions of this package's R files."""
    r_version = _find_r()
    if tuple(map(int, r_version.split("."))) < _OLDEST_R:
        raise RSetupError(f"This needs R 4.5 or later, and found R {r_version}. Upgrade R, or {_WITH_CONDA}")
    pip = f"{sys.executable} -m pip install"
    try:
        rpy2_version = metadata.version("rpy2")
    except metadata.PackageNotFoundError:
        raise RSetupError(f"This needs rpy2, to talk to R. Install it with: {pip} rpy2") from None
    library_path = os.environ.get("LD_LIBRARY_PATH")
    try:
        from rpy2 import robjects
    except Exception as error:  # a mismatch surfaces as ImportError, OSError or one of cffi's own errors
        raise RSetupError(
            f"rpy2 {rpy2_version} does not work with R {r_version} ({str(error).strip()}). Build it again with: "
            f"{pip} --force-reinstall --no-cache-dir rpy2 (or {_WITH_CONDA})"
        ) from None
    finally:
        # rpy2 puts R's libraries first, and a Python started later, such as a Dask worker, would load those.
        os.environ.pop("LD_LIBRARY_PATH", None)
        os.environ.update({"LD_LIBRARY_PATH": library_path} if library_path else {})
    if not robjects.r["requireNamespace"]("ade4", quietly=True)[0]:
        raise RSetupError(
            "R has no ade4. Install it with: Rscript -e 'install.packages(\"ade4\")' "
            "(on Debian: sudo apt-get install r-cran-ade4; with conda: micromamba install -c conda-forge r-ade4)"
        )
    functions = robjects.r["new.env"](parent=robjects.baseenv)
    for script in files("pcabga_r").iterdir():
        if script.name.endswith(".R"):
            robjects.r["sys.source"](str(script), envir=functions)
    return functions


def _find_r() -> str:
    """R's version. An R that stands beside this Python, as in a conda environment, goes before the system's."""
    places = [Path(os.environ["R_HOME"]) / "bin"] if "R_HOME" in os.environ else [Path(sys.executable).parent, None]
    program = next(filter(None, (shutil.which("Rscript", path=place) for place in places)), None)
    try:
        question = 'cat(R.home(), as.character(getRversion()), sep = "\\n")'
        answer = subprocess.run(
            [program or "", "--vanilla", "-e", question], capture_output=True, text=True, check=True
        )
    except OSError, subprocess.CalledProcessError:
        raise RSetupError(f"This needs R, which was not found. Install R 4.5 or later, or {_WITH_CONDA}") from None
    home, version = answer.stdout.splitlines()[-2:]
    os.environ.setdefault("R_HOME", home)  # where rpy2 looks first
    return version


def to_r(value: Any) -> Any:
    from rpy2 import rinterface, robjects

    if value is None:
        return robjects.NULL
    if isinstance(value, dict):
        return robjects.ListVector({name: to_r(part) for name, part in value.items()})
    array = np.asarray(value)
    if array.dtype.kind in "OUT":
        return robjects.StrVector([str(text) for text in array.ravel()])
    if array.dtype.kind == "b":
        return robjects.BoolVector(array.ravel().tolist())
    numbers = rinterface.FloatSexpVector.from_memoryview(array.astype(np.float64).ravel(order="F").data)
    return robjects.r["matrix"](numbers, nrow=len(array)) if array.ndim == 2 else numbers


def call(name: str, *arguments: Any) -> Any:
    """Call one of our R functions, whatever conversion rules the user's own code has switched on."""
    function = ade4_functions()[name]
    from rpy2 import robjects
    from rpy2.rinterface_lib.embedded import RRuntimeError

    try:
        with robjects.default_converter.context():
            return function(*(to_r(argument) for argument in arguments))
    except RRuntimeError as error:
        raise InputError(f"ade4 could not analyse this table: {str(error).strip()}") from None


def matrices_of(r_list: Any) -> dict[str, Any]:
    return {
        name: np.array(part.memoryview()).reshape(tuple(part.dim), order="F")
        for name, part in zip(r_list.names, r_list, strict=True)
    }
