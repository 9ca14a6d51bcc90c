"""``tl.transfer_labels``: the groups of a reference, called in a query."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr
from anndata import AnnData, read_h5ad
from numpy.typing import ArrayLike

from pcabga.analyses.bga import bga as analysis
from pcabga.analyses.predict import predict
from pcabga.classify.rules.known import RuleName
from pcabga.data.errors import InputError, listing
from pcabga.data.labels import Annotation, Keep
from pcabga.data.options import documented
from pcabga.design.folds import CrossValidation
from pcabga.ordination.methods import MethodName
from pcabga.ordination.ranking import RankingName
from pcabga.preprocess.recipe import MissingPolicy, Values
from pcabga.results.cube import parameters_of
from pcabga.results.embedded import as_result
from pcabga.results.storage import load
from pcabga_adapters.tl.calls import annotate
from pcabga_adapters.tl.slots import Slots, passed_on

_FOR_THE_QUERY = {"adata", "reference", "groupby", "layer", "use_raw", "key_added", "copy"}


@documented(analysis, Slots)
def transfer_labels(
    adata: AnnData,
    reference: AnnData | xr.Dataset | str | os.PathLike[str],
    groupby: str | Sequence[str] | None = None,
    *,
    layer: str | None = None,
    use_raw: bool = False,
    reference_layer: str | None = None,
    mask_var: str | ArrayLike | None = None,
    key_added: str | None = None,
    copy: bool = False,
    method: MethodName | None = None,
    scale: bool | None = None,
    rule: RuleName = "discriminant",
    select: RankingName | None = None,
    n_genes: int | Literal["auto"] | None = None,
    cv: CrossValidation = None,
    n_permutations: int = 0,
    seed: int = 0,
    subject: Annotation | Literal[False] | None = None,
    block: Annotation | None = None,
    adjust: str | Sequence[str] | None = None,
    replicates: str | None = None,
    keep: Keep | None = None,
    values: Values = "auto",
    floor: float | None = None,
    ceiling: float | None = None,
    min_fold: float | None = None,
    min_range: float | None = None,
    log2: bool = False,
    counts: bool = False,
    min_count: float | None = None,
    missing: MissingPolicy | None = None,
    min_present: float | None = None,
    check_scale: bool = True,
    check_depth: bool = True,
    check_degenerate: bool = True,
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

    ``obs["bga_predicted"]``, ``obs["bga_confidence"]``
        Each cell's call, with the categories in the reference's order, and its probability.
    ``obs["bga_novelty"]``, ``obs["bga_outlier"]``, ``obs["bga_distance"]``
        How unlike that group it is, in standard deviations; whether it is unlike any group; and its distance to
        the nearest centroid.
    ``obsm["bga_probability"]``
        A DataFrame with a column for each group. A slash in a name, which h5ad cannot hold, becomes a bar.
    ``obsm["X_bga"]``
        Cells x axes, on the reference's axes.
    ``uns["bga"]``
        As for `bga`, about the reference; and ``test_shift``, how far the query is shifted as a whole.
    """
    arguments = dict(locals())
    query = Slots.to_write(adata, layer, use_raw, copy)
    if isinstance(reference, str | os.PathLike):
        reference = read_h5ad(Path(reference).expanduser()) if _is_h5ad(reference) else load(reference)
    if isinstance(reference, AnnData) and groupby is not None:
        known = Slots.to_read(reference, *((layer, use_raw) if reference_layer is None else (reference_layer, False)))
        options = passed_on(analysis, arguments | {"reference": None, "markers": False})
        result = analysis(known.data, groupby, genes=known.genes(mask_var), test=query.data, **options)
    else:
        model = _model(reference, groupby)
        result = predict(model, query.data, **_for_a_model(arguments))
    called = xr.Dataset(coords={"sample": result.indexes["test_sample"].rename("sample")})
    annotate(query.adata, result, query.samples_in(called, replicates if replicates in adata.obs else None), key_added)
    return query.adata if copy else None


def _is_h5ad(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".h5ad" and Path(path).expanduser().is_file()


def _model(reference: Any, groupby: str | Sequence[str] | None) -> xr.Dataset:
    if isinstance(reference, AnnData) and "bga" not in reference.uns:
        raise InputError("Name the column of the reference's obs that holds the labels, as `groupby`.")
    model = as_result(reference, ["centroid"], "bga")
    if groupby is not None and (own := parameters_of(model)["groups"]) not in (groupby, "(array)"):
        raise InputError(f"The model calls {own}, not {groupby}. Leave out `groupby`, or fit another model.")
    return model


def _for_a_model(arguments: dict[str, Any]) -> dict[str, Any]:
    """The options of `predict`. Any other that was given would be ignored."""
    options, parameters = passed_on(predict, arguments), inspect.signature(transfer_labels).parameters
    for_fitting = parameters.keys() - options.keys() - _FOR_THE_QUERY
    if given := [
        f"`{name}`" for name in sorted(for_fitting) if not np.array_equal(arguments[name], parameters[name].default)
    ]:
        raise InputError(f"The reference is a model that is fitted already, so leave out {listing(given)}.")
    return options
