"""Cells of one donor are never counted as independent, however few they are."""

import numpy as np
import pytest
from scipy import stats

import pcabga
from pcabga.results.cube import parameters_of
from pcabga_adapters.annotated_data import to_anndata
from tests.studies import labelled


def cells(n_each):
    """Six donors who differ, in two groups that do not."""
    random, donor = np.random.default_rng(0), np.repeat(np.arange(6), n_each)
    means = random.lognormal(-1.5, 1, 300) * random.lognormal(0, 0.8, (6, 300))
    place = np.tile(np.arange(n_each), 6)
    kind = np.where(place < 4, "rare", "common")
    return labelled(random.poisson(means[donor]), np.where(donor < 3, "A", "B"), donor=donor.astype(str), kind=kind)


@pytest.mark.parametrize(
    ("data", "options"), [(cells(40), {"keep": {"kind": ["rare"]}}), (to_anndata(cells(8)), {})], ids=["kept", "few"]
)
def test_a_few_cells_still_count_by_donor(data, options):
    result = pcabga.permutation_test(data, "group", **options)
    assert parameters_of(result)["subject"] == "donor"
    assert result.p_value >= 0.1 - 1e-12  # three against three can be split in ten ways


def test_sums_and_bulk_samples_that_are_mostly_zeros_are_not_cells():
    random = np.random.default_rng(0)
    bulk = labelled(random.poisson(np.repeat([0.05, 200], [70, 30]), (40, 100)), list("AB") * 20)
    sums = pcabga.pseudobulk(to_anndata(cells(8).assign_coords(own=("sample", np.arange(48)))), "own")
    for data in (to_anndata(bulk), sums):
        assert not parameters_of(pcabga.permutation_test(data, "group", n_permutations=9))["cells"]


def test_what_is_constant_within_donors_is_scored_against_the_donors_mean_weights():
    data = cells(40)
    result, by_cell = (pcabga.interpret_pca(data, n_components=4, subject=subject) for subject in (None, False))
    assert by_cell.covariate_p.sel(covariate="group").min() < 0.001
    assert result.covariate_p.sel(covariate="group").min() > 0.05
    means = result.eigenvector.values.reshape(6, 40, -1).mean(axis=1)[:, 1:]
    share = stats.kruskal(means[:3], means[3:]).statistic / 5
    np.testing.assert_allclose(result.covariate_share.sel(covariate="group")[1:], share)
    others = {"covariate": ["kind", "donor"]}
    np.testing.assert_array_equal(result.covariate_p.sel(others), by_cell.covariate_p.sel(others))
