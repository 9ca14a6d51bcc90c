"""A result as JSON."""

import json
import re
from typing import Any

import numpy as np
import xarray as xr

from pcabga.present.kinds import summary_of
from pcabga.present.parts import Spelling
from pcabga.results.cube import parameters_of

_LONG_DIMENSION = re.compile(r"(?!test_sample).*(gene|sample)|permutation|other_pc|gene_set|branch")


def as_json(result: xr.Dataset, spell: Spelling) -> str:
    """The findings, and every variable that is not as long as the genes or the training samples."""
    short = {
        str(name): _nested(values)
        for name, values in result.data_vars.items()
        if not any(_LONG_DIMENSION.fullmatch(str(dim)) for dim in values.dims)
    }
    record = {
        "command": result.attrs["command"],
        "findings": [spell(finding) for finding in summary_of(result).findings],
        "notices": spell(result.attrs.get("notices", "")).splitlines(),
        "parameters": parameters_of(result),
        "inputs": json.loads(result.attrs["inputs"]),
    }
    return json.dumps(record | short, indent=2, allow_nan=False)


def _nested(values: xr.DataArray) -> Any:
    labels = [[str(label) for label in values[dim].values] for dim in values.dims]

    def level(cells: Any, depth: int) -> Any:
        if depth < len(labels):
            return {label: level(cell, depth + 1) for label, cell in zip(labels[depth], cells, strict=True)}
        return None if isinstance(cells, float) and not np.isfinite(cells) else cells

    return level(values.values.tolist(), 0)
