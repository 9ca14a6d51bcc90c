"""Results of earlier formats, brought to the present one. No other module knows of those formats.

A migration only adds: every stored variable keeps its name and its values. Where a method has changed since, the
result gets a record of the one that made it, so that its summary stays true.
"""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import xarray as xr

from pcabga.data.errors import counted
from pcabga.results.cube import FORMAT, parameters_of
from pcabga.results.schema.axes import Centroids
from pcabga.results.schema.calls import Accuracy, FactorDirections, GaussianScores, HeldOutNovelty
from pcabga.results.schema.components import ComponentShares, CovariateScores, Recovery
from pcabga.results.schema.design import Blocks, CovariateColumns, GroupQuality, Groups
from pcabga.results.schema.markers import GeneSetTests, MarkerScale
from pcabga.results.schema.preprocessing import (
    CellTotals,
    CountFilter,
    DimmestLimit,
    InputValues,
    MissingValues,
    TypicalSample,
)
from pcabga.results.schema.significance import GroupSpreads, GroupTest, PairTests
from pcabga.results.schema.terms import TermGenes
from pcabga.results.variables import Variables
from pcabga.results.views import SIDES

_NORMAL_ERRORS = (
    "This result's q-values for genes assume normal errors, so skewed or filled values can give false genes. "
    "Run the analysis again to check them."
)


def migrated(result: xr.Dataset) -> xr.Dataset:
    for migrate in (_from_format_1, _from_format_2)[int(result.attrs.get("pcabga_format", FORMAT)) - 1 :]:
        result = migrate(result).assign_attrs(pcabga_format=FORMAT)
    return result


def _from_format_1(result: xr.Dataset) -> xr.Dataset:
    options = parameters_of(result)
    if InputValues.is_in(result):
        counts = options["counts"]  # the only kind of values that it knew, taken as log2(x / factor + 1)
        recipe = {"values": "counts" if counts else "as-is", "pseudocount": float(counts), "has_one_added": False}
        options = recipe | options
        kind = "counts" if InputValues.of(result).input_is_counts else "as-is"
        result = _with(result, InputValues, input_kind=kind, kind_was_read=False)
    unknown = dict.fromkeys(["subject", "block", "adjust", "hold_out", "genes", "reference", "symbols"])
    result = result.assign_attrs(parameters=json.dumps(unknown | {"cells": False} | options))
    if TypicalSample.is_in(result):
        result = _with(result, TypicalSample, n_detected=np.nan, input_mean=np.nan)
    if "block" in result:
        result = _with(result, Blocks, matched_sets=True)  # it took every block for one
    if GaussianScores.is_in(result):  # its probabilities were neither calibrated nor softened
        result = _with(result, GaussianScores, gaussian_gain=1.0, gaussian_usual_distance=np.inf)
    if GroupTest.is_in(result):
        result = _test_of_format_1(result)
    for prefix, suffix in (("cv_", ""), ("cv_", "_ranked_once"), ("test_", "")):
        if f"{prefix}confusion{suffix}" in result:
            result = _accuracy_of_format_1(result, prefix, suffix)
    if ComponentShares.is_in(result):
        result = _components_of_format_1(result)
    return result


def _test_of_format_1(result: xr.Dataset) -> xr.Dataset:
    n_tested = int(result["n_tested"])
    n_samples = result.sizes.get("sample", n_tested)
    n_subjects = len(set(result["subject"].values)) if "subject" in result else n_samples
    result = result.assign(statistic=result["tested_ratio"], null_statistic=result["null_ratio"])
    result = _with(
        result, GroupTest, n_units=n_tested, n_study_units=n_samples, n_subjects=n_subjects, n_crossed_subjects=0
    )
    result = _with(result, GroupSpreads, group_spread=np.nan, group_units=0, spread_p_value=np.nan)
    among = f", on a random subsample of {n_tested:,} samples" if n_tested < n_samples else ""
    how = f"The between-group share of inertia was tested against {_labellings(result)}{among}."
    return _with_method(result, "test", [how])


