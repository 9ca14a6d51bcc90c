"""Public studies, in which it is known what should be found."""

import numpy as np
import pandas as pd
import pytest

import pcabga
from pcabga.results.markers import Markers
from tests.markers.limma_studies import FIXTURES


def read(shared_data, name):
    folder = shared_data / "studies"
    return pcabga.read(folder / f"{name}.csv.gz", samples=folder / f"{name}.samples.csv")


def leaders(result, group, count):
    markers = Markers.of(result)
    return list(markers.ids[markers.leading(list(markers.names).index(group), count)])


@pytest.fixture(scope="module")
def flu(shared_data):
    return read(shared_data, "flu")


@pytest.fixture(scope="module")
def pbmc3k(shared_data):
    return pcabga.read(shared_data / "cells" / "pbmc3k.h5ad")


@pytest.fixture(scope="module")
def kang(shared_data):
    return pcabga.read(shared_data / "cells" / "kang.h5ad")


def test_flu_shares_most_of_its_top_genes_with_limma_voom(flu):
    voom = pd.read_csv(FIXTURES / "limma" / "flu_voom.csv")
    found = pcabga.markers(flu, "time", adjust="sex", reference="Day0").marker_p.sel(group="Day8")
    assert len(set(found.to_series().nsmallest(100).index) & set(voom.gene)) >= 70


def test_flu_raises_interferon_genes_by_day_four(flu, shared_data):
    hallmarks = shared_data / "genesets" / "h.all.v7.0.symbols.gmt"
    found = pcabga.markers(flu, "time", adjust="sex", contrasts="Day4 - Day0", gene_sets=hallmarks).isel(contrast=0)
    assert found.gene_set_t.idxmax() == "HALLMARK_INTERFERON_ALPHA_RESPONSE"
    assert found.gene_set_q.min() < 0.05


def test_flu_with_shuffled_labels_has_no_sure_gene_set(flu, shared_data):
    hallmarks = shared_data / "genesets" / "h.all.v7.0.symbols.gmt"
    labels = (np.random.default_rng(seed).permutation(["a", "b"] * 11) for seed in range(4))
    found = [pcabga.markers(flu, groups, gene_sets=hallmarks) for groups in labels]
    assert not any((one.gene_set_q < 0.05).any() for one in found)


def test_sex_shows_in_a_few_genes_though_not_overall(flu):
    model = pcabga.bga(flu, "sex", values="counts", scale=True, n_permutations=199, cv=None)
    assert leaders(model, "Female", 1) == ["Xist"]
    assert {"Ddx3y", "Uty", "Kdm5d", "Eif2s3y"} <= set(leaders(model, "Male", 6))
    assert model.p_value > 0.05
    assert "genes differ" in pcabga.summarise(model).splitlines()[2]


def test_ubiquitin_is_among_the_leading_markers_of_its_longest_chain(shared_data):
    found = pcabga.markers(read(shared_data, "ubiquitin"), "cond", reference="Ctrl")
    assert "RPS27A" in leaders(found, "Ubi6", 10)


def test_igf2_marks_rms_and_no_other_tumour(srbct):
    markers = Markers.of(pcabga.markers(srbct[0], "group"))
    gene = markers.ids.get_loc("V509")
    assert [name for group, name in enumerate(markers.names) if markers.significant(group)[gene]] == ["RMS"]


def test_five_tumours_drawn_at_random_are_seldom_said_to_have_markers(srbct):
    draws = (np.random.default_rng(seed).permutation(63) < 5 for seed in range(20))
    found = [Markers.of(pcabga.markers(srbct[0], labels)) for labels in draws]
    assert sum(markers.differing().any() for markers in found) <= 2


def test_the_known_genes_lead_the_blood_cell_types(pbmc3k):
    found = pcabga.markers(pbmc3k, "cell_type")
    for group, gene in {"B": "CD79A", "NK": "GNLY", "CD14+ Mono": "S100A8", "Platelet": "PF4"}.items():
        assert gene in leaders(found, group, 3)


def test_blood_cells_with_shuffled_types_have_next_to_no_markers(pbmc3k):
    shuffled = (np.random.default_rng(seed).permutation(np.asarray(pbmc3k.cell_type)) for seed in range(5))
    assert sum(int((pcabga.markers(pbmc3k, labels).marker_q < 0.05).sum()) for labels in shuffled) <= 2


def test_a_rare_type_that_is_like_the_rest_has_no_markers_across_donors(pbmc3k):
    random = np.random.default_rng(0)
    found = pcabga.markers(pbmc3k, random.random(2638) < 0.05, subject=random.integers(8, size=2638))
    assert list(found.marker_units) == [8, 8]
    assert found.marker_q.min() > 0.05


def test_two_donors_are_enough_to_find_cell_types_markers(kang):
    found = pcabga.markers(kang, "cell_type")
    assert list(found.marker_units) == [2] * 5
    assert "CD74" in leaders(found, "B cells", 5)
    receptor = found.sel(group="B cells", gene="CD79A_ENSG00000105369")
    assert receptor.marker_q < 0.05
    assert receptor.marker_effect > 3
    assert "FCGR3A" in leaders(found, "FCGR3A+ Monocytes", 5)


def test_monocytes_respond_most_to_interferon_whatever_the_number_of_cells(kang):
    found = pcabga.response(kang, "condition", by="cell_type", subject="donor")
    size = found.effect_size.to_series()
    assert set(size.nlargest(2).index) == {"CD14+ Monocytes", "FCGR3A+ Monocytes"}
    interferon = found.sel(group="stim", gene="ISG15")
    assert (interferon.marker_q < 0.05).all()
    assert (interferon.marker_effect > 4).all()
    tenths = (kang.isel(sample=slice(start, None, 10)) for start in range(10))
    few = pd.DataFrame(
        pcabga.response(cells, "condition", by="cell_type", subject="donor").effect_size.to_series() for cells in tenths
    )
    assert (few.idxmax(axis=1) == "CD14+ Monocytes").all()
    np.testing.assert_allclose(np.sqrt(np.square(few).mean()), size, rtol=0.1)  # it is the square that is unbiased


def test_every_body_site_has_its_own_microbes_and_five_samples_at_random_have_none(shared_data):
    koren = read(shared_data, "koren16s")
    markers = Markers.of(pcabga.markers(koren, "bodysite"))
    assert all(markers.significant(site).sum() >= 10 for site in range(3))
    draws = (np.random.default_rng(seed).permutation(43) < 5 for seed in range(20))
    assert sum(bool((pcabga.markers(koren, labels).marker_q < 0.05).any()) for labels in draws) <= 3
