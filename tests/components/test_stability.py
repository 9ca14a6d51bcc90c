import tracemalloc

import numpy as np
import pytest
import xarray as xr

import pcabga
from pcabga import InputError
from tests.studies import labelled, modules, noise


def extreme_sets(result, genes):
    return [set(result.gene.values[column != 0]) & genes for column in result.extreme.values.T]


def literal_overlap(first, second):
    jaccard = np.array([[len(a & b) / (len(a | b) or 1) for b in second] for a in first])
    best = [
        *(row.max() for row, a in zip(jaccard, first, strict=True) if a),
        *(c.max() for c, b in zip(jaccard.T, second, strict=True) if b),
    ]
    return jaccard, np.mean(best)


@pytest.mark.parametrize("threshold", [0.45, 0.01, 0.0001])
def test_the_comparison_equals_a_literal_version_on_python_sets(threshold):
    data = modules(n_genes=1000)[0]
    first, second = (pcabga.interpret_pca(part, threshold=threshold) for part in (data[:20, 50:], data[8:, 899::-1]))
    shared = set(data.gene.values[50:900])
    jaccard, overlap = literal_overlap(extreme_sets(first, shared), extreme_sets(second, shared))
    result = pcabga.compare_components(first, second)
    np.testing.assert_allclose(result.jaccard, jaccard)
    assert float(result.overlap) == pytest.approx(overlap)


def test_with_no_extreme_genes_at_all_the_overlap_is_missing():
    empty = pcabga.interpret_pca(noise((4,), 40, 0), threshold=1e-12)
    assert np.isnan(pcabga.compare_components(empty, empty).overlap)


def test_a_subset_repeat_is_the_comparison_of_two_real_subsets():
    data = modules(n_genes=600)[0][:5]
    result = pcabga.subset_stability(data, ["A"] * 5, sizes=[4], thresholds=[0.01], n_replicates=6)
    subsets = [pcabga.interpret_pca(data.drop_isel(sample=i), threshold=0.01) for i in range(5)]
    possible = [pcabga.compare_components(a, b).jaccard.values for a in subsets for b in subsets]
    for jaccard in result.jaccard.squeeze().values:
        assert any(np.allclose(jaccard, candidate) for candidate in possible)


def test_zero_noise_gives_overlap_one_and_overlap_falls_as_noise_grows():
    result = pcabga.noise_stability(modules()[0], noise=[0, 0.5, 2, 10])
    assert (result.overlap.sel(noise=0) == 1).all()
    assert (result.gene_recovery.sel(noise=0).fillna(1) == 1).all()
    # At the strictest threshold only the planted modules have extreme genes, and they survive all these levels.
    assert (result.overlap.sel(threshold=[0.01, 0.001]).mean("replicate").diff("noise") < 0).all()
    assert (result.chance_overlap < 0.05).all()


def test_the_defaults_are_the_papers_grids(diabetes):
    by_noise = pcabga.noise_stability(diabetes, floor=1, log2=True)
    assert by_noise.jaccard.sizes == {"noise": 8, "replicate": 5, "threshold": 3, "pc": 34, "other_pc": 34}
    np.testing.assert_allclose(by_noise.sigma, np.log2(diabetes.clip(1)).mean().item() * by_noise.noise / 100)
    by_subset = pcabga.subset_stability(diabetes, "group", floor=1, log2=True)
    assert (by_subset.subset_size.values.tolist(), by_subset.sizes["replicate"]) == (list(range(10, 18)), 10)
    assert (by_subset.overlap.sel(subset_size=17) == 1).all()
    np.testing.assert_allclose(by_subset.shared_fraction, by_subset.subset_size / 17, atol=0.06)
    assert by_subset.disjoint_overlap.mean() < by_subset.overlap.sel(subset_size=10).mean()


def test_planted_modules_are_robust_and_the_overall_level_is_not_counted():
    data, _ = modules()
    by_noise = pcabga.noise_stability(data)
    assert by_noise.pc.values[by_noise.robust.sel(noise=5, threshold=0.001)].tolist() == [2, 3, 4]
    assert "3 components (PC2, PC3, PC4) can be trusted at 5% noise" in pcabga.summarise(by_noise)
    assert by_noise.gene_recovery.sel(noise=5, threshold=0.001)[:180].mean() > 0.9
    assert int(pcabga.subset_stability(data, "sex").disjoint_n_robust.sel(threshold=0.001)) == 3


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gene_levels", [0, 2])
def test_pure_noise_has_no_robust_component(seed, gene_levels):
    data = noise((10, 10), 2000, seed) + gene_levels * np.random.default_rng(99).normal(size=2000)
    by_noise, by_subset = pcabga.noise_stability(data), pcabga.subset_stability(data, "group")
    assert by_noise.recovery.sel(noise=0.5, threshold=0.01).median() > 0.5
    assert by_noise.n_robust.sum() + by_subset.n_robust.sum() + by_subset.disjoint_n_robust.sum() == 0
    assert "No component can be trusted" in pcabga.summarise(by_subset)


def test_replicates_add_their_own_noise_level():
    data, random = modules(n_genes=600)[0], np.random.default_rng(0)
    repeats = xr.concat([data + random.normal(0, 0.35, data.shape) for _ in range(3)], "replicate")
    repeats[2, :10] = np.nan
    result = pcabga.noise_stability(repeats)
    assert result.sigma[result.noise_is_estimated].item() == pytest.approx(0.35, rel=0.02)
    assert result.sizes["noise"] == 9
    assert "the level of your replicates" in pcabga.summarise(result)


@pytest.mark.parametrize(
    "analyse", [pcabga.noise_stability, lambda data, **k: pcabga.subset_stability(data, "sex", **k)]
)
def test_the_seed_alone_decides_the_cube(analyse, monkeypatch):
    data = modules(n_genes=500)[0]
    expected = analyse(data, n_replicates=3)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    xr.testing.assert_identical(analyse(data[::-1, ::-1], n_replicates=3).sortby(["gene", "sample"]), expected)
    assert not analyse(data, n_replicates=3, seed=1).overlap.equals(expected.overlap)


def test_memory_grows_with_the_repeats_only_by_the_result():
    data, peaks = noise((8,), 20000, 0), []
    for n_replicates in (10, 60):
        tracemalloc.start()
        pcabga.noise_stability(data, n_replicates=n_replicates, noise=[1, 5])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_bad_input_names_the_way_forward():
    ratios = labelled(np.random.default_rng(0).normal(0.01, 1, (6, 100)), list("AAABBB"))
    with pytest.raises(InputError, match=r"log ratios.*`sigma="):
        pcabga.noise_stability(ratios)
    assert pcabga.noise_stability(ratios, sigma=[0.2]).sigma.item() == 0.2
    with pytest.raises(InputError, match=r"cannot take 4 samples from A, which has 3"):
        pcabga.subset_stability(ratios, "group", sizes=[4])