def _accuracy_of_format_1(result: xr.Dataset, prefix: str, suffix: str) -> xr.Dataset:
    """Add what chance gives to calls that are taken for independent, as its intervals took them."""
    n_calls = result[f"{prefix}confusion{suffix}"].sum("predicted_group")
    n_calls, chance = n_calls.where(n_calls > 0), 1 / result.sizes["group"]
    error = (chance * (1 - chance) * (1 / n_calls).sum("group")) ** 0.5 / n_calls.count("group")
    if has_repeats := prefix == "cv_" and "subject" in result and result["subject"].to_series().duplicated().any():
        narrow = "The interval of the accuracy takes a subject's samples for independent, and so is too narrow."
        result = _with_notice(result, narrow)
    added = {
        "chance": xr.full_like(error, chance),
        "chance_high": xr.ones_like(error) if has_repeats else chance + 2 * error,
        "n_independent": n_calls.sum("group").astype(int),
    }
    meanings = {declared.name: declared.metadata["meaning"] for declared in fields(Accuracy)}
    return result.assign(
        {f"{prefix}{name}{suffix}": v.assign_attrs(long_name=meanings[name]) for name, v in added.items()}
    )


def _components_of_format_1(result: xr.Dataset) -> xr.Dataset:
    result = _with(result, ComponentShares, lone_sample="")
    if CovariateScores.is_in(result):
        how = (
            "Discrete covariates were scored against those calls by normalised mutual information with a permutation "
            "test, and continuous ones by rank-sum tests."
        )
        result = _with_method(_with(result, CovariateScores, covariate_share=np.nan), "covariates", [how])
    for prefix in ("", "disjoint_"):
        if Recovery.is_in(result, prefix):
            unknown = xr.full_like(result[f"{prefix}recovery"].isel(threshold=0, drop=True), np.nan)
            result = result.assign({f"{prefix}score_recovery": unknown.assign_attrs(long_name="not measured")})
            result = _with_method(result, "recovery", ["its mean best index was at least"])
    return result


def _from_format_2(result: xr.Dataset) -> xr.Dataset:
    """Add the variables that it held only where the data gave cause."""
    options = parameters_of(result)
    for side in ("", *SIDES):
        if InputValues.is_in(result, prefix := side and f"{side}_"):
            result = _preprocessing_of_format_2(result, options[side] if side else options, prefix)
    if Groups.is_in(result) and result.attrs["command"] != "coinertia":
        result = _with(result, GroupQuality, confounder="", group_confounder=np.nan, group_missing_fraction=0.0)
    if "matched_sets" in result:
        result = _with(result, Blocks, batch="")
    if result.attrs["command"] == "coinertia" and options["adjust"]:  # it did not record how they were coded
        result = _with(
            result, CovariateColumns, covariate="", covariate_name="", covariate_level="", covariate_origin=0.0
        )
    if GaussianScores.is_in(result):
        result = _with(result, GaussianScores, gaussian_usual_distance=Centroids.of(result).outlier_distance / 1.5)
    if "novelty_location" in result:
        result = _novelty_of_format_2(result)
    if "marker_strict_q" in result:
        result = _markers_of_format_2(result)
    if TermGenes.is_in(result):
        how = "Each gene was tested by a moderated F (Smyth 2004), and p-values were adjusted over the genes."
        result = _with_notice(_with_method(result, "term_genes", [how]), _NORMAL_ERRORS)
    if GroupSpreads.is_in(result):
        result = _with(result, PairTests, other_group="", pair_p=np.nan, pair_q=np.nan, pair_smallest_p=np.nan)
        result = _with_method(result, "test", _test_of_format_2(result))
    return result


def _preprocessing_of_format_2(result: xr.Dataset, options: dict[str, Any], prefix: str) -> xr.Dataset:
    result = _with(result, MissingValues, prefix, missing_fraction=0.0, n_missing=0)
    if options["values"] in ("counts", "abundance"):
        return _with(result, CountFilter, prefix, shallowest_depth=np.nan)
    if options["values"] == "intensity":
        return _with(result, DimmestLimit, prefix, detection_limit=np.nan)
    return _with(result, CellTotals, prefix, library_size=np.nan, input_mean_detected=np.nan)


