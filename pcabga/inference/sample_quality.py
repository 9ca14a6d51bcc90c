"""What an overview says of each sample: its values, its depth, and any reason to doubt it."""

import numpy as np

from pcabga.data.labels import Factor, decode
from pcabga.data.matrices import dense, ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.design.terms import class_annotations
from pcabga.inference.suspects import duplicates, isolation, misplaced, stands_out
from pcabga.ordination.study import Study
from pcabga.results.cube import Entries

_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_ROWS_AT_A_TIME = 256
_SHALLOW = 4.0  # times less than the usual depth
_SPARSE = 1.5  # times fewer values than usual
_SHIFTED = 0.3  # of the usual distance between the quartiles


def value_entries(study: Study) -> Entries:
    survey, learned, percentiles = study.prepared.survey, study.prepared.entries, _percentiles(study.table)
    has_depth = survey.low >= 0 and not survey.looks_logged  # totals mean nothing in logged or centred values
    absent = learned["missing_fraction"][1] if "missing_fraction" in learned else np.zeros(len(percentiles))
    present = survey.detected if survey.low >= 0 else np.round((1 - absent) * study.data.sizes["gene"])
    is_shallow, is_sparse = _falls_short(survey.totals, _SHALLOW) & has_depth, _falls_short(present, _SPARSE)
    # A method on profiles is blind to the level of unlogged values, and zeros or fills move any sample's quartiles.
    is_shifted = _is_shifted(percentiles) & ~is_shallow & ~is_sparse & (not has_depth or not study.method.on_profiles)
    return {
        "percentile": ("percentile", _PERCENTILES, "percentile"),
        "sample_percentile": ("sample percentile", percentiles, "percentile of the sample's values, as analysed"),
        "depth": ("sample", survey.totals, "total of the sample's input values"),
        "has_depth": ("", has_depth, "whether the input is unlogged, so that its total means something"),
        "n_present": ("sample", present.astype(int), "genes that are neither zero nor missing in the input"),
        "missing_fraction": ("sample", absent, "share of values that were missing"),
        "is_shallow": ("sample", is_shallow, "whether the sample's total is far too low"),
        "is_sparse": ("sample", is_sparse, "whether far too few of its genes have a value"),
        "is_shifted": ("sample", is_shifted & (survey.low != 0), "whether its median is far from the others'"),
    }


def _percentiles(table: Table) -> Floats:
    def of_chunk(chunk: Matrix, _: slice) -> Floats:
        parts = (dense(chunk[top : top + _ROWS_AT_A_TIME]) for top in range(0, chunk.shape[0], _ROWS_AT_A_TIME))
        return np.vstack([np.percentile(part + table.baseline, _PERCENTILES, axis=1).T for part in parts])

    return np.vstack(list(table.map(of_chunk, "Describing samples")))


def _falls_short(amounts: Floats, least_factor: float) -> Mask:
    return stands_out(-np.log(np.maximum(amounts, np.finfo(float).tiny)), np.log(least_factor))


def _is_shifted(percentiles: Floats) -> Mask:
    lower, median, upper = (percentiles[:, _PERCENTILES.index(percentile)] for percentile in (25, 50, 75))
    level = ratio(median, np.median(upper - lower))
    return stands_out(level, _SHIFTED) | stands_out(-level, _SHIFTED)


def suspect_entries(study: Study, distance: Floats) -> tuple[Entries, Mask]:
    """With which samples are in doubt for any reason. Without groups, every annotation's labels are checked."""
    checked = annotations = class_annotations(study.data)
    if groups := study.design.given.get("groups"):
        checked = {":".join(np.atleast_1d(study.parameters["groups"])): groups}
    isolated, is_outlier = isolation(distance, list((annotations | checked).values()))
    is_outlier &= study.design.groups.sizes[study.design.groups.codes] > 1  # a group of one is meant to stand alone
    twin = duplicates(distance, study.table.n_genes)
    sits_with = np.full((len(distance), len(checked)), "", dtype=object)
    for column, labels in zip(sits_with.T, checked.values(), strict=True):
        trusted = Factor(labels.levels, np.where(is_outlier, -1, labels.codes))
        other = misplaced(distance, trusted, list(annotations.values()), sits_with.size)
        column[:] = decode(labels.levels.astype(str), other)
    return {
        "annotation": ("annotation", np.array(list(checked), dtype=object), "annotation whose labels were checked"),
        "isolation": ("sample", isolated, "distance to the nearest sample, over the usual one"),
        "is_outlier": ("sample", is_outlier, "whether the sample is far from every other"),
        "duplicate_of": ("sample", decode(study.design.samples.to_numpy(str), twin), "its near duplicate, if any"),
        "sits_with": ("sample annotation", sits_with, "the other class that the sample sits with, if any"),
    }, is_outlier | (twin >= 0) | (sits_with != "").any(axis=1)
