"""Cells in subjects are summed as counts."""

import numpy as np
import pytest

import pcabga
from calibration.markers import patients


def test_logs_of_cells_give_the_markers_and_the_sums_of_their_counts():
    counts, logs = (patients(0, 0.6, fold=2, logged=logged) for logged in (False, True))
    np.testing.assert_allclose(pcabga.pseudobulk(logs, "donor"), counts.groupby("donor").sum().T)
    first, second = (pcabga.markers(cells, "group", keep={"kind": 0}) for cells in (counts, logs))
    np.testing.assert_allclose(second.marker_t, first.marker_t)
    assert first.marker_effect.sel(group="case")[:100].mean() == pytest.approx(1, abs=0.1)


def test_scaled_cells_are_not_summed():
    cells = patients(0, 1, logged=True)
    with pytest.raises(pcabga.InputError, match="scaled or centred"):
        pcabga.pseudobulk(cells - cells.mean("sample"), "donor")


def test_two_stray_cells_from_other_donors_cost_a_cluster_no_markers():
    cells = patients(1, 1)
    cluster = ((cells.kind == 0) & (cells.donor < 3)).values
    with_strays = cluster.copy()
    with_strays[[np.flatnonzero((cells.kind == 0) & (cells.donor == donor))[0] for donor in (5, 6)]] = True
    clean, strayed = (
        int((pcabga.markers(cells, labels).marker_q[:, 1] < 0.05).sum()) for labels in (cluster, with_strays)
    )
    assert clean > 100
    assert strayed >= 0.95 * clean


def test_degrees_of_freedom_come_from_the_donors():
    cells = patients(2, 1)
    found = pcabga.markers(cells[cells.donor < 2], "kind")
    assert (found.marker_df <= 2 * found.marker_units.sum()).all()
    assert found.marker_p.min() > 0
