"""The page as a whole: on a desk, on a phone and on paper."""

import re
from datetime import date

import numpy as np
import pytest

import pcabga
from tests.output.report.conftest import HOSTILE, centres, column, data_table, downloaded, found_gene
from tests.studies import study

LONG = "peripheral_blood_mononuclear_cells_of_patients_treated_for_twelve_weeks_with_"
OUT_OF_VIEW = """(width) => [...document.querySelectorAll("main :is(th, td, select, img, svg, svg text)")]
    .filter((part) => part.getBoundingClientRect().right > width + 1 || part.getBoundingClientRect().left < -1)
    .map((part) => part.textContent)"""


@pytest.fixture(scope="module")
def long_names():
    data = study((7, 7, 6), effect=3)
    data = data.assign_coords({dim: LONG + data[dim].astype(object) for dim in ("sample", "gene", "group")})
    return pcabga.bga(data, "group", rule="centroid", test=data, n_permutations=0)


def test_every_report_opens_with_its_findings_figures_and_methods(fresh_and_loaded, open_report):
    result = fresh_and_loaded[1]
    page = open_report(result)
    assert page.locator(".findings li").first.inner_text() in pcabga.summarise(result).replace("`", "")
    sizes = page.locator("main figure :is(img, svg)").evaluate_all("all => all.map((each) => each.clientHeight)")
    assert len(sizes) == page.locator("main figure").count() > 0
    assert min(sizes) > 50
    assert f"pcabga {pcabga.__version__}" in page.inner_text(".methods")
    assert [name for name in page.locator("th").all_text_contents() if re.fullmatch("[a-z]+_[a-z_]+", name)] == []


def test_sections_follow_the_readers_questions_each_with_its_figures(results, open_report):
    page = open_report(results["two groups"][1])
    titles = page.locator("main h2").all_inner_texts()
    asked = ["Data", "differ", "called", "axis", "Methods"]
    places = [next(at for at, title in enumerate(titles) if word in title) for word in asked]
    assert places == sorted(places)
    assert all(page.locator("main > section").nth(at).locator("figure").count() for at in places[1:-1])


def test_every_figure_and_table_downloads_with_no_script_and_no_formula(hostile, open_report):
    page = open_report(hostile[1])
    for figure in page.locator("main figure").all():
        page.wait_for_timeout(110)  # Chromium drops more than ten downloads a second
        tags = {
            element.tag.removeprefix("{http://www.w3.org/2000/svg}") for element in downloaded(figure, "svg").iter()
        }
        assert ("text" in tags, tags & {"script", "img", "foreignObject"}) == (True, set())
    cells = set()
    for table in page.locator(".listing, .data-table, .explorer").all():
        page.wait_for_timeout(110)
        cells |= {cell for row in downloaded(table, "csv") for cell in row}
    assert {HOSTILE[0], HOSTILE[1], f"'{HOSTILE[2]}", f"'{HOSTILE[4]}"} <= cells
    assert [cell for cell in cells if cell.startswith(("=", "@"))] == []


def test_the_head_says_what_was_asked_and_when(hostile, open_report):
    page = open_report(hostile[1])
    assert "groups: group" in page.inner_text(".record")
    assert (date.today() - date.fromisoformat(page.inner_text("time"))).days in (0, 1)


def test_the_menu_and_the_search_stay_in_view(hostile, open_report):
    page = open_report(hostile[1])
    page.get_by_role("link", name="Methods").click()
    assert page.evaluate("scrollY") > 1000
    assert all(0 <= page.locator(part).bounding_box()["y"] < 50 for part in ("nav", "search input"))


@pytest.mark.parametrize("kind", [".image", ".volcano"])
def test_a_figure_enlarges_by_keyboard(kind, hostile, open_report):
    page = open_report(hostile[1])
    figure, large = page.locator(kind).first, page.locator("#enlarged img")
    figure.get_by_text("Enlarge").press("Enter")
    large.evaluate("(image) => image.decode()")
    assert large.bounding_box()["width"] > 1.3 * figure.locator("img, svg").bounding_box()["width"]
    page.keyboard.press("Escape")
    assert not large.is_visible()


def test_after_back_the_menus_and_the_plots_agree(hostile, open_report):
    page = open_report(hostile[1])
    page.locator(".explorer [name=x]").select_option(index=2)
    page.locator("[name=contrast]").select_option(index=0)
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body:not([aria-busy])")
    axis = page.locator(".explorer [name=x]").evaluate("(menu) => menu.selectedIndex")
    assert np.corrcoef(centres(page.locator(".explorer"))[:, 0], hostile[1].cv_score[:, axis])[0, 1] > 0.99999
    contrast = page.locator("[name=contrast] option:checked").text_content()
    assert page.locator(".volcano .place").text_content() == {"all": "every contrast"}.get(contrast, contrast)


@pytest.mark.parametrize("width", [360, 1280])
def test_long_names_stay_whole_and_push_nothing_out_of_view(width, long_names, open_report):
    page = open_report(long_names, width)
    assert page.evaluate(OUT_OF_VIEW, width) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert {LONG + group for group in "ABC"} <= set(page.locator(".explorer .key").all_text_contents())


def test_print_has_every_column_and_call_and_says_what_it_leaves_out(long_names, open_report):
    page = open_report(long_names)
    markers, calls = data_table(page, "Markers"), data_table(page, "Calls")
    markers.locator("[name=contrast]").select_option("all")
    page.evaluate("""addEventListener("beforeprint", () => { window.printed = document.body.cloneNode(true); })""")
    assert page.pdf().startswith(b"%PDF")
    assert len(column(calls, "sample")) == 15  # as before printing

    page.evaluate("document.body.replaceWith(printed)")
    page.emulate_media(media="print")
    assert page.evaluate(OUT_OF_VIEW, 190 / 25.4 * 96) == []  # A4, less its margins
    assert column(calls, "sample") == list(long_names.test_sample.values)
    assert len(column(markers, "q")) == 120
    assert markers.get_by_text("120 of 120 rows").is_visible()
    assert not page.locator("nav").is_visible()


def test_a_golub_report_is_under_5_mb(golub, tmp_path):
    model = pcabga.bga(golub[0], "group", test=golub[1], test_groups="group", n_permutations=999)
    pcabga.write_report(model, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 5e6


def test_a_report_on_flu_holds_every_gene_in_under_6_mb(shared_data, report_of, open_report):
    data = pcabga.read(shared_data / "studies/flu.csv.gz", samples=shared_data / "studies/flu.samples.csv")
    model = pcabga.bga(data, "time", adjust="sex", n_permutations=0)
    assert report_of(model).stat().st_size < 6e6
    page = open_report(model)
    assert "too rare" in found_gene(page, "Il6").inner_text()
    page.keyboard.press("Escape")
    table = data_table(page, "Markers")
    table.locator("[name=contrast]").select_option("all")
    assert f"of {int(model.marker_q.count()):,} rows" in table.inner_text()
