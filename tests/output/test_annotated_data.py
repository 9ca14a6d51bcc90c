import anndata
import numpy as np
import pytest
import xarray as xr
from matplotlib import pyplot

import pcabga
from pcabga.results.embedded import embedded
from tests.studies import study


def holding(result, **others):
    """An AnnData of the result's samples and annotations, as a tool leaves it."""
    notes = {name[4:]: result[name].data for name in result.coords if name.startswith("obs_")}
    adata = anndata.AnnData(np.zeros((result.sizes["sample"], 1)), obs=notes)
    adata.obs_names = result["sample"].values
    adata.uns = {key: embedded(held) for key, held in ({"first": result} | others).items()}
    return adata


def test_a_result_in_an_h5ad_file_is_summarised_as_it_was(fresh_and_loaded, tmp_path):
    result = fresh_and_loaded[0]
    holding(result).write_h5ad(tmp_path / "a.h5ad")
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert pcabga.summarise(adata) == pcabga.summarise(result)
    xr.testing.assert_equal(pcabga.tl.result(adata).reset_coords()[list(result)], result.reset_coords()[list(result)])


def test_figures_and_summaries_take_an_anndata_after_tl_and_its_later_annotations():
    data = study()
    adata = pcabga.to_anndata(data)
    pcabga.tl.bga(adata, "group", n_permutations=99)
    model = pcabga.bga(data, "group", n_permutations=99)
    assert pcabga.summarise(adata).replace(" from X", "") == pcabga.summarise(model)
    adata.obs["later"] = np.arange(18) * 1.5
    (dots,) = pcabga.pl.scores(adata[::-1], color="later").collections
    np.testing.assert_allclose(dots.get_offsets(), model.cv_score)
    np.testing.assert_allclose(dots.get_array(), adata.obs["later"])
    pyplot.close("all")


def test_of_several_results_the_one_that_fits_is_drawn_or_else_one_must_be_chosen(results):
    adata = holding(results["two groups"][0], second=results["sweep"][0])
    assert pcabga.pl.sweep(adata).get_xlabel() == "Number of genes"
    pyplot.close("all")
    with pytest.raises(pcabga.InputError, match="several results: first, second"):
        pcabga.summarise(adata)
    assert pcabga.summarise(adata, "second").startswith("Gene selection sweep")
    with pytest.raises(pcabga.InputError, match="no result under 'third'"):
        pcabga.summarise(adata, "third")
