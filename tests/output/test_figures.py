import io
import os
import shutil
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text

import pcabga
from tests.output.conftest import AWKWARD_GENES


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
    assert ax.get_ylabel() == f"Axis 3 ({float(model.eigenvalue[2] / model.total_inertia):.1%} of inertia)"


def test_two_groups_get_a_strip_with_the_decision_boundary(results):
    model = results["two groups"][1]
    (boundary,) = [line for line in pcabga.pl.scores(model).lines if line.get_linestyle() == "--"]
    assert boundary.get_xdata()[0] == model.threshold[0, 0]


def test_a_group_keeps_its_colour_across_figures(results):
    model = results["four groups"][1]

    def colours(ax):
        key = ax.get_legend()
        return {
            text.get_text().removeprefix("toward "): to_hex(line.get_color())
            for text, line in zip(key.texts, key.legend_handles, strict=True)
        }

    expected = colours(pcabga.pl.scores(model))
    assert colours(pcabga.pl.top_genes(model, 2)).items() <= expected.items()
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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on the PATH (or CHROMIUM)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking", "--disable-component-update"]
        )


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a result's report. Afterwards, nothing may have gone wrong and nothing may have been fetched."""
    page, events = browser.new_page(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on(
        "request",
        lambda request: request.url.startswith("data:") or request.is_navigation_request() or events.append(request),
    )

    def open_report(result):
        pcabga.write_report(result, tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def test_every_report_opens_with_its_findings_figures_and_methods(fresh_and_loaded, open_report):
    result = fresh_and_loaded[1]
    page = open_report(result)
    assert page.locator(".findings li").first.inner_text() in pcabga.summarise(result)
    assert page.evaluate("document.images.length > 1 && [...document.images].every((image) => image.naturalWidth > 0)")
    assert f"analysed with pcabga {pcabga.__version__}" in page.inner_text("main")


def test_the_gene_table_sorts_and_searches_and_text_stays_text(results, open_report):
    model = results["two groups"][1]
    table = open_report(model).locator(".data-table")
    genes = table.locator("tbody td:first-child")
    for name in AWKWARD_GENES:
        table.locator("input").fill(name.upper())
        assert genes.all_inner_texts() == [name]
    table.locator("input").fill("")
    by_loading = model.gene.values[np.argsort(model.loading.values[:, 0])]
    for expected in (by_loading[:3], by_loading[:-4:-1]):
        table.get_by_text("loading", exact=True).click()
        assert genes.all_inner_texts()[:3] == list(expected)
    table.locator("button").click()
    assert genes.count() == 40


def test_a_golub_report_is_under_3_mb(golub, tmp_path):
    pcabga.write_report(
        pcabga.bga(golub[0], "group", test=golub[1], test_groups="group", n_permutations=999), tmp_path / "r.html"
    )
    assert (tmp_path / "r.html").stat().st_size < 3e6
