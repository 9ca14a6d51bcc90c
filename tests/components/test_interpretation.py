import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA

import pcabga
from pcabga import InputError
from pcabga.components.rank_tests import normalised_mutual_information, rank_sum_p
from tests.literal import assert_close
from tests.studies import labelled, modules, noise


@pytest.fixture(scope="module")
def planted():
    data, sets = modules()
    return data, sets, pcabga.interpret_pca(data, gene_sets=sets)


def test_diabetes_has_the_reference_values(diabetes):
    result = pcabga.interpret_pca(diabetes, floor=1, log2=True)
    assert result.variance_ratio.values[:3] == pytest.approx([0.863045, 0.026228, 0.011082], abs=5e-7)
    assert abs(result.extreme).sum("gene").values[:4].tolist() == [65, 95, 133, 88]
    assert result.sizes["pc"] == 34


@pytest.mark.parametrize(("classes", "published"), [((3, 7, 7), 0.682977), ((1, 16), 0.539481), ((17,), 0)])
def test_nmi_has_the_published_values(classes, published):
    table = np.eye(len(classes))[np.repeat(np.arange(len(classes)), classes)]
    assert normalised_mutual_information(table) == pytest.approx(published, abs=5e-7)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20), st.lists(st.integers(0, 5), min_size=1, max_size=20))
def test_rank_sum_p_values_equal_scipys_with_ties(first, second):
    values, is_first = np.array(first + second, dtype=float), np.arange(len(first + second)) < len(first)
    assert rank_sum_p(values, is_first) == pytest.approx(stats.ranksums(first, second).pvalue, rel=1e-12)


def test_components_extremes_and_directions_follow_their_definitions():
    data = modules()[0].round(1)
    result, pca = pcabga.interpret_pca(data), PCA().fit(data.values.T)
    assert_close(result.variance_ratio, pca.explained_variance_ratio_)
    assert_close(abs(result.gene_score), abs(pca.transform(data.values.T)))
    tail = stats.norm.sf(stats.zscore(result.gene_score.values, ddof=1))
    np.testing.assert_array_equal(result.extreme, (tail <= 0.001) * 1 - (tail >= 0.999))
    for pc in (2, 3, 9):
        high, low = (data.values[:, result.extreme.sel(pc=pc) == sign] for sign in (1, -1))
        p = stats.ranksums(high, low, axis=1).pvalue
        np.testing.assert_allclose(result.direction_p.sel(pc=pc), p, rtol=1e-10)
        np.testing.assert_array_equal(result.direction.sel(pc=pc), np.sign(high.mean(1) - low.mean(1)) * (p <= 0.05))


def test_three_planted_modules_are_recovered_with_their_covariates_and_gene_sets(planted):
    data, sets, result = planted
    assert result.is_level.values.tolist() == [True] + [False] * 31
    for pc, name in ((2, "sex"), (3, "tissue"), (4, "age")):
        found, one = set(data.gene.values[result.extreme.sel(pc=pc) != 0]), result.sel(pc=pc)
        assert len(found & set(sets[name])) / len(found | set(sets[name])) > 0.9
        assert one.covariate.values[one.covariate_q <= 0.05].tolist() == [name]
        assert one.gene_set.values[(one.gene_set_q <= 0.05).any("side")].tolist() == [name]
        assert f"PC{pc} with {name}" in pcabga.summarise(result)


def test_covariate_and_gene_set_statistics_equal_scipys(planted):
    data, sets, result = planted
    direction, age = result.direction.sel(pc=4).values, data.age.values
    expected = stats.ranksums(age[direction == 1], age[direction == -1]).pvalue
    assert float(result.covariate_rank_sum_p.sel(pc=4, covariate="age", contrast="Up-Down")) == pytest.approx(expected)
    for pc, name in ((2, "sex"), (7, "random3"), (9, "age")):
        high, members = set(data.gene.values[result.extreme.sel(pc=pc) == 1]), set(sets[name])
        expected = stats.hypergeom.sf(len(high & members) - 1, 3000, len(members), len(high))
        assert float(result.gene_set_p.sel(pc=pc, side="high", gene_set=name)) == pytest.approx(
            expected, rel=1e-12, abs=0
        )
    for kind in ("covariate", "gene_set"):
        p, q = result[f"{kind}_p"].values, result[f"{kind}_q"].values
        np.testing.assert_allclose(q[~np.isnan(p)], stats.false_discovery_control(p[~np.isnan(p)]))


