"""The kinds of result. Each is a module here, with a ``summary`` and its ``warnings``, and a line in the table."""

from collections import defaultdict
from importlib import import_module
from typing import Any, Protocol, cast

import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.notices import logger, notice
from pcabga.present.parts import Summary
from pcabga.present.preparation import adjustments
from pcabga.results.embedded import as_result
from pcabga.results.nested import table_results

_MODULE_BY_COMMAND = {
    "run": "model",
    "predict": "prediction",
    "permutation test": "permutation_test",
    "regress": "outcome",
    "survival": "outcome",
    "tables": "tables",
    "markers": "markers",
    "response": "response",
    "composition": "composition",
    "sweep": "sweep",
    "ordinate": "ordination",
    "partition": "partition",
    "coinertia": "coinertia",
    "overview": "overview",
    "interpret": "interpretation",
    "stability noise": "noise",
    "stability subsets": "subsets",
    "compare": "comparison",
    "golub": "golub",
    "validate": "validation",
}

warnings_logger = logger.getChild("warnings")


class Kind(Protocol):
    def summary(self, result: xr.Dataset) -> Summary: ...

    def warnings(self, result: xr.Dataset) -> list[str]:
        """What could mislead a user who reads no summary. Every analysis runs this, so it must be quick."""


def _kind_of(result: xr.Dataset) -> Kind:
    command = result.attrs.get("command")
    if command not in _MODULE_BY_COMMAND:
        raise InputError(
            "This Dataset is not a result of pcabga. Pass the result of an analysis, such as `pcabga.bga`."
        )
    return cast(Kind, import_module(f"{__name__}.{_MODULE_BY_COMMAND[command]}"))


def summary_of(result: xr.Dataset) -> Summary:
    """The kind's summary, with any of its warnings that the findings do not yet give."""
    kind = _kind_of(result)
    summary = kind.summary(result).qualified([*kind.warnings(result), *adjustments(result)])
    return summary.qualified(_warnings_of_tables(result, " ".join(summary.findings)))


def _warnings_of_tables(result: xr.Dataset, said: str) -> list[str]:
    """The short text leaves out each table's own summary, and must not lose what that warns of."""
    tables = defaultdict(list)
    for name, own in table_results(result).items():
        for text in _kind_of(own).warnings(own):
            tables[text].append(name)
    return [f"In {listing(names)}: {text}" for text, names in tables.items() if text not in said]


def with_warnings(result: xr.Dataset) -> xr.Dataset:
    """The result, once what its summary would warn of has been given as notices. An analysis ends with this."""
    for text in _kind_of(result).warnings(result):
        notice(text, aloud=False)
        warnings_logger.warning(text)
    return result


def summarise(result: Any, key: str | None = None, *, full: bool = True) -> str:
    """A result in plain words.

    Parameters
    ----------
    result
        The result of any analysis, or an AnnData after a function of ``tl``.
    key
        For an AnnData that holds several results: the key of one in ``uns``.
    full
        False gives only the findings and the leading genes, as the command line prints them without ``--full``.
    """
    return summary_of(as_result(result, key=key)).as_text(full=full)
