import io
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text

import pcabga
from pcabga.pl.crowding import thinned
from tests.studies import study


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def marked_points(ax, hollow):
    lines = [line for line in ax.lines if line.get_linestyle() == "None"]
    return np.vstack([line.get_xydata() for line in lines if (line.get_markerfacecolor() == "none") == hollow])


def test_scores_are_cross_validated_unless_fitted_ones_are_asked_for(results):
    model = results["four groups"][1]
    for fitted, name in ((False, "cv_score"), (True, "score")):
        _, given = pyplot.subplots()
        ax = pcabga.pl.scores(model, (1, 3), fitted=fitted, ax=given)
        assert ax is given
        np.testing.assert_allclose(np.sort(marked_points(ax, False), axis=0), np.sort(model[name][:, [0, 2]], axis=0))
    assert (len(ax.patches), len(marked_points(ax, True))) == (4, 5)
    assert ax.get_ylabel() == f"Axis 3 ({float(model.eigenvalue[2] / model.total_inertia):.1%} of the variation)"


def test_two_groups_get_a_strip_with_the_decision_boundary(results):
    model = results["two groups"][1]
    (boundary,) = [line for line in pcabga.pl.scores(model).lines if line.get_linestyle() == "--"]
    assert boundary.get_xdata()[0] == model.threshold[0, 0]


def test_a_group_keeps_its_colour_across_figures(results):
    model = results["four groups"][1]

    def colours(ax):
        key = ax.get_legend()
        return {
            text.get_text(): to_hex(line.get_color()) for text, line in zip(key.texts, key.legend_handles, strict=True)
        }

    expected = colours(pcabga.pl.scores(model))
    assert [colours(pcabga.pl.biplot(model))[g] for g in "ABCD"] == [expected[g] for g in "ABCD"]
    assert [to_hex(band.get_facecolor()) for band in pcabga.pl.heatmap(model).patches] == [expected[g] for g in "ABCD"]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(
    ("kind", "plot"),
    [
        ("twenty groups", "scores"),
        ("four groups", "biplot"),
        ("two groups", "biplot"),
        ("interpretation", "extreme_genes"),
    ],
)
def test_labels_do_not_collide(results, kind, plot):
    ax = getattr(pcabga.pl, plot)(results[kind][1])
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(label) for label in ax.texts if label.get_visible()]
    assert len(boxes) >= 0.9 * len(ax.texts) > 5
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("plot", ["biplot", "top_genes", "heatmap"])
def test_dollar_signs_are_not_formulas(results, plot):
    picture = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        getattr(pcabga.pl, plot)(results["two groups"][1]).figure.savefig(picture, format="svg")
    assert ">$x_1$<" in picture.getvalue()


def test_a_figure_of_the_wrong_result_says_what_it_needs(results):
    with pytest.raises(pcabga.InputError, match="Pass the result of permutation_test"):
        pcabga.pl.permutations(results["fit only"][0])
    with pytest.raises(pcabga.InputError, match="no axis 9"):
        pcabga.pl.scores(results["fit only"][0], (1, 9))


def test_the_discriminant_rule_gets_no_boundary_on_an_axis_that_it_does_not_use(results):
    model = results["two groups"][1]
    other = model.assign_attrs(parameters=model.attrs["parameters"].replace('"threshold"', '"discriminant"'))
    assert [line for line in pcabga.pl.scores(other).lines if line.get_linestyle() == "--"] == []


def test_a_number_colours_the_samples_on_a_scale():
    result = pcabga.ordinate(study(age=np.linspace(20.5, 70.5, 18)))
    (dots,) = pcabga.pl.scores(result, color="age").collections
    np.testing.assert_allclose(dots.get_offsets(), result.score[:, :2])
    np.testing.assert_allclose(dots.get_array(), result.obs_age)


@pytest.fixture(scope="module")
def with_a_rare_far_group():
    data = study((150, 150, 150, 6))
    data[-6:, :3] *= 300
    return pcabga.bga(data, "group", method="pca", scale=False, values="as-is", rule="centroid", cv=None)


