"""What the summary and the methods paragraph say was done, against the options that were used."""

import re
import textwrap
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import pcabga
from pcabga.present.kinds import summary_of
from pcabga.present.parts import DataTable, Listing
from tests.studies import study


def methods(result):
    return " ".join(sentence for section in summary_of(result).walk() for sentence in section.methods)


@pytest.mark.parametrize(
    ("cv", "n_permutations", "n_genes"), list(product(["auto", None], [0, 19], [None, 10, "auto"]))
)
def test_folds_and_permutations_are_claimed_only_where_they_were_run(cv, n_permutations, n_genes):
    options = {"cv": cv, "n_permutations": n_permutations, "select": n_genes and "t", "n_genes": n_genes}
    model = pcabga.bga(study(), "group", rule="centroid", **options)
    text = methods(model)
    assert ("every fold" in text) == bool(cv and n_genes)
    assert ("Spurious separation" in text) == bool(cv)
    assert ("permutation" in text) == ("seed" in text) == bool(n_permutations)
    assert ("a number chosen by cross-validation" in text) == (n_genes == "auto")
    assert (f"the best {int(model.selected.sum())} genes by Welch's t" in text) == bool(n_genes)


def test_a_paper_is_listed_if_and_only_if_it_is_cited(fresh_and_loaded):
    summary = summary_of(fresh_and_loaded[0])
    listed = {
        re.match(r"(\w+).*?\((\d{4})\)", paper).groups() for section in summary.walk() for paper in section.references
    }
    cited = re.findall(r"([A-Z]\w+)(?: et al\.| and [A-Z]\w+)? \(?((?:19|20)\d\d)\b", methods(fresh_and_loaded[0]))
    assert listed == set(cited)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "coa"}, "correspondence analysis (COA)."),
        ({"method": "pca", "scale": True}, "(PCA) of standardised genes."),
        ({"method": "pca", "scale": False}, "(PCA) of unscaled genes."),
    ],
)
def test_the_ordination_is_named_as_it_was_run(options, named):
    assert named in methods(pcabga.bga(study(), "group", **options))
    assert named in methods(pcabga.ordinate(study(), **options))


def test_the_genes_of_an_axis_are_named_after_no_group(results):
    model = results["four groups"][0]
    (section,) = [section for section in summary_of(model).sections if "axis" in section.title]
    sides, genes = [part for part in section.parts if isinstance(part, Listing)]
    (table,) = [part.frame() for part in section.parts if isinstance(part, DataTable) and part.title]
    words = {word for row in (*genes.rows, *table.to_numpy()) for cell in row for word in str(cell).split()}
    assert words.isdisjoint("ABCD")
    for row, centroid in zip(sides.rows, model.centroid.T.values, strict=True):
        assert sorted(row[3].split(", ")) == list(model.group.values[centroid > 0])


def test_a_sweep_does_not_call_all_genes_the_best():
    result = pcabga.selection_sweep(study(), "group", sizes=[5, 10])
    assert "the best 5 or 10 genes" in methods(result)
    assert "and on all 40" in methods(result)
    assert "the best" not in methods(pcabga.selection_sweep(study(), "group", sizes=[500]))


def test_a_sweeps_best_setting_is_compared_on_the_measure_that_chose_it():
    result = pcabga.selection_sweep(study((12, 5), 300, effect=0.25), "group", sizes=[2, 5, 20])
    best = float(result.cv_balanced_accuracy.max())
    assert f"balanced accuracy {best:.1%}" in " ".join(summary_of(result).findings)


def test_a_result_of_format_1_is_summarised_reported_and_exported(tmp_path):
    model = pcabga.load(Path(__file__).parents[2] / "fixtures" / "format_1.nc")
    assert f"{np.trace(model.cv_confusion.values)}/63" in pcabga.summarise(model)
    pcabga.write_report(model, tmp_path / "r.html")
    assert "The groups differ" in (tmp_path / "r.html").read_text()
    assert sum(path.suffix == ".rnk" for path in pcabga.export(model, tmp_path)) == 3


def test_the_examples_genes_have_their_published_names(srbct):
    igf2 = srbct[0].sel(gene="V509")
    assert (igf2.clone.item(), "insulin-like growth factor II" in igf2.description.item()) == ("IMAGE:207274", True)
    assert igf2.groupby("group").mean().idxmax().item() == "RMS"
    assert srbct[1].clone.to_series().str.fullmatch(r"IMAGE:\d+").sum() == 2308 - 5


def test_the_short_summary_fits_a_screen_and_has_every_finding(fresh_and_loaded):
    short = pcabga.summarise(fresh_and_loaded[0], full=False)
    assert sum(len(textwrap.wrap(line, 100)) or 1 for line in short.splitlines()) <= 40
    assert short.split("\n\n")[:2] == pcabga.summarise(fresh_and_loaded[0]).split("\n\n")[:2]


def test_a_listing_that_is_cut_keeps_each_groups_first_rise_and_fall():
    rows = [[group, f"{sign}{size}"] for group in "AB" for sign in "+-" for size in (9, 8, 7)]
    assert Listing(["group", "effect"], rows).cut_to(6).rows == [*rows[::3], ["…", ""]]


def test_miscalled_samples_are_named_with_their_groups():
    data = study((8, 8), effect=3)
    wrong, name = data.assign_coords(group=("sample", ["B", *data.group.values[1:]])), data["sample"].values[0]
    model = pcabga.bga(wrong, "group", test=wrong[:4], test_groups="group", rule="centroid")
    for which in ("cv", "test"):
        assert pcabga.table(model, f"{which}_miscalled").to_numpy().tolist() == [[name, "B", "A"]]
    assert pcabga.summarise(model, full=False).count(f"Miscalled: {name} (B as A).") == 2


def test_the_short_summary_of_several_tables_keeps_each_ones_warning():
    data = study((8, 8), batch=np.repeat(["x", "y", "x", "y"], [7, 1, 1, 7]))
    model = pcabga.bga({"rna": data[:, :20], "protein": data[:, 20:]}, "group", n_permutations=99)
    assert re.search(r"\* In (rna|protein).*`block=\"batch\"`", pcabga.summarise(model, full=False))
