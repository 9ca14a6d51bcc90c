"""A result kept inside an AnnData, from which summaries and figures are made as from the result itself."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import xarray as xr

from pcabga.data.errors import InputError, listing
from pcabga.data.ids import positions
from pcabga.data.types import AnyVariable
from pcabga.results.cube import require_variables
from pcabga.results.migration import migrated
from pcabga.results.plain import from_plain, to_plain

SLOT = "pcabga_result"

type Need = str | tuple[str, ...]
"""The name of a variable, or several of which any will do."""


def embedded(result: xr.Dataset) -> dict[str, Any]:
    """What to add to ``uns[key]``: plain arrays that h5ad and zarr can hold, without the annotations in ``obs``."""
    plain = to_plain(result.drop_vars([name for name in result.coords if str(name).startswith("obs_")]))
    variables = {
        name: {
            "dims": " ".join(map(str, v.dims)),
            "values": _storable(v),
            "attrs": v.attrs,
            "is_coord": name in plain.coords,
        }
        for name, v in plain.variables.items()
    }
    return {SLOT: {"variables": variables, "attrs": plain.attrs}}


def _storable(variable: AnyVariable) -> Any:
    values = variable.values
    return values.item() if values.ndim == 0 else values.astype(object) if values.dtype.kind == "U" else values


def as_result(
    source: Any, needs: Sequence[Need] = (), maker: str = "an analysis", key: str | None = None
) -> xr.Dataset:
    """A result that has these variables: the source itself, or the one that ``tl`` left in it."""
    if isinstance(uns := getattr(source, "uns", None), Mapping):
        source = _restored(source, uns[_chosen_key(uns, needs, maker, key)][SLOT])
    require_variables(source, _unmet(needs, getattr(source, "variables", ())), maker)
    return migrated(source)


def _unmet(needs: Sequence[Need], variables: Container[str]) -> list[str]:
    choices = [(need,) if isinstance(need, str) else need for need in needs]
    return [names[0] for names in choices if not any(name in variables for name in names)]


def _chosen_key(uns: Mapping[str, Any], needs: Sequence[Need], maker: str, key: str | None) -> str:
    held = [name for name, slot in uns.items() if isinstance(slot, Mapping) and SLOT in slot]
    if key is not None and key not in held:
        raise InputError(f"This AnnData has no result under {key!r}. It has: {listing(held, 20) or 'none'}.")
    fitting = [name for name in held if key in (None, name) and not _unmet(needs, uns[name][SLOT]["variables"])]
    if not fitting:
        raise InputError(f"This AnnData holds no result of {maker}. Run that from pcabga.tl first.")
    if len(fitting) > 1:
        raise InputError(
            f"This AnnData holds several results: {listing(fitting, 20)}. "
            f"Pass one, as in pcabga.tl.result(adata, {fitting[0]!r})."
        )
    return fitting[0]


def _restored(adata: Any, record: Mapping[str, Any]) -> xr.Dataset:
    """The annotations are those in ``obs`` now, so that later ones can colour a figure."""
    stored = record["variables"]
    variables = {name: xr.Variable(v["dims"].split(), v["values"], dict(v["attrs"])) for name, v in stored.items()}
    plain = xr.Dataset(variables, attrs=dict(record["attrs"]))
    result = from_plain(plain.set_coords([name for name, v in stored.items() if v["is_coord"]]))
    if "sample" not in result.indexes or ((rows := positions(result.indexes["sample"], adata.obs_names)) < 0).all():
        return result
    obs = adata.obs.reset_index(drop=True).reindex(rows)
    columns = {name: column.values if column.dtype == "category" else column.to_numpy() for name, column in obs.items()}
    return result.assign_coords({f"obs_{name}": ("sample", values) for name, values in columns.items()})