def _novelty_of_format_2(result: xr.Dataset) -> xr.Dataset:
    """It kept no held-out distances, only the mean and spread of the logs of their parts, so p is Student's alone."""
    mahalanobis, _, plain = np.exp(result["novelty_location"].transpose("distance", "group").values)
    along, beyond = mahalanobis / max(result.sizes["direction"], 1), plain / float(result["novelty_residual"])
    spread = result["novelty_spread"].transpose("distance", "group").values
    weight = beyond.sum() / along.sum()
    along *= weight
    sd = np.mean((along * spread[0] + beyond * spread[2]) / (along + beyond))
    df = (result.sizes["sample"] - result.sizes["group"]) * bool(np.isfinite(result["novelty_limit"]))
    scale = HeldOutNovelty(
        novelty_mean=np.log(along + beyond), novelty_sd=sd, novelty_df=df, novelty_held_out=np.empty(0)
    )
    return _with(result, FactorDirections, novelty_weight=weight).assign(scale.stored())


def _markers_of_format_2(result: xr.Dataset) -> xr.Dataset:
    options = parameters_of(result) | {"contrasts": None, "min_effect": 0.0}
    level = result["group_mean"].mean("group").assign_attrs(long_name="mean of the groups' means")
    result = _with(result.assign(marker_level=level), MarkerScale, marker_is_pseudobulk=False)
    welch = (
        ", and no standard error was allowed below Welch's"
        if options["cells"] or result["marker_is_welch"].any()
        else ""
    )
    how = [
        f"Variances were moderated toward a trend in the mean (Smyth 2004; Law et al. 2014){welch}.",
        "P-values were adjusted within each contrast by the method of Benjamini and Hochberg.",
    ]
    result = _with_method(result.assign_attrs(parameters=json.dumps(options)), "markers", how)
    if GeneSetTests.is_in(result):
        sets = "Gene sets were tested against all other genes, assuming a correlation of 0.01 (Wu and Smyth 2012)."
        caution = "Correlated gene sets stand out by chance in this result. Judge them by gene_set_strict_q."
        result = _with_notice(_with_method(result, "gene_sets", [sets]), caution)
    return _with_notice(result, _NORMAL_ERRORS)


def _with_notice(result: xr.Dataset, text: str) -> xr.Dataset:
    return result.assign_attrs(notices="\n".join(dict.fromkeys([*result.attrs.get("notices", "").splitlines(), text])))


def _test_of_format_2(result: xr.Dataset) -> list[str]:
    units = counted(int(result["n_units"]), "independent unit")
    sentences = {
        "An F statistic that allows for unequal spread (Anderson et al. 2017) was tested against "
        f"{_labellings(result)} of {units}, as the design allowed.": True,
        "As spreads were unequal, the test was repeated with each group weighed by the inverse of its variance, and "
        "the larger p-value is given.": "evened_statistic" in result,
        "As a group varied along a few directions of its own, the F of the true labels was lowered (Chen and Qin "
        "2010).": "tempered_statistic" in result,
        "Genes were selected again for every labelling.": parameters_of(result)["select"],
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _labellings(result: xr.Dataset) -> str:
    count = result.sizes["permutation"]
    return f"all {count:,} distinct labellings" if result["p_value_is_exact"] else counted(count, "random permutation")


def _with(result: xr.Dataset, kind: type[Variables], prefix: str = "", **constants: Any) -> xr.Dataset:
    """Add those of some declared variables that a result lacks, each filled with a constant."""
    added = {}
    for declared in fields(kind):
        if declared.name in constants and prefix + declared.name not in result.variables:
            dims = [prefix + dim if dim == "gene" else dim for dim in declared.metadata["dims"]]
            constant = constants[declared.name]
            values = np.full(
                [result.sizes.get(dim, 0) for dim in dims], constant, object if isinstance(constant, str) else None
            )
            added[prefix + declared.name] = (dims, values, {"long_name": declared.metadata["meaning"]})
    return result.assign(added)


def _with_method(result: xr.Dataset, topic: str, sentences: list[str]) -> xr.Dataset:
    """Record how something was computed, unless an earlier format has done so."""
    return result.assign_attrs(methods=json.dumps({topic: sentences} | json.loads(result.attrs.get("methods", "{}"))))
