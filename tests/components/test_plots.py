"""Each figure of the components draws the numbers of its result, in their places."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

import pcabga
from pcabga import pl
from pcabga.pl.style import HIGH, LOW, NEUTRAL
from tests.literal import assert_close
from tests.studies import modules

DATA = modules(n_genes=1000)[0]


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def result():
    return pcabga.interpret_pca(DATA, n_extreme=20)


@pytest.fixture(scope="module")
def by_noise():
    return pcabga.noise_stability(DATA, noise=[1, 5, 200], n_replicates=2)


@pytest.fixture(scope="module")
def by_subset():
    return pcabga.subset_stability(DATA, "sex", sizes=[6, 12], n_replicates=2)


def with_marker(ax, symbol):
    return next(line.get_xydata() for line in ax.lines if line.get_marker() == symbol)


def image(ax):
    return np.ma.filled(ax.images[0].get_array().astype(float), np.nan)


def test_eigenvector_draws_each_samples_weight_in_the_colour_of_its_direction(result):
    (bars,) = pl.eigenvector(result, 4).collections
    assert_close([segment[1] for segment in bars.get_segments()], np.c_[np.arange(32), result.eigenvector.sel(pc=4)])
    shades = {1: HIGH, 0: NEUTRAL, -1: LOW}
    assert list(map(to_hex, bars.get_colors())) == [to_hex(shades[d]) for d in result.direction.sel(pc=4).values]


def test_extreme_genes_are_drawn_at_their_scores_with_the_leading_ones_named(result):
    ax, scores = pl.extreme_genes(result, 3), result.gene_score.sel(pc=[2, 3])
    for symbol, sign in (("^", 1), ("v", -1), (".", 0)):
        assert_close(with_marker(ax, symbol), scores[result.extreme.sel(pc=3).values == sign])
    assert scores.sel(pc=3).idxmax().item() in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("order", ["original", "direction"])
def test_trajectories_draw_the_mean_of_each_ends_genes_over_the_named_samples(result, order):
    ax = pl.trajectories(result, 2, order=order)
    samples = [label.get_text() for label in ax.get_xticklabels()]
    for line, sign in zip((line for line in ax.lines if line.get_linewidth() > 2), (1, -1), strict=True):
        assert_close(
            line.get_ydata(), DATA.sel(sample=samples)[:, result.extreme.sel(pc=2).values == sign].mean("gene")
        )
    is_sorted = (np.diff(result.direction.sel(pc=2, sample=samples)) <= 0).all()
    assert is_sorted == (order == "direction")


def test_covariates_are_starred_at_the_components_that_they_drive(result):
    ax = pl.covariates(result)
    pcs, names = ([label.get_text() for label in labels] for labels in (ax.get_xticklabels(), ax.get_yticklabels()))
    starred = {(pcs[int(x)], names[int(y)]) for x, y in with_marker(ax, "*")}
    assert starred == {("2", "sex"), ("3", "tissue"), ("4", "age")}
    np.testing.assert_allclose(image(ax), -np.log10(result.covariate_q.sel(covariate=names)[:20].T))


def test_jaccard_draws_the_chosen_comparison_with_the_first_analysis_in_rows(result, by_noise, by_subset):
    drawn = image(pl.jaccard(by_noise, 200, threshold=0.01, replicate=2))
    assert_close(drawn, by_noise.jaccard.sel(noise=200, threshold=0.01, replicate=2))
    assert_close(image(pl.jaccard(by_subset)), by_subset.disjoint_jaccard.sel(threshold=0.001, replicate=1)[:16, :16])
    assert image(pl.jaccard(pcabga.compare_components(result, pcabga.interpret_pca(DATA[:10])))).shape == (32, 10)


def test_overlap_draws_each_thresholds_mean_and_chance_against_the_levels(by_noise, by_subset):
    lines = pl.overlap(by_noise).lines
    assert_close([line.get_xdata() for line in lines], np.tile([1, 5, 200], (6, 1)))
    np.testing.assert_allclose([line.get_ydata() for line in lines[::2]], by_noise.overlap.mean("replicate").T)
    np.testing.assert_allclose([line.get_ydata() for line in lines[1::2]], by_noise.chance_overlap.T)
    lines = pl.overlap(by_subset).lines
    assert_close(lines[2].get_xydata(), [[8, by_subset.disjoint_overlap.sel(threshold=0.01).mean()]])
    assert_close(lines[-1].get_ydata(), by_subset.shared_fraction)


def test_recovery_has_dots_on_the_planted_components_until_noise_drowns_them(by_noise, by_subset):
    ax = pl.recovery(by_noise)
    assert_close(image(ax), by_noise.score_recovery)
    assert with_marker(ax, "o").tolist() == [[pc, row] for row in (0, 1) for pc in (2, 3, 4)]
    np.testing.assert_allclose(image(pl.recovery(by_noise, threshold=0.01)), by_noise.recovery.sel(threshold=0.01))
    ax = pl.recovery(by_subset)
    assert ax.get_yticklabels()[0].get_text() == "8, disjoint"
    np.testing.assert_allclose(image(ax)[0], by_subset.disjoint_score_recovery)


def test_trajectories_say_how_many_of_the_extreme_genes_they_draw(result):
    def said(shown):
        return pl.trajectories(shown, 2).get_legend().texts[0].get_text()

    assert said(pcabga.interpret_pca(DATA, n_extreme=41)) == "41 high genes"
    high = result.gene[result.extreme.sel(pc=2) > 0].values
    assert said(result.drop_sel(shown_gene=high[:5])) == "15 of the 20 high genes"


def test_trajectories_call_values_log2_only_where_logs_were_taken(result):
    assert "log2" not in pl.trajectories(result, 2).get_ylabel()
    assert "log2" in pl.trajectories(pcabga.interpret_pca(2**DATA, log2=True), 2).get_ylabel()


def test_the_table_of_subsets_has_the_disjoint_halves_that_the_finding_is_about(by_subset):
    fewer = by_subset.assign(disjoint_robust=by_subset.disjoint_robust & (by_subset.pc == 2))
    lines = pcabga.summarise(fewer, full=False).splitlines()
    assert lines[2].startswith("* 1 component (PC2) can be trusted between disjoint halves")
    assert [line.split()[-1] for line in lines if "8, disjoint" in line] == ["1"]
