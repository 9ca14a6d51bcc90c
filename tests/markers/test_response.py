"""The response of strata, against separate analyses of each and against planted truth."""

import dask.array
import numpy as np
import pytest
import xarray as xr

import pcabga
from calibration.markers import tissue
from tests.studies import as_sparse, labelled


def organs(seed=0, shift=(3.0, 0.0, 1.0)):
    """Six mice in each condition, three organs from each, and a shift on 16 genes: a distance of four times that."""
    random = np.random.default_rng(seed)
    organ, mouse = np.divmod(np.arange(36), 12)
    values = 20 + random.normal(size=(3, 200))[organ] + 0.3 * random.normal(size=(36, 200))
    values[:, :16] += (np.array(shift)[organ] * (mouse >= 6))[:, None]
    names = np.array(["gut", "heart", "liver"])[organ]
    return labelled(values, np.where(mouse >= 6, "treated", "control"), organ=names, mouse=mouse)


def respond(data, **options):
    return pcabga.response(data, "group", by="organ", subject="mouse", method="pca", **options)


def test_each_stratum_has_the_markers_and_the_test_of_its_own_analysis():
    data = organs()
    found = respond(data, reference="control")
    for organ in ("gut", "heart"):
        part = {"keep": {"organ": organ}, "method": "pca"}
        alone = pcabga.markers(data, "group", reference="control", **part)
        np.testing.assert_allclose(found.marker_t.sel(stratum=organ), alone.marker_t, rtol=1e-8)
        assert found.p_value.sel(stratum=organ) == pcabga.permutation_test(data, "group", scale=False, **part).p_value
    assert list(found.q_value <= 0.05) == [True, False, True]
    assert "2 of 3 strata respond" in pcabga.summarise(found)


def test_the_effect_size_is_the_true_distance_where_the_plain_one_is_too_large():
    found = [respond(organs(seed), n_permutations=1) for seed in range(10)]
    corrected = np.mean([result.effect_size for result in found], axis=0)
    plain = np.mean([np.linalg.norm(result.marker_effect.sel(group="treated"), axis=1) for result in found], axis=0)
    np.testing.assert_allclose(corrected, [12, 0, 4], atol=0.5)
    assert plain[1] > 2


def test_a_stratum_that_is_too_small_is_named_and_the_rest_go_on():
    data = organs()
    found = respond(data.isel(sample=(data.organ != "heart") | (data.mouse < 7)))
    assert list(found.effect_size.isnull()) == [False, True, False]
    assert found.marker_units.sel(stratum="heart").values.tolist() == [6, 1]
    assert "Left out heart" in found.attrs["notices"]
    np.testing.assert_allclose(found.effect_size[[0, 2]], respond(data).effect_size[[0, 2]])


def test_samples_with_no_stratum_are_left_out():
    data = organs()
    unknown = data.assign_coords(organ=data.organ.where(data.organ != "gut", ""))
    xr.testing.assert_allclose(respond(unknown).effect_size, respond(data).effect_size[1:])


def test_one_library_a_condition_is_refused_with_the_way_out():
    cells = tissue(0)
    cells = cells.assign_coords(donor=cells.group)
    with pytest.raises(pcabga.InputError, match=r"No stratum .* can be tested.*`subject=False`"):
        pcabga.response(cells, "group", by="kind")
    described = pcabga.response(cells, "group", by="kind", subject=False, n_permutations=19)
    assert "Cells were counted as independent" in described.attrs["notices"]


def test_sparse_and_streamed_cells_give_the_same_response():
    cells = tissue(0, n_cells=8, effect=1.5)
    expected = pcabga.response(cells, "group", by="kind")
    assert expected.marker_units.values.tolist() == [[8, 8]] * 3
    for form in (as_sparse(cells), cells.copy(data=dask.array.from_array(cells.values, chunks=(70, -1)))):
        found = pcabga.response(form, "group", by="kind")
        for name in ("effect_size", "p_value", "marker_t"):
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-6, atol=1e-9)
