"""``tl.transfer_labels``: the groups of a reference, called in a query."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack, overload

import numpy as np
import xarray as xr
from anndata import AnnData, read_h5ad

from pcabga.analyses.bga import ModelOptions
from pcabga.analyses.bga import bga as analysis
from pcabga.analyses.predict import predict
from pcabga.data.errors import InputError, listing
from pcabga.data.options import Default, options_of, takes_options
from pcabga.design.folds import CrossValidation
from pcabga.preprocess.alignment import Align
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.storage import load
from pcabga_adapters.tl.calls import annotate
from pcabga_adapters.tl.labelling import Labelling, LabelOptions
from pcabga_adapters.tl.slots import SlotOptions, Slots

type Reference = AnnData | xr.Dataset | str | os.PathLike[str]

_OPTIONS_OF_PREDICT = ("block", "replicates", "keep", "missing", "align", "check_scale")


class ReferenceOptions(ModelOptions, total=False):
    cv: CrossValidation
    n_permutations: Annotated[int, Default(0)]
    seed: Annotated[int, Default(0)]


class TransferOptions(SlotOptions, LabelOptions, ReferenceOptions, total=False):
    reference_layer: str | None
    align: Annotated[Align, Default("auto")]
    check_scale: Annotated[bool, Default(True)]


@overload
def transfer_labels(
    adata: AnnData,
    reference: Reference,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: Literal[False] = False,
    **options: Unpack[TransferOptions],
) -> None: ...
@overload
def transfer_labels(
    adata: AnnData,
    reference: Reference,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: Literal[True],
    **options: Unpack[TransferOptions],
) -> AnnData: ...
@overload
def transfer_labels(
    adata: AnnData,
    reference: Reference,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: bool,
    **options: Unpack[TransferOptions],
) -> AnnData | None: ...
@takes_options(analysis, Slots)
def transfer_labels(
    adata: AnnData,
    reference: Reference,
    groupby: str | Sequence[str] | None = None,
    *,
    copy: bool = False,
    **options: Unpack[TransferOptions],
) -> AnnData | None:
    """Label the cells of a query with the groups of a reference, and say how sure and how novel each is.

    Parameters
    ----------
    reference
        Labelled cells, or the path of their h5ad file, which are fitted on the genes that the query has too, and are
        not changed. Or a model: a result of `pcabga.bga`, the path of a saved one, or an AnnData after `bga` with no
        ``groupby``. Genes that the query lacks are then predicted from those that it has.
    groupby
        The column of the reference's ``obs`` that holds the groups.
    layer, use_raw
        The query's values, in place of ``.X``; and the reference's too, unless ``reference_layer`` names those.
    reference_layer
        A layer of the reference, ``X`` or ``raw``. Its values must be of the same kind as the query's.
    mask_var
        Fit only some genes: a boolean column of the reference's ``var``, or True or False for each of its rows.
    cv
        Also cross-validate the reference: ``auto``, ``loo``, or a number of folds.

    Returns
    -------
    None, or the annotated copy of the query. With ``key_added``, that replaces both ``X_bga`` and ``bga``.

    ``obs["bga_label"]``
        The label to use: the call, or ``unassigned``. With ``clusters``, that of the cell's cluster.
    ``obs["bga_predicted"]``, ``obs["bga_confidence"]``
        Each cell's likeliest group, with the categories in the reference's order, and its probability.
    ``obs["bga_novelty"]``, ``obs["bga_outlier"]``, ``obs["bga_distance"]``
        How unlike that group it is, in standard deviations; whether it is unlike any group; and its distance to
        the nearest centroid.
    ``obs["bga_novelty_p"]``
        The p-value of that novelty, by which a cell is an outlier.
    ``obsm["bga_probability"]``
        A DataFrame with a column for each group. A slash in a name, which h5ad cannot hold, becomes a bar.
    ``obsm["X_bga"]``
        Cells x axes, on the reference's axes.
    ``uns["bga"]``
        As for `bga`, about the reference; and ``test_shift``, how far the query is shifted as a whole.

    Where `bga` has filled those last two slots, they are kept, and these get ``_transfer`` after their names.
    """
    options = options_of(TransferOptions, options)
    layer, use_raw, reference_layer = options["layer"], options["use_raw"], options["reference_layer"]
    query = Slots.to_write(adata, layer, use_raw, copy)
    labelling = Labelling.of(query.data, options)
    if isinstance(reference, str | os.PathLike):
        reference = read_h5ad(Path(reference).expanduser()) if _is_h5ad(reference) else load(reference)
    if isinstance(reference, AnnData) and groupby is not None:
        known = Slots.to_read(reference, *((layer, use_raw) if reference_layer is None else (reference_layer, False)))
        result = analysis(
            known.data,
            groupby,
            markers=False,
            test=query.data,
            align=options["align"],
            check_scale=options["check_scale"],
            genes=known.genes(options["mask_var"]),
            **options_of(ReferenceOptions, options),
        )
    else:
        result = predict(_model(reference, groupby), query.data, **_options_of_predict(options))
    called = xr.Dataset(coords={"sample": result.indexes["test_sample"].rename("sample")})
    replicates = options["replicates"] if options["replicates"] in adata.obs else None
    annotate(query.adata, result, query.samples_in(called, replicates), options["key_added"], labelling)
    return query.adata if copy else None


def _is_h5ad(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".h5ad" and Path(path).expanduser().is_file()


def _model(reference: Any, groupby: str | Sequence[str] | None) -> xr.Dataset:
    if isinstance(reference, AnnData) and "bga" not in reference.uns:
        raise InputError("Name the column of the reference's obs that holds the labels, as `groupby`.")
    model = as_result(reference, ["centroid"], "bga", key="bga")
    if groupby is not None and (own := parameters_of(model)["groups"]) not in (groupby, "(array)"):
        raise InputError(f"The model calls {own}, not {groupby}. Leave out `groupby`, or fit another model.")
    return model


def _options_of_predict(options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the options that `predict` takes, and refuse any other that was given, which would be ignored."""
    defaults = options_of(TransferOptions, {})
    for_fitting = sorted({*options_of(ReferenceOptions, {}), "reference_layer", "mask_var"} - {*_OPTIONS_OF_PREDICT})
    if given := [f"`{name}`" for name in for_fitting if not np.array_equal(options[name], defaults.get(name))]:  # type: ignore[arg-type]
        raise InputError(f"The reference is a model that is fitted already, so leave out {listing(given)}.")
    return {name: options[name] for name in _OPTIONS_OF_PREDICT}
