"""The base of the schema: a dataclass whose fields are variables of a result cube."""

from collections.abc import Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, Self, dataclass_transform

import numpy as np
import pandas as pd
import xarray as xr

from pcabga.data.types import AnyVariable

type Stored = dict[str, AnyVariable]
"""Variables by their names in a cube."""


def variable(dims: str, meaning: str, *, default: Any = MISSING) -> Any:
    """Declare a variable by its dimensions, separated by spaces. One that some options leave out has default None."""
    return field(default=default, metadata={"dims": tuple(dims.split()), "meaning": meaning})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(variable,))
@dataclass(frozen=True)
class Variables:
    """Variables that are written together, as plain arrays. A field named after its dimension is its coordinate."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)
        for declared in fields(cls):
            setattr(cls, declared.name, _ReadFromCube(declared))

    @classmethod
    def of(cls, result: xr.Dataset, prefix: str = "", suffix: str = "", renamed: Mapping[str, str] = {}) -> Self:
        """View these variables of a result. Each is read when it is first used, in its declared order of dimensions."""
        view = object.__new__(cls)
        vars(view)["_source"] = result.variables, prefix, suffix, renamed
        return view

    @classmethod
    def is_in(cls, result: xr.Dataset, prefix: str = "") -> bool:
        return prefix + fields(cls)[0].name in result.variables

    def stored(
        self, prefix: str = "", suffix: str = "", *, along: str = "", renamed: Mapping[str, str] = {}, note: str = ""
    ) -> Stored:
        """Label the arrays for a cube, with any leading dimensions ``along``, and a ``note`` on their meaning."""
        labelled = {}
        for declared in fields(self):
            if (values := getattr(self, declared.name)) is None:
                continue
            dims = [renamed.get(dim, dim) for dim in declared.metadata["dims"]]
            meaning = {"long_name": declared.metadata["meaning"]}
            if declared.metadata["dims"] == (declared.name,):
                labelled[dims[0]] = coordinate(dims[0], values, **meaning)
                continue
            meaning["long_name"] += f" ({note})" if note else ""
            name, array = (
                f"{prefix}{declared.name}{suffix}",
                np.asarray(values, object if isinstance(values, str) else None),
            )
            labelled[name] = xr.Variable([*along.split(), *dims], array, meaning, fastpath=True)
        return labelled


def coordinate(dim: str, labels: Any, long_name: str) -> AnyVariable:
    ids = labels if isinstance(labels, pd.Index) else np.asarray(labels)
    dtype = np.dtype(object) if ids.dtype.kind in "UO" else ids.dtype  # so that a longer id is never cut short
    return xr.IndexVariable(dim, pd.Index(ids, dtype=dtype, name=dim), {"long_name": long_name})


class _ReadFromCube:
    """Serves a field of a view. An instance that was made from arrays holds them itself, and never gets here."""

    def __init__(self, declared: Field[Any]) -> None:
        self.declared = declared

    def __get__(self, view: Variables | None, _: type) -> Any:
        if view is None:
            return self
        variables, prefix, suffix, renamed = vars(view)["_source"]
        name = f"{prefix}{self.declared.name}{suffix}"
        if name not in variables and self.declared.default is None:
            return None
        stored = variables[name]
        order = tuple(renamed.get(dim, dim) for dim in self.declared.metadata["dims"])
        if stored.dims[stored.ndim - len(order) :] != order and set(order) <= set(stored.dims):
            stored = stored.transpose(..., *order)
        vars(view)[self.declared.name] = values = stored.values if stored.ndim else stored.values.item()
        return values