def test_a_few_far_samples_do_not_squash_the_rest(with_a_rare_far_group):
    model = with_a_rare_far_group
    ax = pcabga.pl.scores(model)
    ax.figure.canvas.draw()
    across = (ax.transData + ax.transAxes.inverted()).transform(model.score[:, :2])[:, 0]
    assert np.ptp(across[:-6]) > 0.2 > 10 * np.ptp(model.score.values[:-6, 0]) / np.ptp(model.score.values[:, 0])
    assert 0 < across.min() < across.max() < 1
    assert ax.get_xlabel().endswith("ends compressed")


def test_labels_lie_off_the_samples_and_centroids(srbct):
    model = pcabga.bga(srbct[0], "group", rule="centroid")
    ax = pcabga.pl.scores(model)
    ax.figure.canvas.draw()
    marked = np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() != "None"])
    assert [Text.get_window_extent(label).count_contains(ax.transData.transform(marked)) for label in ax.texts] == [
        0
    ] * 4
    assert all(label.get_visible() for label in ax.texts)


def test_thinning_keeps_proportions_and_all_of_a_rare_group():
    codes = np.repeat([0, 1, 2], [600_000, 200_000, 14])
    kept = np.bincount(codes[thinned(codes, 20_000)])
    np.testing.assert_allclose(kept, [15_000, 5_000, 14], rtol=0.04)


@pytest.mark.parametrize("kind", ["four groups", "interpretation"])
def test_eigenvalue_bars_are_each_axis_share(results, kind):
    result = results[kind][1]
    shares = result.variance_ratio if kind == "interpretation" else result.eigenvalue / result.total_inertia
    np.testing.assert_allclose([bar.get_height() for bar in pcabga.pl.eigenvalues(result).patches], shares)


def test_top_genes_are_the_ends_of_an_axis_and_no_groups_markers(results):
    model = results["twenty groups"][1]
    signed = (model.contribution * np.sign(model.loading)).sel(axis=2).to_series().sort_values(ascending=False)
    expected = signed.iloc[[0, 1, 2, -3, -2, -1]]
    ax = pcabga.pl.top_genes(model, 2, n_genes=3)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(expected.index)
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], expected)
    assert [text.get_text() for text in ax.get_legend().texts] == ["positive end", "negative end"]


def test_a_biplot_puts_each_labelled_gene_along_its_weighted_loading(results):
    model = results["twenty groups"][1]
    labels = pcabga.pl.biplot(model).texts
    loadings = (model.loading * np.sqrt(model.gene_weight)).sel(gene=[label.get_text() for label in labels])[:, :2]
    stretch = np.array([label.xy for label in labels]) / loadings.values
    np.testing.assert_allclose(stretch, abs(stretch[0, 0]))


def test_the_heat_map_has_each_named_genes_standardised_values():
    data = study()
    model = pcabga.bga(data, "group", values="as-is", rule="centroid")
    ax = pcabga.pl.heatmap(model, n_genes=8)
    values = data.sel(gene=[label.get_text() for label in ax.get_yticklabels()], sample=model.shown_sample.values)
    np.testing.assert_allclose(ax.images[0].get_array(), ((values - values.mean("sample")) / values.std("sample")).T)


@pytest.mark.parametrize("which", ["cv", "test"])
def test_a_sweep_draws_each_settings_accuracy_and_interval(results, which):
    result = results["sweep"][1]
    ax = pcabga.pl.sweep(result, which)
    settings = result.stack(setting=["ordination", "ranking"]).transpose("setting", "n_genes", ...)
    solid = [line.get_ydata() for line in ax.lines if line.get_linestyle() == "-"]
    np.testing.assert_allclose(solid, settings[f"{which}_accuracy"])
    lows = [[segment[0, 1] for segment in bars.get_segments()] for bars in ax.collections]
    np.testing.assert_allclose(lows, settings[f"{which}_accuracy_low"])
