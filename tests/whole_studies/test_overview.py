import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist

import pcabga
from calibration.studies import arrays, labelled, pairs

UNSCALED = {"method": "pca", "scale": False}


def named(flags):
    return list(flags.sample.values[flags.values])


def counts(seed=0, depths=1.0):
    random = np.random.default_rng(seed)
    means = np.geomspace(0.5, 3000, 1500) * random.lognormal(0, 0.2, (12, 1500))
    return labelled(random.poisson(means * np.reshape(depths, (-1, 1))))


def test_distributions_distances_tree_and_axes_are_the_literal_ones():
    data = arrays(0, (6, 7), effect=1)
    result = pcabga.overview(data, **UNSCALED)
    assert_allclose(result.sample_percentile, np.percentile(data, result.percentile, axis=1).T)
    assert_allclose(result.depth, data.sum("gene"))
    ordered = data.sel(sample=result.mapped_sample.values)
    assert_allclose(result.distance, cdist(ordered, ordered), atol=1e-9)
    assert_allclose(result.branch_height, linkage(pdist(data), "average")[:, 2])
    assert_allclose(result.score, pcabga.ordinate(data, n_axes=10, **UNSCALED).score)
    assert (ordered.group.values[1:] != ordered.group.values[:-1]).sum() == 1


@given(st.integers(0, 99), st.sampled_from([None, "group"]))
def test_an_outlier_a_duplicate_and_a_wrong_label_are_each_named_and_nothing_else(seed, groups):
    data, random = arrays(seed, (10, 12), effect=2.5), np.random.default_rng([seed, 1])
    data[1] += random.normal(0, 1.5, 1000)
    data[13] = data.values[12] + random.normal(0, 0.1, 1000)
    data["group"].values[5] = "B"
    result = pcabga.overview(data, groups)
    assert named(result.is_outlier) == ["s1"]
    assert result.duplicate_of.to_series()[lambda twin: twin != ""].to_dict() == {"s12": "s13", "s13": "s12"}
    assert named(result.sits_with.sel(annotation="group") != "") == ["s5"]
    for sentence in ("s1 (", "s12 and s13", "s5 (B) sits with A"):
        assert sentence in result.notices


def test_faults_planted_in_a_real_study_are_found(real):
    data = real("bladder").transpose("sample", "gene").copy()
    assert not pcabga.overview(data, "cancer").notices
    ids, random = data.sample.values, np.random.default_rng(0)
    data[20] = random.permutation(data.values[20])
    data[31] = data.values[30] + random.normal(0, 0.1, data.sizes["gene"])
    result = pcabga.overview(data, "cancer")
    assert (named(result.is_outlier), named(result.duplicate_of != "")) == ([ids[20]], [ids[30], ids[31]])


def test_a_small_distinct_group_and_the_partner_of_a_failed_sample_are_no_outliers():
    assert not pcabga.overview(arrays(0, (2, 20), effect=10).drop_vars("group")).is_outlier.any()
    data = pairs(0)
    data[0] += np.random.default_rng(1).normal(0, 2, 1000)
    assert named(pcabga.overview(data).is_outlier) == ["s0"]


def test_a_batch_that_carries_part_of_a_class_toward_another_puts_no_label_in_doubt():
    data = arrays(0, (20, 20), effect=2)
    data[20:24, :50] += 2
    assert named(pcabga.overview(data).sits_with.sel(annotation="group") != "") == ["s20", "s21", "s22", "s23"]
    data[20:24, 50:100] += 2
    assert (pcabga.overview(data).sits_with == "").all()


def test_a_shallow_library_and_a_sample_full_of_gaps_are_named():
    assert not pcabga.overview(counts(depths=np.linspace(0.4, 1.6, 12))).is_shallow.any()
    assert named(pcabga.overview(counts(depths=[0.05, *[1] * 11])).is_shallow) == ["s0"]
    holed = arrays(0, (6, 6)) - 9
    holed[3, :600] = np.nan
    result = pcabga.overview(holed)
    assert (named(result.is_sparse), float(result.missing_fraction[3])) == (["s3"], 0.6)


def test_an_array_that_is_brighter_throughout_is_named():
    data = arrays(0, (6, 6))
    data[2] += 1.5
    assert named(pcabga.overview(data).is_shifted) == ["s2"]


def test_of_many_samples_the_map_keeps_the_suspects():
    data = labelled(np.random.default_rng(0).normal(10, 1, (450, 100)))
    data[449] += np.random.default_rng(1).normal(0, 2.5, 100).clip(-5, 5)
    result = pcabga.overview(data)
    assert result.distance.shape == (400, 400)
    assert named(result.is_outlier) == ["s449"]
    assert "s449" in result.mapped_sample


def test_too_few_samples_are_not_judged():
    assert "none can be said to stand out" in pcabga.summarise(pcabga.overview(arrays(0, (2, 2))))
    with pytest.raises(pcabga.InputError, match="takes 3"):
        pcabga.overview(arrays(0, (1, 1)))


def test_figures_draw_the_percentiles_the_depths_and_the_clustered_map():
    data = counts(depths=[0.05, *[1] * 11]).assign_coords(kind=("sample", list("ab") * 6))
    result = pcabga.overview(data)
    boxes = pcabga.pl.distributions(result).collections[1].get_segments()
    by_kind = result.sample_percentile.sel(percentile=[25, 75]).values[np.argsort(data.kind.values, kind="stable")]
    assert_allclose(np.array(boxes)[:, :, 1], by_kind)
    ax = pcabga.pl.depths(result)
    points = np.vstack([line.get_xydata() for line in ax.lines])
    assert_allclose(np.sort(points, axis=0), np.sort([data.sum("gene"), (data == 0).mean("gene")]).T)
    assert [text.get_text() for text in ax.texts] == ["s0"]
    ax = pcabga.pl.distances(result)
    assert_allclose(ax.images[0].get_array().filled(0), result.distance, atol=1e-9)
    band = ax.images[1].get_array()[0]
    kinds = data.kind.sel(sample=result.mapped_sample.values).values
    assert list((band == band[0]).all(axis=1)) == list(kinds == kinds[0])
    first_branch = ax.collections[0].get_segments()[0]
    nearest = np.argwhere(result.distance.values == result.distance.where(result.distance > 1e-6).min().item())[0]
    assert sorted(first_branch[[0, 3], 0]) == sorted(nearest)
