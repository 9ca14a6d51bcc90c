import io
from itertools import combinations

import anndata
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from scipy import sparse

import pcabga
from pcabga.pl.crowding import thinned
from pcabga.pl.style import COLOURS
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
    expected = legend_colours(pcabga.pl.scores(model))
    assert [legend_colours(pcabga.pl.biplot(model))[g] for g in "ABCD"] == [expected[g] for g in "ABCD"]
    assert [to_hex(band.get_facecolor()).upper() for band in pcabga.pl.heatmap(model).patches] == [
        expected[g] for g in "ABCD"
    ]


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
    hidden = [Text.get_window_extent(label).count_contains(ax.transData.transform(marked)) for label in ax.texts]
    assert hidden == [0] * (4 + int((model.cv_predicted != model.label).sum()))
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


def legend_colours(ax):
    key = ax.get_legend()
    return {text.get_text(): line.get_color() for text, line in zip(key.texts, key.legend_handles, strict=True)}


def test_groups_take_their_colours_in_the_order_of_the_result():
    data = study()
    model = pcabga.bga(data, "group", rule="centroid").assign_coords(obs_kind=("sample", data.group.values))
    model, expected = model.sel(group=list("CAB")), dict(zip("CAB", COLOURS, strict=False))
    for ax in (pcabga.pl.scores(model), pcabga.pl.scores(model, color="kind"), pcabga.pl.gene_values(model)):
        assert expected.items() <= legend_colours(ax).items()


@pytest.mark.parametrize("sizes", [(8, 8), (6, 6, 6)])
def test_miscalled_samples_are_crossed_where_they_lie_and_named(sizes):
    data = study(sizes, effect=3)
    wrong = data.assign_coords(group=("sample", ["B", *data.group.values[1:]]))
    model = pcabga.bga(wrong, "group", rule="centroid")
    ax = pcabga.pl.scores(model)
    (cross,) = ax.collections[0].get_offsets()
    assert cross[0] == model.cv_score[0, 0]
    assert (marked_points(ax, False) == cross).all(axis=1).any()
    assert data["sample"].values[0] in [label.get_text() for label in ax.texts]
    assert not pcabga.pl.scores(pcabga.bga(data, "group", rule="centroid")).collections


def shades_by_place(ax):
    (dots,) = ax.collections
    return np.asarray(dots.get_array())[np.argsort(dots.get_offsets()[:, 0])]


@pytest.mark.parametrize("source", [{}, {"layer": "doubled"}, {"use_raw": True}])
def test_a_gene_colours_the_cells_from_the_matrix_that_the_key_names(source):
    data = study()
    adata = anndata.AnnData(data.to_pandas(), obs=data.group.to_series().to_frame())
    adata.layers["doubled"], adata.raw = sparse.csr_matrix(2 * adata.X), anndata.AnnData(3 * data.to_pandas())
    pcabga.tl.bga(adata, "group", rule="centroid", key_added="other")
    pcabga.tl.bga(adata, "group", rule="centroid", key_added="mine", **source)
    values = data[:, 30].values * (2 if "layer" in source else 3 if source else 1)
    across = pcabga.tl.result(adata, "mine").score.values[:, 0]
    ax = pcabga.pl.scores(adata, fitted=True, color=data.gene.values[30], key="mine")
    np.testing.assert_allclose(shades_by_place(ax), values[np.argsort(across)])


def test_a_result_colours_by_the_genes_that_it_keeps_and_refuses_others():
    data = study(n_genes=400)
    model = pcabga.bga(data, "group", values="as-is", rule="centroid", cv=None)
    kept, other = model.shown_gene.values[0], model.indexes["gene"].difference(model.shown_gene.values)[0]
    expected = data.sel(gene=kept).values[np.argsort(model.score.values[:, 0])]
    np.testing.assert_allclose(shades_by_place(pcabga.pl.biplot(model, color=kept)), expected)
    with pytest.raises(pcabga.InputError, match="leading genes alone"):
        pcabga.pl.scores(model, color=other)
    with pytest.raises(pcabga.InputError, match="no sample annotation or gene 'typo'"):
        pcabga.pl.scores(model, color="typo")


def test_long_ids_are_drawn_whole_and_leave_room_for_the_plot():
    data = study()
    ids = [f"{'k__Bacteria;p__Firmicutes;' * 5}s__{number}" for number in range(data.sizes["gene"])]
    ax = pcabga.pl.heatmap(pcabga.bga(data.assign_coords(gene=ids), "group", rule="centroid", cv=None), n_genes=12)
    ax.figure.canvas.draw()
    labels = ax.get_yticklabels()
    assert len({label.get_text().replace("\n", "") for label in labels} & set(ids)) == 12
    assert min(label.get_window_extent().x0 for label in labels) >= 0
    assert ax.bbox.width > 3 * ax.figure.dpi


@pytest.mark.parametrize("sizes", [(25, 25), (70, 70)])
def test_the_tree_names_an_outlier_in_its_own_row(sizes):
    data = study(sizes)
    data[7, ::2] *= 4
    result = pcabga.overview(data)
    ax = pcabga.pl.distances(result)
    named = {label.get_text(): row for label, row in zip(ax.get_yticklabels(), ax.get_yticks(), strict=True)}
    assert data["sample"].values[7] in named
    assert list(result.mapped_sample.values[list(named.values())]) == list(named)
