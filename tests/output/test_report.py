import csv
import io
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import pcabga
from tests.output.conftest import AWKWARD_GENES
from tests.output.test_cubes import ANNOTATIONS
from tests.studies import study

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(1)</script>",
    '=cmd|"x",1',
    "a\x07&amp;`b",
    "@SUM(1)",
]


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


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    """Each result's page is written once. The result is kept, so that no other can take its id."""
    written = {}

    def report_of(result):
        if id(result) not in written:
            pcabga.write_report(result, path := tmp_path_factory.mktemp("report") / "report.html")
            written[id(result)] = path, result
        return written[id(result)][0]

    return report_of


@pytest.fixture
def open_report(browser, report_of):
    """Open a result's report. Afterwards, nothing may have gone wrong and nothing may have been fetched."""
    page, events = browser.new_page(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", "blob:")) or request.is_navigation_request() or events.append(request)
        ),
    )

    def open_report(result):
        page.goto(report_of(result).as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def test_every_report_opens_with_its_findings_figures_and_methods(fresh_and_loaded, open_report):
    result = fresh_and_loaded[1]
    page = open_report(result)
    assert page.locator(".findings li").first.inner_text() in pcabga.summarise(result).replace("`", "")
    assert page.evaluate("document.images.length > 0 && [...document.images].every((image) => image.naturalWidth > 0)")
    assert f"pcabga {pcabga.__version__}" in page.inner_text(".methods")


def downloaded(holder, kind):
    with holder.page.expect_download() as started:
        holder.locator(f"button[name={kind}]").click()
    assert started.value.suggested_filename.endswith(f".{kind}")
    text = started.value.path().read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""))) if kind == "csv" else ElementTree.fromstring(text)


def axis_table(page):
    return page.locator(".data-table", has_text="Genes on the axes")


def centres(holder):
    return np.array(
        holder.locator(".point").evaluate_all("all => all.map(c => [c.cx.baseVal.value, c.cy.baseVal.value])")
    )


@pytest.fixture(scope="module")
def hostile():
    data = study((6, 5, 7, 4), effect=2, age=np.linspace(20.5, 70.5, 22), **{HOSTILE[0]: np.resize(HOSTILE, 22)})
    data = data.assign_coords(
        sample=[*HOSTILE, *data["sample"].values[5:]],
        gene=[*HOSTILE, *data.gene.values[5:]],
        group=("sample", np.repeat(HOSTILE[:4], (6, 5, 7, 4))),
    )
    data[:6, :5] *= 9
    return data, pcabga.bga(data, "group", values="as-is", n_permutations=99)


def test_sections_follow_the_readers_questions_each_with_its_figures(results, open_report):
    page = open_report(results["two groups"][1])
    titles = page.locator("h2").all_inner_texts()
    asked = ["Data", "differ", "called", "axis", "Methods"]
    places = [next(at for at, title in enumerate(titles) if word in title) for word in asked]
    assert places == sorted(places)
    assert all(page.locator("main > section").nth(at).locator("figure").count() for at in places[1:-1])


def test_a_table_sorts_searches_and_downloads_and_text_stays_text(results, open_report):
    model = results["two groups"][1]
    table = axis_table(open_report(model))
    genes = table.locator("tbody td:first-child")
    for name in AWKWARD_GENES:
        table.locator("input").fill(name.upper())
        assert genes.all_inner_texts() == [name]
    table.locator("input").fill("")
    by_loading = model.loading.sel(axis=1).to_series().sort_values()
    for expected in (by_loading, by_loading[::-1]):
        table.get_by_text("loading", exact=True).click()
        assert genes.all_inner_texts()[:3] == list(expected.index[:3])
    header, *rows = downloaded(table, "csv")
    shown = expected.rename({"=1+1": "'=1+1"}).map("{:.4g}".format)  # rows that show one value may stand either way
    assert sorted(row[0] for row in rows) == sorted(shown.index)
    assert [shown[row[0]] for row in rows] == list(shown)
    np.testing.assert_allclose([float(row[header.index("loading")]) for row in rows], expected, rtol=1e-3)
    table.get_by_text("Show more").click()
    assert genes.count() == 40


