"""What `interpret` and `stability` say is there, on studies where it is known."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pcabga
from calibration.components import background, induced, noisy_arrays, three_components
from pcabga import InputError
from tests.literal import assert_close
from tests.studies import labelled, modules


def test_a_covariate_is_named_though_every_sample_is_flat():
    result = pcabga.interpret_pca(induced(0) + 3 * (induced(0) - background(0)))
    assert not result.direction.sel(pc=2).any()
    assert result.covariate_nmi.sel(pc=2, covariate="group") == 0
    assert "PC2 with group" in pcabga.summarise(result)


def test_the_shares_are_kruskal_and_wallis_and_spearmans():
    data = modules(n_genes=600)[0].assign_coords(site=("sample", np.array(list("abc"))[np.arange(32) % 3]))
    result = pcabga.interpret_pca(data)
    for pc in (2, 4, 9):
        weights, share = result.eigenvector.sel(pc=pc).values, result.covariate_share.sel(pc=pc)
        by_site = stats.kruskal(*(weights[data.site == site] for site in "abc"))
        assert float(share.sel(covariate="site")) == pytest.approx(by_site.statistic / 31)
        assert float(share.sel(covariate="age")) == pytest.approx(stats.spearmanr(weights, data.age).statistic ** 2)


def test_the_p_value_of_a_perfect_split_is_near_the_exact_one():
    result = pcabga.interpret_pca(induced(0)[6:14], covariates="group")
    assert float(result.covariate_p.sel(pc=2, covariate="group")) == pytest.approx(2 / 70, rel=0.5)


def test_the_overall_level_goes_with_no_covariate():
    data = background(0)
    data[:10] *= 1.2
    result = pcabga.interpret_pca(data)
    assert result.is_level[0]
    assert "PC1 with" not in pcabga.summarise(result)


def test_broad_components_are_trusted_though_they_have_hardly_an_extreme_gene():
    data = three_components(0)
    assert "3 components (PC2, PC3, PC4) can be trusted" in pcabga.summarise(pcabga.noise_stability(data))
    halves = pcabga.subset_stability(data, "group")
    assert (halves.disjoint_recovery.sel(threshold=0.001)[1:4].fillna(0) < 0.5).all()
    assert "3 components (PC2, PC3, PC4) can be trusted" in pcabga.summarise(halves)


def test_score_recovery_falls_with_noise_as_theory_says():
    data = induced(0) + 3 * (induced(0) - background(0))
    variance = float(pcabga.interpret_pca(data).variance.sel(pc=2))
    result = pcabga.noise_stability(data, sigma=[0, 0.5, 1])
    np.testing.assert_allclose(result.score_recovery.sel(pc=2), np.sqrt(variance / (variance + result.sigma**2)), 0.01)


@pytest.mark.parametrize("seed", range(4))
def test_noisy_arrays_are_named_and_not_counted(seed):
    data = noisy_arrays(seed)
    for result in (pcabga.noise_stability(data, noise=[5]), pcabga.subset_stability(data, "group", sizes=[5])):
        assert set(result.lone_sample.values) == {"", "s0", "s10"}
        assert "mostly one sample" in pcabga.summarise(result)
        assert "No component can be trusted" in pcabga.summarise(result)


def test_a_noisy_array_does_not_hide_the_components_behind_it():
    data = three_components(0)
    data[3] += np.random.default_rng(0).normal(0, 3, data.sizes["gene"])
    assert "PC2 (s3) is mostly one sample" in pcabga.summarise(pcabga.interpret_pca(data))
    assert pcabga.noise_stability(data, noise=[5]).n_robust[0, 0] == 3
    assert pcabga.subset_stability(data, "group", sizes=[5]).disjoint_n_robust[0] == 3


def test_a_comparison_has_a_summary_and_a_report(cli, tmp_path):
    data = modules()[0]
    result = pcabga.compare_components(pcabga.interpret_pca(data), pcabga.interpret_pca(data[::-1][4:]))
    assert "PC2 with PC2, PC3 with PC3" in pcabga.summarise(result)
    pcabga.save(result, tmp_path / "both.nc")
    assert cli("report", "both.nc", "-o", "both.html").exit_code == 0
    assert "Best matches" in (tmp_path / "both.html").read_text()


def test_a_misspelt_annotation_is_an_error(cli, tmp_path):
    data = induced(0)
    data.to_pandas().T.to_csv(tmp_path / "logs.csv")
    data.group.to_series().to_csv(tmp_path / "sheet.csv")
    assert "PC2 with group" in cli("interpret", "logs.csv", "--samples", "sheet.csv", "--groups", "group").stdout
    mistaken = cli("interpret", "logs.csv", "--samples", "sheet.csv", "--groups", "gruop")
    assert mistaken.exit_code != 0
    assert "gruop" in mistaken.stderr
    with pytest.raises(InputError, match="gruop"):
        pcabga.interpret_pca(data, covariates=["gruop"])
    with pytest.raises(TypeError, match=r"interpret_pca\(\) got an unexpected keyword argument 'log'"):
        pcabga.interpret_pca(data, log=True)


def test_replicates_in_an_anndata_get_their_samples_weights():
    data = induced(0)
    obs = pd.DataFrame({"mouse": [f"m{i // 2}" for i in range(20)]}, index=data["sample"].values)
    adata = anndata.AnnData(data.values, obs=obs)
    pcabga.tl.interpret_pca(adata, replicates="mouse")
    expected = pcabga.interpret_pca(labelled(data.values.reshape(10, 2, -1).mean(axis=1))).eigenvector
    assert_close(adata.obsm["interpret_eigenvector"], expected.values.repeat(2, axis=0))
    assert "overall level" in pcabga.summarise(adata)
