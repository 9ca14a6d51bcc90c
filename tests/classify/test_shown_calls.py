import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.metrics import roc_auc_score, roc_curve

import pcabga
from tests.literal import assert_close
from tests.studies import study


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def two():
    data = study((50, 30), effect=0.35)
    return pcabga.bga(data[::2], "group", cv=4, test=data[1::2], test_groups="group")


@pytest.fixture(scope="module")
def three():
    return pcabga.bga(study((20, 15, 15), effect=0.4), "group", cv=3)


@pytest.mark.parametrize(("which", "labels"), [("cv", "label"), ("test", "test_label")])
def test_the_roc_curve_and_its_area_are_scikit_learns(two, which, labels):
    truth, probability = two[labels].values == "B", two[f"{which}_probability"].sel(group="B").values
    ax = pcabga.pl.roc(two, which)
    assert_close(ax.lines[-1].get_xydata().T, roc_curve(truth, probability, drop_intermediate=False)[:2])
    area = f"{roc_auc_score(truth, probability):.3f}"
    assert area in ax.get_title()
    assert f"samples is {area}." in pcabga.summarise(two)


def test_three_groups_have_no_roc_curve(three):
    with pytest.raises(pcabga.InputError, match="two groups"):
        pcabga.pl.roc(three)


def test_the_reliability_points_average_to_the_confidence_and_the_accuracy(three):
    ax = pcabga.pl.reliability(three)
    counts, points = [int(text.get_text()) for text in ax.texts], ax.lines[-1].get_xydata()
    assert sum(counts) == 50
    assert (np.diff(points[:, 0]) > 0).all()
    expected = [three.cv_probability.max("group").mean(), three.cv_accuracy]
    assert_close(np.average(points, axis=0, weights=counts), expected)


def test_the_held_out_scores_agree_with_the_calls(three):
    ax = pcabga.pl.discriminant_scores(three)
    for called, dots in enumerate(ax.collections):
        margin, group = dots.get_offsets()[:, 0], dots.get_offsets()[:, 1].round().astype(int)
        assert list(np.bincount(group, minlength=3)) == list(three.cv_confusion.values[:, called])
        assert ((margin > 0) == (group == called)).all()


def test_the_signature_is_drawn_and_exported_with_its_weights(two, three, tmp_path):
    ax = pcabga.pl.signature(two, 5)
    scaled = two.signature_weight.sel(gene=two.listed_gene) / two.listed_scale
    towards_b = (scaled.sel(group="B") - scaled.sel(group="A")).to_series()
    heaviest = towards_b.abs().nlargest(5).index
    assert [label.get_text() for label in ax.get_yticklabels()] == list(heaviest)
    assert_close([bar.get_width() for bar in ax.patches], towards_b[heaviest])

    ax = pcabga.pl.signature(three, 6)
    genes = [label.get_text() for label in ax.get_yticklabels()]
    expected = three.signature_weight.sel(gene=genes).values / three.listed_scale.sel(listed_gene=genes).values[:, None]
    assert_close(ax.images[0].get_array(), expected)
    pcabga.export(three, tmp_path)
    table = pd.read_csv(tmp_path / "result.signature.csv", index_col="gene")
    assert_close(table["C, per unit"], three.signature_weight.sel(gene=table.index.values, group="C"))


def test_a_rule_without_probabilities_says_what_would_give_them():
    with pytest.raises(pcabga.InputError, match="discriminant or gaussian"):
        pcabga.pl.reliability(pcabga.bga(study(), "group", rule="centroid"))