def test_the_reader_chooses_the_axes_scores_and_colours(hostile, open_report):
    model = hostile[1]
    explorer = open_report(model).locator(".explorer").first
    for scores, name, x, y in (("held out", "cv_score", 0, 1), ("fitted", "score", 2, 0)):
        explorer.locator("[name=scores]").select_option(label=scores)
        explorer.locator("[name=x]").select_option(index=x)
        explorer.locator("[name=y]").select_option(index=y)
        across, down = centres(explorer).T
        assert min(np.corrcoef(across, model[name][:, x])[0, 1], np.corrcoef(-down, model[name][:, y])[0, 1]) > 0.99999
    for name, values in (
        (HOSTILE[0], np.resize(HOSTILE, 22)),
        ("age", model.obs_age.values),
        ("group", model.label.values),
    ):
        explorer.locator("[name=colour]").select_option(label=name)
        fills = explorer.locator(".point").evaluate_all("all => all.map(c => c.getAttribute('fill'))")
        assert len(set(zip(fills, values, strict=True))) == len(set(fills)) == len(set(values))


def test_a_point_tells_which_sample_it_is_and_a_sample_can_be_found(hostile, open_report):
    model = hostile[1]
    explorer = open_report(model).locator(".explorer").first
    for at, name in enumerate(HOSTILE):
        explorer.locator(".point").nth(at).hover(force=True)
        assert explorer.locator(".tooltip").text_content().startswith(f"{name}\ngroup: {HOSTILE[0]}")
    place = centres(explorer)[2]
    explorer.locator("input").fill("=CMD")
    assert "1 found" in explorer.inner_text()
    np.testing.assert_array_equal(centres(explorer)[-1], place)
    assert explorer.locator(".point").last.get_attribute("stroke")


def test_a_click_on_a_gene_shows_its_values_by_group(hostile, open_report):
    data, model = hostile
    page = open_report(model)
    axis_table(page).locator("input").fill(HOSTILE[1])
    axis_table(page).locator("td button").click()
    dialog = page.locator("dialog")
    assert dialog.locator("h3").text_content() == HOSTILE[1]
    values = data.sel(gene=HOSTILE[1], sample=model.shown_sample.values)
    across, down = centres(dialog)[: len(values)].T
    assert np.corrcoef(across, values)[0, 1] > 0.99999
    assert list(dict.fromkeys(values.group.values[np.argsort(down)])) == list(model.group.values)
    assert "a &amp;`b" in downloaded(dialog, "svg").itertext()
    page.get_by_text("Close").click()
    assert not dialog.is_visible()


def test_every_figure_and_table_downloads_with_no_script_and_no_formula(hostile, open_report):
    page = open_report(hostile[1])
    for figure in page.locator("figure").all():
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


def test_every_type_of_annotation_colours_known_and_new_samples(open_report):
    data = study((2, 2)).assign_coords({name: ("sample", values) for name, values in ANNOTATIONS.items()})
    explorer = open_report(pcabga.bga(data, "group", rule="centroid", test=data)).locator(".explorer").first
    explorer.locator("[name=y]").select_option(index=0)
    for name, values in ANNOTATIONS.items():
        explorer.locator("[name=colour]").select_option(index=2 + list(ANNOTATIONS).index(name))
        fills = explorer.locator(".point").evaluate_all(
            "all => all.map(c => c.getAttribute('stroke') ?? c.getAttribute('fill'))"
        )
        assert fills[:4] == fills[4:], name
        assert (len(set(fills)) > 1) == (len(set(map(str, values))) > 1), name


def test_very_many_samples_are_thinned_but_a_rare_group_is_whole(open_report):
    model = pcabga.bga(study((30_000, 20_000, 14), 12), "group", rule="centroid", cv=None)
    explorer = open_report(model).locator(".explorer").first
    header, *rows = downloaded(explorer, "csv")
    assert len(rows) < 5500
    assert [row[header.index("group")] for row in rows].count("C") == 14
    assert "of 50,014" in explorer.inner_text()


def test_a_golub_report_is_under_5_mb(golub, tmp_path):
    model = pcabga.bga(golub[0], "group", test=golub[1], test_groups="group", n_permutations=999)
    pcabga.write_report(model, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 5e6
