"""What two tables on the same samples have in common."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict, Unpack

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pcabga.data.admit import admit
from pcabga.data.errors import InputError, counted, listing, require_whole_number
from pcabga.data.ids import match_samples
from pcabga.data.labels import Annotation, Keep, annotation_names, factor, sample_annotations
from pcabga.data.limits import require_exact_decomposition
from pcabga.data.misspellings import with_misspelt
from pcabga.data.notices import keeps_notices, notice
from pcabga.data.options import Default, options_of, takes_options
from pcabga.data.restriction import restricted
from pcabga.data.tables import in_table
from pcabga.inference.agreement import agreement
from pcabga.ordination.coinertia import Side, coinertia_variables
from pcabga.ordination.methods import MethodName
from pcabga.ordination.options import CheckOptions, DesignOptions, MethodOptions, TableOptions
from pcabga.ordination.study import Study
from pcabga.preprocess.recipe import MissingPolicy, PreprocessingOptions, Values
from pcabga.present.kinds import with_warnings
from pcabga.results.cube import assemble
from pcabga.results.views import SIDES

type OneOrEach[T] = T | tuple[T, T]

_FEWEST_SAMPLES = 3


class PerTableOptions(TypedDict, total=False):
    """The `MethodOptions` and `PreprocessingOptions`, each of which may be a pair here."""

    method: OneOrEach[MethodName | None]
    scale: OneOrEach[bool | None]
    values: Annotated[OneOrEach[Values], Default("auto")]
    floor: OneOrEach[float | None]
    ceiling: OneOrEach[float | None]
    min_fold: OneOrEach[float | None]
    min_range: OneOrEach[float | None]
    log2: Annotated[OneOrEach[bool], Default(False)]
    counts: Annotated[OneOrEach[bool], Default(False)]
    min_count: OneOrEach[float | None]
    missing: OneOrEach[MissingPolicy | None]
    min_present: OneOrEach[float | None]


class CoinertiaOptions(PerTableOptions, DesignOptions, CheckOptions, total=False):
    keep: Keep | None
    first_genes: ArrayLike | None
    second_genes: ArrayLike | None


@keeps_notices
@takes_options(MethodOptions, PreprocessingOptions, TableOptions)
def coinertia(
    first: Any,
    second: Any,
    groups: Annotation | None = None,
    *,
    n_axes: int = 10,
    n_permutations: int = 999,
    seed: int = 0,
    **options: Unpack[CoinertiaOptions],
) -> xr.Dataset:
    """How far two tables on the same samples agree, on which axes, through which genes, and where they do not.

    Each table is preprocessed by itself. The method and every preprocessing option take one value for both, or a
    pair, as in ``log2=(True, False)``. All samples weigh the same, whatever the method.

    Parameters
    ----------
    first, second
        DataArrays, AnnDatas or paths. Samples are matched by id, and those in one table only are left out. The
        annotations of either may be named.
    groups
        Compare the tables by the means of these groups: the between-group co-inertia.
    n_axes
        The most axes to keep.
    n_permutations
        How many shuffles give the p-value; 0 skips the test.
    seed
        For the shuffles.
    subject
        The patient, donor or animal, whose samples count as one in the test. Unless this is False, an annotation
        with a usual name for one is taken if it repeats.
    block
        A pairing or a batch. Its effect is removed from both tables, and samples are shuffled within it.
    first_genes, second_genes
        Analyse only these genes of that table: their ids, or True or False for each.

    Returns
    -------
    ``rv``, ``corrected_rv`` and ``p_value``; ``eigenvalue(axis)``; ``first_score`` and ``second_score`` on (sample,
    axis); ``first_loading(first_gene, axis)`` and ``second_loading(second_gene, axis)``; ``disagreement(sample)``.

    Examples
    --------
    >>> import pcabga
    >>> data = pcabga.datasets.srbct()[0]
    >>> float(pcabga.coinertia(data.isel(gene=slice(1000)), data.isel(gene=slice(1000, None)))["p_value"])
    0.001
    """
    require_whole_number("n_axes", n_axes, least=1)
    sides = matched_sides(first, second, {**options, "groups": groups})
    study = sides[0].study
    contents = [*coinertia_variables(sides, n_axes), *study.design_variables()]
    contents.insert(0, agreement(sides, n_permutations, seed))
    parameters = {side.name: side.study.method.parameters | side.study.parameters for side in sides}
    shared = {name: parameters["first"][name] for name in ("groups", "subject", "block", "adjust", "keep", "cells")}
    shared |= {"n_axes": n_axes, "n_permutations": n_permutations, "seed": seed}
    samples = study.data.isel(gene=0, drop=True).drop_attrs(deep=False)
    return with_warnings(assemble("coinertia", contents, samples, shared | parameters))


def matched_sides(first: Any, second: Any, options: Mapping[str, Any]) -> tuple[Side, Side]:
    """Both tables on the samples that they share, with the first one's ids and the annotations of both."""
    first, second = admit(first), admit(second)
    where = match_samples(first, second, "the second table")
    where = with_misspelt(where, first["sample"].values, second["sample"].values)
    _check_match(first, second, where >= 0)
    first, options = restricted(first, options, np.flatnonzero(where >= 0))
    second = second.isel(sample=where[where >= 0]).assign_coords(sample=first.indexes["sample"])
    _require_same_labels(first, second, options["groups"])
    annotations = {name: table[name].variable for table in (second, first) for name in sample_annotations(table)}
    sides = []
    for place, (name, table) in enumerate(zip(SIDES, (first, second), strict=True)):
        own = {option: _own(option, value, place) for option, value in options_of(PerTableOptions, options).items()}
        own = options | own | {"genes": options.get(f"{name}_genes")}
        sides.append(Side(name, in_table(name, Study.of, table.assign_coords(annotations), own)))
        require_exact_decomposition(n_samples := len(sides[0].study.design.samples))
        if n_samples < _FEWEST_SAMPLES:
            raise InputError(f"Only {counted(n_samples, 'sample')} can be compared, and it takes {_FEWEST_SAMPLES}.")
    return sides[0], sides[1]


def _check_match(first: xr.DataArray, second: xr.DataArray, matched: ArrayLike) -> None:
    ids, n_matched = first.indexes["sample"], int(np.count_nonzero(matched))
    if not n_matched:
        raise InputError(
            f"No sample of the first table ({listing(ids, 3)}) is in the second "
            f"({listing(second.indexes['sample'], 3)}). Give a sample the same id in both."
        )
    if n_matched < len(ids):
        absent = ids[np.logical_not(matched)]
        notice(f"Left out {counted(len(absent), 'sample')} that the second table lacks: {listing(absent)}.")
    if n_matched < second.sizes["sample"]:
        notice(f"Left out {counted(second.sizes['sample'] - n_matched, 'sample')} that the first table lacks.")


def _require_same_labels(first: xr.DataArray, second: xr.DataArray, groups: Annotation | None) -> None:
    for name in annotation_names(first, groups):
        if not annotation_names(second, name):
            continue
        own, other = (factor(table, name, "`groups`") for table in (first, second))
        if (differ := (own.codes >= 0) & (other.codes >= 0) & (other.among(own.levels) != own.codes)).any():
            raise InputError(
                f"The tables disagree on the {name} of {listing(first.indexes['sample'][differ])}. Correct the labels, "
                "or keep them in one table only."
            )


def _own(option: str, value: Any, place: int) -> Any:
    if not isinstance(value, tuple | list):
        return value
    if len(value) != len(SIDES):
        raise InputError(f"`{option}` takes one value for both tables, or one for each, not {len(value)}.")
    return value[place]
