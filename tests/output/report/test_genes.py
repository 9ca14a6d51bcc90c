"""The search at the top, and what it tells of a gene."""

import numpy as np
import pytest

import pcabga
from pcabga.present.report.left_out import reasons
from tests.output.report.conftest import HOSTILE, centres, column, data_table, downloaded, found_gene
from tests.studies import rna_seq, study


def test_a_click_on_a_gene_shows_its_values_by_group(hostile, open_report):
    data, model = hostile
    page = open_report(model)
    data_table(page, "Genes on the axes").locator("input").fill(HOSTILE[1])
    data_table(page, "Genes on the axes").locator("td button").click()
    dialog = page.locator("#gene")
    assert dialog.locator("h2").text_content() == HOSTILE[1]
    values = data.sel(gene=HOSTILE[1], sample=model.shown_sample.values)
    across, down = centres(dialog)[: len(values)].T
    assert np.corrcoef(across, values)[0, 1] > 0.99999
    assert list(dict.fromkeys(values.group.values[np.argsort(down)])) == list(model.group.values)
    assert "a &amp;`b" in downloaded(dialog, "svg").itertext()
    dialog.get_by_text("Close").click()
    assert not dialog.is_visible()


@pytest.fixture(scope="module")
def counts():
    data, _ = rna_seq((4, 4, 4), n_genes=400)
    data[:, 5] = [3, 0, 0] * 4
    data[:, 6] = np.arange(500, 512)
    data = data.assign_coords(symbol=("gene", [f"Abc{gene}" for gene in range(400)]))
    return data, pcabga.markers(data, "group")


def test_any_gene_has_every_contrast_and_says_why_it_has_no_single_samples(counts, open_report):
    found = counts[1]
    gene = found.gene[found.selected & ~found.gene.isin(found.shown_gene)].values[0]
    card, own = found_gene(open_report(found), gene), found.sel(gene=gene)
    tests, groups = card.locator("table").all()
    assert column(tests, "contrast") == [f"{group} against the other groups" for group in "ABC"]
    for table, title, expected in (
        (tests, "log2 fold change", own.marker_effect),
        (tests, "q", own.marker_q),
        (groups, "mean", own.group_mean),
    ):
        np.testing.assert_allclose(np.array(column(table, title), float), expected, rtol=0.006)
    assert f"for its {found.sizes['shown_gene']} leading genes only" in card.inner_text()


def test_a_filtered_gene_is_told_from_a_typo(counts, open_report):
    page = open_report(counts[1])
    assert not found_gene(page, "Abd5").is_visible()
    assert "None of the input's 400 genes matches" in page.inner_text("search")
    told = found_gene(page, "ABC5").inner_text()
    assert all(text in told for text in ("Abc5 (g00005)", "too rare", "in 4 of 12 samples, with a mean of 1"))
    page.keyboard.press("Escape")
    data_table(page, "Markers").locator("input").fill("g00005")
    assert "was not analysed. It is too rare" in data_table(page, "Markers").inner_text()


def test_the_arrow_keys_choose_among_the_matches(counts, open_report):
    page = open_report(counts[1])
    page.keyboard.press("Tab")
    page.keyboard.type("abc39")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#gene h2") == "Abc390 (g00390)"


def test_each_of_several_tables_has_its_own_genes_and_an_outcome_its_interval(open_report):
    data = study((30,), 12, age=np.linspace(20, 70, 30))
    result = pcabga.regress({"rna": data, "protein": 2 * data[:, :5]}, "age", n_permutations=0)
    card = found_gene(page := open_report(result), "g00003")
    assert page.locator("search li button").all_text_contents() == ["g00003, in rna", "g00003, in protein"]
    slope = float(column(card.locator("table").first, "slope")[0])
    assert slope == pytest.approx(result.rna_marker_effect[3].item(), rel=0.006)
    assert card.locator(".span").count() == 1


@pytest.mark.parametrize(
    ("value", "options", "reason"),
    [
        (np.nan, {"missing": "drop"}, "It has missing values"),
        (np.nan, {"missing": "mean", "min_present": 11}, "present in fewer than 11 samples"),
        (50.0, {"min_fold": 1.01}, "It varies too little"),
        (50.0, {"genes": np.arange(40) != 7}, "not among the genes that were chosen"),
    ],
)
def test_a_gene_that_was_left_out_has_its_own_reason(value, options, reason):
    data = study((6, 6))
    data[:, 7] = 50.0
    data[:3, 7] = value
    said = reasons(pcabga.markers(data, "group", **options))
    assert reason in said[7]
    assert np.flatnonzero(said != "").tolist() == [7]


def test_two_reasons_are_given_only_where_the_result_cannot_tell_them_apart(counts):
    data = counts[0]
    said = reasons(pcabga.bga(data, "group", rule="centroid", test=data.drop_isel(gene=6), n_permutations=0))
    assert said[5].startswith("It is too rare")
    assert said[6].startswith("It was left out for one of these reasons. The new samples lack it")


def test_any_gene_has_its_spread_in_each_group(open_report):
    data = study((5, 6, 7), 300, batch=np.arange(18) % 2)
    found, expected = pcabga.markers(data, "group", method="pca", block="batch"), data.groupby("group").std(ddof=1)
    np.testing.assert_allclose(found.group_sd, expected.T, rtol=1e-6)
    gene = found.gene[~found.gene.isin(found.shown_gene)].values[0]
    card = found_gene(open_report(found), gene)
    shown = np.array(column(card.locator("table").last, "standard deviation"), float)
    np.testing.assert_allclose(shown, expected.sel(gene=gene), rtol=0.006)
    assert card.locator(".span").count() == 3
