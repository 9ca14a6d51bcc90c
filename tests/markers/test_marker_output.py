"""What summaries, exports, figures, commands and scanpy's slots say of markers."""

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pcabga
from pcabga import pl
from tests.markers.test_response import organs, respond
from tests.studies import noise

SETS = {"of A": [f"S{j}" for j in range(10)], "of C": [f"S{j}" for j in range(20, 30)], "other": ["S50", "S60", "S70"]}


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def data():
    """Ten genes for each group, the first the strongest. Gene 30 is high in B, and higher still in C."""
    values = noise((6, 6, 6), 200, seed=0) / 4 + 5
    for group in range(3):
        values[6 * group : 6 * group + 6, 10 * group : 10 * group + 10] += np.r_[6, np.linspace(3, 2, 9)]
    values[6:, 30] += np.repeat([12, 13], 6)
    return values.assign_coords(symbol=("gene", [f"S{j}" for j in range(200)]))


@pytest.fixture(scope="module")
def found(data):
    return pcabga.markers(data, "group", method="pca", gene_sets=SETS)


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def listed(result):
    rows = [line.split() for line in pcabga.summarise(result).splitlines() if line.startswith("    ")]
    return [(row[0], row[1]) for row in rows]


def test_a_gene_is_listed_by_symbol_and_only_where_it_is_highest(found):
    assert found.marker_t.sel(gene="g00030", group="B") > 20
    assert {("A", "S0"), ("B", "S10"), ("C", "S20"), ("C", "S30")} <= set(listed(found))
    assert ("B", "S30") not in listed(found)
    assert "in A, of A is up" in pcabga.summarise(found)


def test_against_a_reference_genes_are_listed_both_up_and_down(data):
    rows = listed(pcabga.markers(data, "group", method="pca", reference="A"))
    assert {("B", "S30"), ("C", "S30"), ("B", "S0")} <= set(rows)
    assert "A" not in dict(rows)


def test_an_effect_is_called_a_fold_change_only_of_logs_that_were_taken(data):
    logged, plain = (
        pcabga.markers(2**data, "group", log2=True, method="pca"),
        pcabga.markers(2**data / 100, "group", method="pca"),
    )
    assert "log2 fold change" in pcabga.summarise(logged)
    assert "log2 fold change" not in pcabga.summarise(plain)
    assert logged.marker_effect.sel(gene="g00000", group="A") == pytest.approx(6, abs=0.3)


def test_noise_has_no_list_of_markers():
    text = pcabga.summarise(pcabga.markers(noise((6, 6, 6), 500, seed=0), "group"))
    assert "No single gene surely marks a group" in text
    assert "g00" not in text


def test_groups_with_one_mean_have_a_report_without_markers(tmp_path):
    twins = noise((4, 4), 20, seed=0).round()
    twins[4:] = twins.values[:4]
    pcabga.write_report(pcabga.markers(twins, "group", method="pca"), tmp_path / "x.html")
    assert "No single gene surely marks a group" in (tmp_path / "x.html").read_text()


def test_export_writes_the_table_and_a_ranked_list_whose_name_gives_the_sign(data, tmp_path):
    result = pcabga.markers(data, "group", method="pca", reference="C", gene_sets=SETS)
    names = {path.name for path in pcabga.export(result, tmp_path, "x")}
    assert {name for name in names if name.endswith(".rnk")} == {"x.up_in_A_vs_C.rnk", "x.up_in_B_vs_C.rnk"}
    ranked = pd.read_csv(tmp_path / "x.up_in_A_vs_C.rnk", sep="\t", header=None, index_col=0)[1]
    assert (ranked.index[0], ranked.index[-1]) == ("S0", "S30")
    np.testing.assert_allclose(ranked[data.symbol.values], result.marker_t.sel(group="A"))
    table = pd.read_csv(tmp_path / "x.markers.csv").set_index(["group", "gene"])
    assert len(table) == 400
    np.testing.assert_allclose(table.loc["B"].q[data.gene.values], result.marker_q.sel(group="B"))
    assert (
        pd.read_csv(tmp_path / "x.gene_sets.csv").query("group == 'A' and gene_set == 'of C'").direction.item()
        == "down"
    )


def test_the_volcano_has_every_gene_at_its_effect_and_p(found):
    ax = pl.volcano(found, "B")
    points = np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == "."])
    expected = np.column_stack([found.marker_effect.sel(group="B"), -np.log10(found.marker_p.sel(group="B"))])
    np.testing.assert_allclose(points[points[:, 0].argsort()], expected[expected[:, 0].argsort()])
    assert "S10" in [text.get_text() for text in ax.texts]
    assert ax.get_title() == "B against the other groups"
    with pytest.raises(pcabga.InputError, match="no contrast for 'D'"):
        pl.volcano(found, "D")


def test_each_markers_darkest_dot_is_in_its_own_group(found):
    ax = pl.marker_dots(found, n_genes=6)
    assert ticks(ax.xaxis) == ["A", "B", "C"]
    assert ticks(ax.yaxis)[:3:2] == ["S0", "S10"]
    assert list(ax.collections[0].get_array().reshape(6, 3).argmax(axis=1)) == [0, 0, 1, 1, 2, 2]


