"""Which samples an analysis takes, with the annotations that it needs of them."""

from collections.abc import Mapping

import xarray as xr

from pcabga.data.admit import only_samples
from pcabga.data.errors import InputError, counted, listing
from pcabga.data.labels import Annotation, Factor, Keep, factor, kept_samples
from pcabga.data.notices import notice
from pcabga.data.replicates import of_owners, stack_replicates


def choose_samples(
    data: xr.DataArray,
    roles: Mapping[str, Annotation | None],
    keep: Keep | None,
    replicates: str | None,
    labelled_by: str | None = None,
) -> tuple[xr.DataArray, dict[str, Factor]]:
    """Labels are matched first, then samples are chosen, and only then are replicates put together.

    Samples with no value for the role ``labelled_by`` are left out.
    """
    factors = {role: factor(data, value, role) for role, value in roles.items() if value is not None}
    kept = kept_samples(data, keep)
    if labelled_by in factors and (unlabelled := kept & (factors[labelled_by].codes < 0)).any():
        names = data.indexes["sample"][unlabelled]
        if len(names) == kept.sum():
            raise InputError(f"No sample has a group label. Check {labelled_by}.")
        notice(f"Left out {counted(len(names), 'sample')} with no group label: {listing(names)}.")
        kept &= ~unlabelled
    if not kept.all():
        data, factors = (only_samples(data, kept), {role: known.subset(kept) for role, known in factors.items()})
    if replicates is not None:
        factors = {role: of_owners(known, data, replicates, role) for role, known in factors.items()}
        data = stack_replicates(data, replicates)
    return data, factors
