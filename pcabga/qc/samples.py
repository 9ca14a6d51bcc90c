"""Each sample's values and depth, and whether they fall short of the other samples'."""

import numpy as np

from pcabga.data.matrices import dense, ratio
from pcabga.data.table import Table
from pcabga.data.types import Floats, Mask, Matrix
from pcabga.preprocess.prepare import Prepared
from pcabga.qc.suspects import stands_out
from pcabga.results.schema.preprocessing import MissingValues
from pcabga.results.schema.quality import SampleValues

_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_ROWS_AT_A_TIME = 256
_SHALLOW = 4.0  # times less than the usual depth
_SPARSE = 1.5  # times fewer values than usual
_SHIFTED = 0.3  # of the usual distance between the quartiles


def sample_values(prepared: Prepared, *, on_profiles: bool) -> SampleValues:
    survey, percentiles = prepared.survey, _percentiles(prepared.table)
    has_depth = survey.low >= 0 and not survey.looks_logged  # totals mean nothing in logged or centred values
    absent = prepared.recall(MissingValues).missing_fraction
    present = survey.detected if survey.low >= 0 else np.round((1 - absent) * survey.n_genes)
    is_shallow, is_sparse = _falls_short(survey.totals, _SHALLOW) & has_depth, _falls_short(present, _SPARSE)
    # A method on profiles is blind to the level of unlogged values, and zeros or fills move any sample's quartiles.
    is_shifted = _is_shifted(percentiles) & ~is_shallow & ~is_sparse & (not has_depth or not on_profiles)
    return SampleValues(
        is_shallow=is_shallow,
        is_sparse=is_sparse,
        is_shifted=is_shifted & (survey.low != 0),
        depth=survey.totals,
        has_depth=has_depth,
        n_present=present.astype(int),
        sample_percentile=percentiles,
        percentile=np.array(_PERCENTILES),
    )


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
