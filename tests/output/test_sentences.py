"""What the summary and the methods paragraph say was done, against the options that were used."""

import re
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
