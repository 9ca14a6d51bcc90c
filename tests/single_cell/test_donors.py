"""Case-control studies of cells: the response's table, the composition, and donors as samples."""

import anndata
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import pcabga
from benchmarks.donors import deseq2
from calibration.donors import mixtures
from calibration.markers import patients
from pcabga.cli.app import app

TYPES = np.array(["T cell", "Mono/Mac", "B"])


@pytest.fixture(scope="module")
def cells():
    """Cases have 100 genes doubled, in the monocytes alone. The first donor has no B cells."""
    ill, well = patients(0, 1, fold=2), patients(0, 1)
    data = xr.where(well.kind == 1, ill, well).assign_coords(kind=("sample", TYPES[well.kind.values]))
    adata = pcabga.to_anndata(data[((data.donor > 0) | (data.kind != "B")).values])
    adata.obs["kind"] = pd.Categorical(adata.obs["kind"], TYPES)
    adata.obs["donor"] = "d" + adata.obs["donor"].astype(str)
    return adata


@pytest.fixture(scope="module")
def model(cells):
    return pcabga.bga(cells, "group", by="kind", cv=4)


def test_the_table_of_a_response_counts_the_cells_and_donors_behind_each_gene(cells):
    rows = pcabga.table(pcabga.response(cells, "group", by="kind", contrasts="case - control"), "markers")
    row = rows[rows.stratum == "B"].iloc[0]
    for suffix, group in (("", "case"), ("_against", "control")):
        own = cells[(cells.obs.kind == "B") & (cells.obs.group == group), row.gene]
        assert row[f"share_expressing{suffix}"] == pytest.approx((own.X > 0).mean(), rel=1e-6)
        assert (row[f"n_cells{suffix}"], row[f"n_donors{suffix}"]) == (own.n_obs, own.obs.donor.nunique())


def test_fold_changes_of_well_expressed_genes_are_pydeseq2s(cells):
    monocytes = cells[cells.obs.kind == "Mono/Mac", :300].copy()
    expected = deseq2(monocytes).loc["Mono/Mac"].query("baseMean > 30")["log2FoldChange"]
    found = pcabga.response(monocytes, "group", by="kind").marker_effect.sel(group="case", gene=expected.index)[0]
    assert len(expected) > 30
    assert np.corrcoef(found, expected)[0, 1] > 0.99
    assert np.std(found - expected.to_numpy()) < 0.06


def test_a_composition_is_the_centred_log_ratios_difference_less_its_median():
    counts = np.random.default_rng(0).multinomial(2000, np.full(5, 0.2), 8)
    counts[4:, :2] += [300, -300]
    donor, kind = np.divmod(np.repeat(np.arange(40), counts.ravel()), 5)
    obs = pd.DataFrame({"donor": donor, "kind": kind, "ill": donor >= 4}).rename(index=str)
    found = pcabga.composition(anndata.AnnData(np.ones((len(obs), 1)), obs), "ill", by="kind")
    difference = np.log2(counts[4:] + 0.5).mean(axis=0) - np.log2(counts[:4] + 0.5).mean(axis=0)
    np.testing.assert_allclose(found.effect, difference - np.median(difference), atol=1e-9)
    np.testing.assert_array_equal(found.n_cells, counts)
    assert (found.q_value < 0.05).values.tolist() == [True, True, False, False, False]
    assert found.contrast == "True - False"


def test_several_contrasts_of_a_composition_are_a_dimension_and_each_is_drawn_and_saved(tmp_path):
    cells = mixtures(0, fold=3)
    cells = cells.assign_coords(group=cells.group.where(cells.donor % 8 > 2, "other"))
    found = pcabga.composition(cells, "group", by="kind", contrasts="pairs")
    assert found.effect.dims == ("stratum", "contrast")
    assert found.low.sel(stratum=0, contrast="control - case") < -np.log2(3) < found.high.sel(stratum=0)[0]
    assert sum(len(dots.get_offsets()) for dots in pcabga.pl.composition(found).collections[::2]) == 16 * 8
    pcabga.save(found, tmp_path / "a.nc")
    assert pcabga.summarise(pcabga.load(tmp_path / "a.nc")) == pcabga.summarise(found)


def test_tl_composition_keeps_the_order_of_categories_and_gives_each_cell_its_types_effect(cells, tmp_path):
    adata = pcabga.tl.composition(cells, "group", by="kind", copy=True)
    adata.write_h5ad(tmp_path / "a.h5ad")
    found = pcabga.tl.result(anndata.read_h5ad(tmp_path / "a.h5ad"))
    assert found.stratum.values.tolist() == TYPES.tolist()
    np.testing.assert_array_equal(adata.obs.composition_effect, found.effect.sel(stratum=adata.obs.kind.to_numpy()))


