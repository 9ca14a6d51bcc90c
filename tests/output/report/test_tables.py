"""Tables with their menus, and the volcano."""

import numpy as np
import pytest

import pcabga
from tests.output.conftest import AWKWARD_GENES
from tests.output.report.conftest import centres, column, data_table, downloaded, found_gene
from tests.studies import noise

SETS = {"first": [f"g{gene:05d}" for gene in range(12)], "second": [f"g{gene:05d}" for gene in range(30, 50)]}


@pytest.fixture(scope="module")
def found():
    data = noise((6, 6, 6), 200, seed=0)
    data[:6, :12] += np.linspace(2, 6, 12)
    data[6:12, 12:20] -= 4
    return pcabga.markers(data, "group", method="pca", gene_sets=SETS)


def test_a_table_sorts_searches_and_downloads_and_text_stays_text(results, open_report):
    model = results["two groups"][1]
    table = data_table(open_report(model), "Genes on the axes")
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


def test_the_menus_choose_the_contrast_the_evidence_and_the_direction(found, open_report):
    table = data_table(open_report(found), "Markers")
    table.locator("[name=contrast]").select_option("all")
    assert len(downloaded(table, "csv")) == 1 + 3 * 200
    for group, limit, direction, sign in (("A", 0.001, "up", 1), ("B", 0.05, "down", -1)):
        table.locator("[name=contrast]").select_option(f"{group} against the other groups")
        table.locator("[name=q]").select_option(f"q < {limit}")
        table.locator("[name=direction]").select_option(direction)
        own = found.sel(group=group)
        expected = own.gene[(own.marker_q < limit) & (sign * own.marker_effect > 0)].values
        assert sorted(row[0] for row in downloaded(table, "csv")[1:]) == list(expected) != []


def test_a_q_just_under_the_limit_is_not_rounded_over_it(found, open_report):
    close = found.assign(marker_q=found.marker_q * 0 + 0.0499999)
    table = data_table(open_report(close), "Markers")
    table.locator("[name=q]").select_option("q < 0.05")
    assert "of 200 rows" in table.inner_text()


def test_the_volcano_names_the_tables_rows_and_opens_a_gene(found, open_report):
    page = open_report(found)
    table, own = data_table(page, "Markers"), found.sel(group="B")
    table.locator("[name=contrast]").select_option("B against the other groups")
    across, down = np.sort(centres(table), axis=0).T
    assert np.corrcoef(across, np.sort(own.marker_effect))[0, 1] > 0.99999
    assert np.corrcoef(down, np.sort(np.log(own.marker_p)))[0, 1] > 0.99999
    lowest = own.marker_effect.idxmin().item()
    table.locator("input").fill(lowest)
    assert table.locator(".label").all_text_contents() == [lowest]
    table.get_by_role("button", name=lowest).focus()
    assert float(table.locator(".ring").get_attribute("cx")) == pytest.approx(across[0], abs=0.1)
    table.locator(".point").last.click(force=True)
    assert page.inner_text("#gene h2") == lowest


def test_a_search_says_what_the_menus_hide(found, open_report):
    table = data_table(open_report(found), "Markers")
    table.locator("input").fill("g00100")
    table.get_by_text("Show 2 more that the menus hide").click()
    assert column(table, "gene") == ["g00100"] * 3


def test_the_heat_map_of_gene_sets_marks_those_that_stand_out(found, open_report):
    heat_map = open_report(found).locator(".heat-map", has_text="gene sets")
    assert heat_map.locator("rect").count() == 2 * 3
    assert heat_map.locator(".mark").count() == (found.gene_set_q < 0.05).sum() > 0


def test_strata_have_a_menu(results, open_report):
    response = results["response"][1]
    table = open_report(response).locator(".data-table", has_text="Each gene's effect").first
    for stratum in response.stratum.values:
        table.locator("[name=stratum]").select_option(str(stratum))
        assert set(column(table, "stratum")) == {str(stratum)}
        t = response.marker_t.sel(stratum=stratum).isel(group=0)
        assert column(table, "gene")[0] == abs(t).idxmax().item()


def test_a_page_with_no_room_for_a_gene_says_so(found, open_report, monkeypatch):
    monkeypatch.setattr("pcabga.present.report.data_tables._MOST_TESTS", 100)
    page = open_report(found.copy())
    assert "the leading 99 of 600 rows" in data_table(page, "Markers").inner_text()
    assert "has room only" in found_gene(page, abs(found.marker_t).max("group").idxmin().item()).inner_text()


def test_a_gene_set_opens_its_genes_in_its_contrast(found, open_report):
    page = open_report(found)
    data_table(page, "Gene sets").get_by_role("button", name="first").first.click()
    table = data_table(page, "Markers")
    assert sorted(column(table, "gene")) == SETS["first"]
    assert set(column(table, "contrast")) == {"A against the other groups"}
