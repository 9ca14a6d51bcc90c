"""Results in plain words, from the cube alone: shared by the command line and the report."""

import xarray as xr

from pcabga.data.errors import InputError
from pcabga.present.checks import golub_summary, validation_summary
from pcabga.present.components import interpretation_summary, noise_summary, subsets_summary
from pcabga.present.groups import ordination_summary, permutation_summary, prediction_summary, run_summary
from pcabga.present.parts import Summary
from pcabga.present.sweep import sweep_summary

_BY_COMMAND = {
    "run": run_summary,
    "permutation test": permutation_summary,
    "predict": prediction_summary,
    "ordinate": ordination_summary,
    "sweep": sweep_summary,
    "golub": golub_summary,
    "interpret": interpretation_summary,
    "stability noise": noise_summary,
    "stability subsets": subsets_summary,
    "validate": validation_summary,
}


def summary_of(result: xr.Dataset) -> Summary:
    command = result.attrs.get("command")
    if command not in _BY_COMMAND:
        raise InputError(
            f"There is no summary for a result of {command!r}. Pass the result of an analysis, such as bga."
        )
    return _BY_COMMAND[command](result)


def summarise(result: xr.Dataset) -> str:
    """A result in plain words, as the command line prints it."""
    return summary_of(result).as_text()