def test_donors_are_called_by_the_type_that_differs_though_one_lacks_a_type(model):
    assert model.table.values.tolist() == [*TYPES, "composition"]
    assert not model.has_table.sel(sample="d0", table="B")
    assert model.cv_accuracy == model.cv_alone.sel(table="Mono/Mac") == 1
    assert "1 of 4 tables beat chance alone, in held-out balanced accuracy: Mono/Mac 1.000" in pcabga.summarise(model)
    first = model.score.sel(axis=1).groupby(model.label)
    assert (first.min().max() > first.max().min()).item()


def test_a_types_table_is_the_model_of_its_pseudobulk(cells, model):
    sums = pcabga.pseudobulk(cells[cells.obs.kind == "Mono/Mac"], "donor")
    alone = pcabga.bga(sums, "group", cv=None, markers=False)
    np.testing.assert_allclose(pcabga.of_table(model, "Mono/Mac").signature_weight, alone.signature_weight, atol=1e-9)


def test_new_donors_are_called_from_their_cells_together_or_alone(cells, tmp_path):
    is_new = cells.obs.donor.isin(["d0", "d1", "d8", "d9"])
    pcabga.save(pcabga.bga(cells[~is_new], "group", by="kind", cv=4), tmp_path / "a.nc")
    model = pcabga.load(tmp_path / "a.nc")
    calls = pcabga.predict(model, cells[is_new], "group")
    assert calls.test_accuracy == 1
    one = cells[cells.obs.donor == "d8"].copy()
    one.obs = one.obs[["kind"]]
    np.testing.assert_allclose(
        pcabga.predict(model, one).test_probability[0], calls.test_probability.sel(test_sample="d8")
    )
    one.obs["kind"] = "unknown"
    with pytest.raises(pcabga.InputError, match="None of the new cells' types"):
        pcabga.predict(model, one)


def test_a_growing_type_is_found_by_the_composition_table():
    mixed = mixtures(1, fold=5)
    counts = np.random.default_rng(0).poisson(1.0, (mixed.sizes["sample"], 40))
    cells = xr.DataArray(counts, mixed.isel(gene=0, drop=True).coords, ("sample", "gene"))
    model = pcabga.bga(cells, "group", by="kind", cv=4)
    assert model.cv_alone.sel(table="composition") > 0.9 > model.cv_alone.drop_sel(table="composition").mean()


def test_a_number_and_a_survival_time_take_donors_too(cells):
    obs = cells.obs.assign(
        years=np.where(cells.obs.group == "case", 2, 9) + cells.obs.donor.str[1:].astype(int) % 4 / 3
    )
    adata = anndata.AnnData(cells.X, obs.assign(died=obs.donor != "d3"))
    assert pcabga.regress(adata, "years", by="kind", n_permutations=0).cv_r2 > 0.7
    assert pcabga.survival(adata, "years", "died", by="kind", cv=4, n_permutations=0).cv_concordance > 0.65


def test_the_command_line_and_tl_give_the_same_model_from_a_streamed_file(cells, model, tmp_path):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    asked = ["--groups", "group", "--by", "kind", "--report", str(tmp_path / "a.html"), "-o", str(tmp_path / "a.nc")]
    assert CliRunner().invoke(app, ["run", str(path), "--cv", "4", *asked]).exit_code == 0
    np.testing.assert_allclose(
        pcabga.load(tmp_path / "a.nc").cv_probability.sel(sample=model.sample), model.cv_probability
    )
    assert "Test accuracy is 16/16" in CliRunner().invoke(app, ["predict", asked[-1], str(path), *asked[:2]]).output
    assert "of the 3 types" in CliRunner().invoke(app, ["composition", str(path), *asked]).output
    adata = pcabga.tl.bga(cells, "group", by="kind", cv=4, copy=True)
    assert (adata.obs.bga_cv_predicted.astype(str) == adata.obs.group.astype(str)).all()
    adata.write_h5ad(path)
    np.testing.assert_allclose(
        pcabga.tl.result(anndata.read_h5ad(path)).score.sel(sample=model.sample), model.score, atol=1e-9
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "cluster"}, "no sample annotation 'cluster'"),
        ({"by": "kind", "subject": False}, "the samples are the donors"),
        ({"by": "kind", "adjust": "mito"}, "mito has .* values among the cells of one donor"),
        ({"by": "kind", "reference": "control"}, "pcabga.response"),
    ],
)
def test_what_cannot_describe_donors_is_refused_with_the_way_out(cells, options, message):
    adata = anndata.AnnData(cells.X, cells.obs.assign(mito=np.linspace(0, 1, cells.n_obs)))
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.bga(adata, "group", **options)


def test_donors_may_be_told_apart_only_by_two_annotations_together():
    cells = mixtures(0, fold=3)
    renumbered = cells.assign_coords(site=cells.donor // 4, donor=cells.donor % 4)
    found = pcabga.composition(renumbered, "group", by="kind", subject=["site", "donor"])
    np.testing.assert_allclose(found.p_value, pcabga.composition(cells, "group", by="kind").p_value)