def test_the_heat_map_holds_the_markers_standardised_values(found, data):
    ax = pl.marker_heatmap(found, n_genes=9)
    values = data.swap_dims(gene="symbol").sel(symbol=ticks(ax.yaxis)).values.T
    np.testing.assert_allclose(ax.images[0].get_array(), (values - values.mean(1)[:, None]) / values.std(1)[:, None])


def test_chosen_genes_are_drawn_by_group_with_their_means(found, data):
    ax = pl.gene_values(found, ["S10", "g00100"])
    assert ticks(ax.xaxis) == ["S10", "S100"]
    np.testing.assert_allclose(ax.lines[1].get_ydata()[:6], data[6:12, 10])
    np.testing.assert_allclose(
        [ends[0, 1] for ends in ax.collections[1].get_segments()], data[6:12, [10, 100]].mean("sample")
    )
    with pytest.raises(pcabga.InputError, match="No analysed gene is called TP53"):
        pl.gene_values(found, "TP53")


def test_gene_sets_are_drawn_by_their_t(found):
    ax = pl.gene_sets(found)
    np.testing.assert_allclose(ax.images[0].get_array(), found.gene_set_t.sel(gene_set=ticks(ax.yaxis)))


def test_strata_are_drawn_from_the_largest_response():
    result = respond(organs())
    ax = pl.responses(result)
    assert ticks(ax.yaxis) == ["gut", "liver", "heart"]
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], result.effect_size[[0, 2, 1]])
    with pytest.raises(pcabga.InputError, match="Choose one"):
        pl.volcano(result)


def test_the_commands_write_results_and_reports(cli, tmp_path):
    data = organs()
    data.to_pandas().T.to_csv(tmp_path / "x.csv")
    data.coords.to_dataset().drop_vars("gene").to_dataframe().to_csv(tmp_path / "samples.csv")
    (tmp_path / "x.chip").write_text("Probe Set ID\tGene Symbol\n" + "".join(f"g{j:05d}\tS{j}\n" for j in range(200)))
    (tmp_path / "x.gmt").write_text("".join(f"{name}\t\t{chr(9).join(genes)}\n" for name, genes in SETS.items()))
    shared = "x.csv --samples samples.csv --groups group --reference control --chip x.chip --gene-sets x.gmt"
    for command in ("markers --keep organ=gut", "response --by organ --subject mouse"):
        ran = cli(*f"{command} {shared} -o x.nc --report x.html".split())
        assert ran.exit_code == 0, ran.stderr
        assert "of A is up" in ran.stdout
        assert "16 up (S" in ran.stdout or "17 up (S" in ran.stdout
        assert "Wu and Smyth" in (tmp_path / "x.html").read_text()
        assert cli("export", "x.nc", "tables").exit_code == 0
    assert len(list((tmp_path / "tables").glob("*liver.up_in_treated_vs_control.rnk"))) == 1


@pytest.fixture
def adata():
    random, kind = np.random.default_rng(0), np.repeat(["B", "NK/T", "other"], 80)
    rates = np.tile(random.uniform(0.1, 0.6, 60), (240, 1))
    rates[:80, 0] = rates[80:160, 1] = 8
    obs = pd.DataFrame({"kind": pd.Categorical(kind), "half": ["x", "y"] * 120}, index=[f"c{i}" for i in range(240)])
    return anndata.AnnData(np.log1p(random.poisson(rates)), obs, pd.DataFrame(index=[f"g{j}" for j in range(60)]))


def test_scanpy_reads_plots_and_stores_the_markers(adata, tmp_path):
    import scanpy as sc

    pcabga.tl.markers(adata, "kind")
    pcabga.tl.bga(adata, "kind", n_permutations=0, cv=None)
    adata.write_h5ad(tmp_path / "x.h5ad")
    adata = anndata.read_h5ad(tmp_path / "x.h5ad")
    sc.tl.rank_genes_groups(adata, "kind", method="t-test")
    theirs = sc.get.rank_genes_groups_df(adata, "NK/T").set_index("names")
    for key in ("markers", "bga_markers"):
        ours = sc.get.rank_genes_groups_df(adata, "NK/T", key=key).set_index("names")
        assert ours.index[0] == "g1"
        assert ours.scores.is_monotonic_decreasing
        np.testing.assert_allclose(ours.logfoldchanges[theirs.index], theirs.logfoldchanges, atol=1e-4)
    plot = sc.pl.rank_genes_groups_dotplot(adata, key="markers", n_genes=1, dendrogram=False, return_fig=True)
    assert list(plot.var_names[:2]) == ["g0", "g1"]


def test_crossed_groups_get_a_column_that_scanpy_can_plot_by(adata):
    pcabga.tl.markers(adata, ["kind", "half"], reference="other:x")
    slot = adata.uns["markers"]
    assert set(adata.obs[slot["params"]["groupby"]]) == {*slot["names"].dtype.names, "other:x"}
    assert slot["params"]["reference"] == "other:x"


def test_each_cell_gets_its_stratums_effect_size(adata):
    adata.X[:80:2, 5] += 3
    pcabga.tl.response(adata, "half", by="kind", n_permutations=19)
    sizes = adata.obs.groupby("kind", observed=True).response_effect_size.first()
    np.testing.assert_allclose(sizes, pcabga.tl.result(adata, "response").effect_size)
    assert sizes["B"] == pytest.approx(3, abs=0.3)
