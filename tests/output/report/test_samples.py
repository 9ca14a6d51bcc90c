"""The plot of the samples."""

import numpy as np

import pcabga
from pcabga.pl.style import COLOURS
from tests.output.report.conftest import HOSTILE, centres, downloaded, found_gene
from tests.output.test_cubes import ANNOTATIONS
from tests.studies import study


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


def test_miscalled_samples_are_crossed_and_named(open_report):
    data = study((8, 8), effect=3)
    data.group.values[[0, 15]] = ["B", "A"]
    explorer = open_report(pcabga.bga(data, "group", rule="centroid", n_permutations=0)).locator(".explorer")
    assert explorer.locator(".cross").count() == 2
    assert explorer.locator(".label").all_text_contents() == ["s00000", "s00015"]


def test_a_group_has_one_colour_in_the_order_of_the_result(hostile, open_report):
    page, names = open_report(hostile[1]), [name.replace("\x07", " ") for name in hostile[1].group.values]
    fill = "all => all.map((key) => [key.textContent, key.firstChild.getAttribute('fill')])"
    expected = dict(zip(names, COLOURS, strict=False))
    for figure in (".explorer", ".heat-map"):
        assert expected.items() <= dict(page.locator(f"{figure} .key").evaluate_all(fill)).items()
    means = found_gene(page, HOSTILE[1]).locator(".point[stroke]")
    assert means.evaluate_all("all => all.map((mean) => mean.getAttribute('fill'))") == list(COLOURS[:4])
