"""New samples in another form than the training data's."""

import json
import tracemalloc

import numpy as np
import pytest

import pcabga
from pcabga import InputError
from pcabga.data.admit import admit
from pcabga.preprocess.prepare import prepare
from pcabga.preprocess.recipe import Recipe
from pcabga.preprocess.replay import replay
from pcabga.results.cube import parameters_of
from pcabga.results.migration import migrated
from tests.literal import assert_close
from tests.studies import as_sparse, labelled, rna_seq


@pytest.fixture(scope="module")
def cells():
    random = np.random.default_rng(0)
    kind = np.arange(480) % 3
    rates = random.lognormal(-1.5, 1, 300) * random.lognormal(0, 0.7, (3, 300))
    return labelled(random.poisson(rates[kind] * random.lognormal(0, 0.3, (480, 1))).astype(float), kind)


def logs(counts, target):
    return np.log1p(counts / counts.sum("gene") * target)


def test_a_model_of_format_1_replays_its_own_transform_of_counts():
    data = rna_seq((4, 4), n_genes=500)[0]
    model = pcabga.bga(data, "group", counts=True)
    recorded = {name: value for name, value in parameters_of(model).items() if name not in ("values", "pseudocount")}
    table = replay(
        migrated(model.assign_attrs(parameters=json.dumps(recorded), pcabga_format=1)),
        data,
        fill_absent=False,
        check_scale=True,
    ).table
    assert_close(table.to_numpy(), np.log2(data / model.size_factor + 1)[:, model.selected])


@pytest.mark.parametrize(("genes", "target"), [(slice(None), 2500), (slice(None), 1e6), (slice(200), 1e6)], ids=str)
@pytest.mark.parametrize("store", [lambda data: data, as_sparse], ids=["dense", "sparse"])
def test_cells_at_another_library_size_score_as_at_the_same(cells, genes, target, store, caplog):
    model = pcabga.bga(logs(cells[:240], 1e4)[:, genes], "group")
    expected = pcabga.predict(model, logs(cells[240:], 1e4)[:, genes])
    assert "library size" not in caplog.text
    assert_close(pcabga.predict(model, store(logs(cells[240:], target)[:, genes])).test_score, expected.test_score)
    assert "another library size" in caplog.text


def test_raw_counts_of_cells_at_another_depth_score_the_same(cells):
    model = pcabga.bga(cells[:240], "group")
    assert_close(pcabga.predict(model, 3 * cells[240:]).test_score, pcabga.predict(model, cells[240:]).test_score)


@pytest.mark.parametrize("form", [lambda counts: counts, lambda counts: logs(counts, 1e4)], ids=["counts", "logs"])
def test_a_scaled_reference_with_an_unscaled_query_is_refused_as_the_reverse_is(cells, form):
    values = logs(cells, 1e4)
    scaled = (values - values.mean("sample")) / values.std("sample")
    model = pcabga.bga(scaled[:240], "group")
    assert pcabga.predict(model, scaled[240:], "group").test_accuracy > 0.95
    with pytest.raises(InputError, match="training data was centred or scaled"):
        pcabga.predict(model, form(cells[240:]))


def test_an_empty_cell_stops_neither_training_nor_prediction(cells):
    holed = cells.copy()
    holed[[0, 240]] = 0
    model = pcabga.bga(holed[:240], "group")
    assert "1 cell had only zeros" in model.attrs["notices"]
    assert_close(pcabga.predict(model, holed[240:250]).test_score[1:], pcabga.predict(model, cells[241:250]).test_score)


def test_an_empty_library_is_an_error():
    data = rna_seq((4, 4), n_genes=500)[0]
    data[3] = 0
    with pytest.raises(InputError, match="s00003 is empty"):
        pcabga.bga(data, "group")


def test_absent_genes_get_their_training_means_unless_all_are_absent(cells):
    model = pcabga.bga(cells[:240], "group")
    table = replay(model, cells[240:, 50:120], fill_absent=False, check_scale=True, allow_absent=True).table.to_numpy()
    absent = ~np.isin(model.gene, cells.gene[50:120])[model.selected]
    assert_close(table[:, absent], np.tile(model.gene_mean[model.selected][absent], (240, 1)))
    with pytest.raises(InputError, match="has none of the model's genes"):
        pcabga.predict(model, cells.assign_coords(gene=[f"other{j}" for j in range(300)]))


def test_a_large_table_of_counts_is_never_copied_whole(monkeypatch):
    monkeypatch.setattr("pcabga.preprocess.prepare._MOST_VALUES_COPIED", 2**20)
    monkeypatch.setattr("pcabga.data.table._CHUNK_VALUES", 2**15)
    random = np.random.default_rng(0)
    data = admit(labelled(random.poisson(random.lognormal(4, 1.5, 2000), (2000, 2000)).astype(np.int32)))
    tracemalloc.start()
    prepared = prepare(data, Recipe.of({}))
    totals, peak = prepared.table.row_totals, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (prepared.recipe.values, len(totals)) == ("counts", 2000)
    assert peak < data.nbytes