def test_shuffled_covariates_give_false_findings_at_the_stated_rate():
    data, runs = modules(n_genes=600)[0], []
    for seed in range(60):
        order = np.random.default_rng(seed).permutation(32)
        shuffled = {name: ("sample", data[name].values[order]) for name in ("sex", "age")}
        runs.append(
            pcabga.interpret_pca(
                data.drop_vars("tissue").assign_coords(shuffled), n_extreme=20, n_components=8, seed=seed
            )
        )
    assert np.mean([(run.covariate_q <= 0.05).any() for run in runs]) <= 0.1
    assert np.mean([run.covariate_p <= 0.05 for run in runs]) <= 0.065


def test_ids_and_covariates_with_holes_give_defined_results():
    data = modules(n_genes=600)[0]
    holed = {"sex": np.where(np.arange(32) < 5, None, data.sex), "age": data.age.where(data.age < 60).values}
    extra = {"barcode": data["sample"].values, "empty": np.full(32, np.nan), "same": ["x"] * 32}
    result = pcabga.interpret_pca(
        data.assign_coords({k: ("sample", v) for k, v in (holed | extra).items()}), n_extreme=25
    )
    assert result.covariate_nmi.sel(covariate="barcode").max() > 0.5
    assert set(result.covariate.values[(result.covariate_q <= 0.05).any("pc")]) == {"sex", "tissue", "age"}


def test_probes_are_mapped_to_symbols_which_count_once(planted):
    data, _, _ = planted
    symbols = {probe: f"SYM{j // 2} /// other" for j, probe in enumerate(data.gene.values[:2000])}
    sets = {"sex": [f"SYM{j}" for j in range(30)]}
    by_chip = pcabga.interpret_pca(data, gene_sets=sets, symbols=symbols)
    annotated = data.assign_coords(symbol=("gene", [symbols.get(probe, "---") for probe in data.gene.values]))
    xr.testing.assert_equal(
        pcabga.interpret_pca(annotated, gene_sets=sets, symbols="symbol").gene_set_p, by_chip.gene_set_p
    )
    assert (int(by_chip.gene_set_background), by_chip.gene_set_overlap.sel(pc=2).values.tolist()) == (
        1000,
        [[15], [15]],
    )
    with pytest.raises(InputError, match="`chip`"):
        pcabga.interpret_pca(data, gene_sets=sets)


def test_duplicate_samples_give_null_components_that_are_not_findings():
    data = modules(n_genes=600)[0]
    data[16:] = data[:16].values
    result = pcabga.interpret_pca(data, n_extreme=10)
    assert abs(result.extreme).sum("gene").values.tolist() == [20] * 16 + [0] * 16
    assert result.covariate_q[16:].isnull().all()
    assert "16 components had no variance" in pcabga.summarise(result)


def test_empty_extreme_sets_leave_every_sample_flat():
    result = pcabga.interpret_pca(noise((3, 3), 50, 0), threshold=1e-9)
    assert not result.extreme.any()
    assert not result.direction.any()
    assert "No covariate goes with any component" in pcabga.summarise(result)


def test_the_order_of_genes_and_samples_changes_nothing(planted):
    data, sets, result = planted
    backwards = pcabga.interpret_pca(data[::-1, ::-1].T, gene_sets=sets)
    xr.testing.assert_allclose(backwards.sortby(["gene", "sample"]), result, atol=1e-8)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (2 ** noise((4,), 50, 0), {}, "need log2 values.*`log2=True`"),
        (labelled(np.ones((5001, 3))), {}, "limit is 5,000"),
        (noise((4,), 50, 0), {"threshold": 0.7}, "`threshold`"),
        (noise((4,), 50, 0), {"n_extreme": 26}, "at most half"),
        (noise((4,), 50, 0), {"n_extreme": 2, "threshold": 0.1}, "not both"),
        (noise((4,), 50, 0) * 0, {}, "no components"),
        (noise((1,), 50, 0), {}, "two samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_way_forward(data, options, message):
    with pytest.raises(InputError, match=message):
        pcabga.interpret_pca(data, **options)
