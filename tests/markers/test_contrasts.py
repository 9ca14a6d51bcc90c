"""Written contrasts, all pairs, slopes and least effects, through every interface."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import pcabga
from pcabga.design.contrasts import Contrasts
from tests.studies import noise

AWKWARD = np.array(["CD4+ T", "NK/T", "wild-type", "dose=10", "a (b)", "10", "wild"], dtype=object)


@pytest.fixture
def data():
    """Ten genes are up by 3 in B and ten by 0.8 in C. Gene 20 follows age."""
    values, age = noise((8, 8, 8), 300, seed=0) / 4 + 5, np.random.default_rng(0).uniform(20, 70, 24)
    values[8:16, :10] += 3
    values[16:, 10:20] += 0.8
    values[:, 20] += 0.05 * age
    return values.assign_coords(age=("sample", age))


@given(st.permutations(range(len(AWKWARD))), st.sampled_from(["{}", "`{}`", " {} "]))
def test_any_group_can_be_named_with_or_without_quotes(order, form):
    a, b, c = (form.format(AWKWARD[place]) for place in order[:3])
    expected = np.zeros(len(AWKWARD))
    expected[list(order[:3])] = 0.5, 0.5, -1
    np.testing.assert_array_equal(Contrasts.written(f"({a} + {b}) / 2 - {c}", AWKWARD).coefficients, [expected])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("B - D", "'D' is not a group"),
        ("B + A", "add up to 2"),
        ("B * A", "multiplied or divided by a number"),
        ("(B - A) / 0", "divided by zero"),
        ("B - A - 1", "min_effect"),
        ("A - A", "cancel"),
        ("(B - A", "not closed"),
        ("__import__('os').getcwd()", "is not a group"),
        ("(" * 500 + "B - A" + ")" * 500, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_contrast_that_is_no_difference_of_groups_is_refused(data, text, reason):
    with pytest.raises(pcabga.InputError, match=reason):
        pcabga.markers(data, "group", contrasts=text)


def test_pairs_and_a_reference_are_ways_to_write_contrasts(data):
    pairs, reference = (
        pcabga.markers(data, "group", **asked) for asked in ({"contrasts": "pairs"}, {"reference": "A"})
    )
    written = pcabga.markers(data, "group", contrasts=["first = B - A", "C-A"])
    assert list(pairs.contrast) == ["B - A", "C - A", "C - B"]
    assert list(written.contrast) == ["first", "C-A"]
    np.testing.assert_allclose(pairs.marker_t[:, :2], written.marker_t)
    np.testing.assert_allclose(reference.marker_q[:, 1:], written.marker_q)


def test_a_contrast_that_the_design_cannot_estimate_is_refused(data):
    with pytest.raises(pcabga.InputError, match="cannot estimate C - A"):
        pcabga.markers(data, "group", contrasts="pairs", block=np.arange(24) // 16)


def test_a_least_effect_drops_small_effects_however_sure(data):
    found = [pcabga.markers(data, "group", reference="A", min_effect=least).marker_q < 0.05 for least in (0, 1)]
    assert found[0][10:20, 2].all()
    assert list(np.flatnonzero(found[1].any("group"))) == list(range(10))


@pytest.mark.parametrize(
    "asked", [{"groups": "group"}, {"groups": "group", "contrasts": "pairs"}, {"term": "age"}], ids=str
)
def test_the_headline_the_table_and_the_volcano_count_the_same_genes(data, asked, tmp_path):
    found = pcabga.markers(data, **asked, gene_sets={"first": list(data.gene.values[:21])})
    for name, rows in pcabga.table(found, "markers").query("q < 0.05").groupby("contrast"):
        up, down = (rows.effect > 0).sum(), (rows.effect < 0).sum()
        assert (
            f"{'5%:' if 'term' in asked else f'{name} has'} {f'{up} up' if up else f'{down} down'}"
            in pcabga.summarise(found)
        )
        keys = [text.get_text() for text in pcabga.pl.volcano(found, name).get_legend().get_texts()]
        assert keys[:2] == [f"higher ({up})", f"lower ({down})"]
    pcabga.write_report(found, tmp_path / "x.html")
    names = [path.name for path in pcabga.export(found, tmp_path)]
    assert sum(name.endswith(".rnk") for name in names) == found.marker_t.shape[1]
    assert "result.gene_sets.csv" in names
    pyplot.close("all")


@pytest.mark.parametrize("options", [{}, {"adjust": "age"}, {"block": "batch"}], ids=str)
def test_two_groups_have_the_genes_and_the_test_of_their_partition(data, options):
    two = data[:16].assign_coords(batch=("sample", ["x", "y"] * 8))
    model, terms = (
        pcabga.bga(two, "group", cv=None, n_permutations=999, **options),
        pcabga.partition(two, "group", **options),
    )
    np.testing.assert_allclose(terms.term_q[:, 0], model.marker_q[:, 1])
    assert terms.p_value.item() == model.p_value
    assert terms.statistic.item() == pytest.approx(model.statistic.item())


def test_a_measurement_is_refused_as_groups_with_the_way_out(data):
    with pytest.raises(pcabga.InputError, match="as `term`"):
        pcabga.markers(data, "age")
    assert pcabga.markers(data, term="age").marker_t.isel(contrast=0).idxmax() == "g00020"
    with pytest.raises(pcabga.InputError, match="as `groups`"):
        pcabga.markers(data, term="group")


def test_the_command_line_and_tl_take_contrasts_and_slopes(data, cli, tmp_path):
    obs = data.coords.to_dataset().drop_vars("gene").to_dataframe()
    data.to_pandas().T.to_csv(tmp_path / "x.csv")
    obs.to_csv(tmp_path / "samples.csv")
    both = cli(
        "markers",
        "x.csv",
        "--samples",
        "samples.csv",
        "--groups",
        "group",
        "--contrast",
        "rise = B - A",
        "--contrast",
        "C - A",
        "--min-effect",
        "1",
    )
    assert "rise has 10 up" in both.stdout
    assert "C - A has none" in both.stdout
    assert (
        "follow age, at a false discovery rate of 5%: 1 up (g00020)"
        in cli("markers", "x.csv", "--samples", "samples.csv", "--term", "age").stdout
    )
    adata = anndata.AnnData(data.values, obs, pd.DataFrame(index=data.gene.values))
    pcabga.tl.markers(adata, "group", contrasts={"rise": "B - A"})
    pcabga.tl.markers(adata, term="age", key_added="age")
    assert set(adata.uns["markers"]["names"]["rise"][:10]) == set(data.gene.values[:10])
    assert adata.uns["age"]["names"]["age"][0] == "g00020"
    adata.write_h5ad(tmp_path / "x.h5ad")
    assert "rise has 1" in pcabga.summarise(anndata.read_h5ad(tmp_path / "x.h5ad"), "markers")


@given(st.integers(0, 100), st.permutations(["X", "Y", "Z"]))
def test_renaming_the_groups_changes_no_call(seed, names):
    data = noise((7, 7, 9), 60, seed)
    data[:7, :5] += 1
    renamed = data.assign_coords(group=("sample", np.repeat(names, (7, 7, 9))))
    first, second = (pcabga.bga(each, "group", cv=3, markers=False) for each in (data, renamed))
    np.testing.assert_allclose(second.cv_probability.sel(group=list(names)), first.cv_probability, atol=1e-7)
