"""Data as the page holds it: rounded and compressed, so that every gene fits in a file that can be mailed."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_LARGEST_EXPONENT = 308


def packed(data: object) -> str:
    """Return JSON as base64 of gzip, in which no text of a user can be taken for markup."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=2, mtime=0)).decode()


def numbers(values: ArrayLike, digits: int = 4, rounding: np.ufunc = np.rint) -> list[Any]:
    """Round to significant digits, with None for what is missing. JSON has no infinity, so that becomes text."""
    exact = np.asarray(values, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10 ** (digits - 1 - np.floor(np.log10(np.abs(exact)))).clip(0, _LARGEST_EXPONENT)
        rounded = (rounding(exact * scale) / scale).astype(object)
    rounded[np.isnan(exact)] = None
    rounded[np.isinf(exact)] = exact[np.isinf(exact)].astype(str)
    return list(rounded.tolist())


def texts(values: ArrayLike) -> dict[str, list[Any]]:
    """Give each distinct text once, and each value as its place among those, or -1."""
    codes, levels = pd.factorize(pd.Series(values, dtype=object))
    return {"levels": [str(level) for level in levels], "codes": codes.tolist()}
