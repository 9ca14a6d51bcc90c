import anndata
import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import pcabga
from pcabga.classify.conformal import Conformal
from tests.literal import assert_close
from tests.studies import labelled

MEANS = 10 + 1.5 * (np.arange(400) // 40 == np.arange(4)[:, None])


def drawn(kinds, seed):
    return labelled(np.random.default_rng(seed).normal(MEANS[kinds]), np.array(list("ABCD"))[kinds])


@pytest.fixture(scope="module")
def model():
    return pcabga.bga(drawn(np.repeat([0, 1, 2], 40), 0), "group", cv=None, markers=False, method="pca")


def test_an_unseen_kind_is_flagged_with_others_or_alone_and_ordinary_samples_are_not(model):
    kinds = np.repeat([0, 1, 2, 3], 60)
    calls = pcabga.predict(model, drawn(kinds, 1))
    assert calls.test_outlier[kinds < 3].mean() <= 0.05
    assert calls.test_outlier[kinds == 3].mean() > 0.9
    assert pcabga.predict(model, drawn(kinds[kinds == 3], 1)).test_outlier.mean() > 0.9


@pytest.mark.parametrize("n_held_out", [4, 12, 200])
def test_conformal_p_values_of_exchangeable_samples_are_no_smaller_than_uniform(n_held_out):
    random, groups, p = np.random.default_rng(0), np.arange(n_held_out) % 2, []
    for _ in range(2000):
        known = Conformal.of(random.chisquare(10, n_held_out), groups, 2)
        p.append(known.p_values(known.scores(random.chisquare(10, 4), groups[:4])))
    for level in (0.02, 0.1, 0.5):
        assert level / 4 < np.mean(np.array(p) <= level) < 1.25 * level


def test_the_flag_follows_the_p_value_and_a_small_study_can_flag_too():
    small = pcabga.bga(drawn(np.repeat([0, 1], 5), 0), "group", cv=None, markers=False, method="pca")
    new = drawn(np.repeat([0, 1, 3], 20), 1)
    new[40:] += np.random.default_rng(2).normal(0, 2, 400)  # another tissue
    calls = pcabga.predict(small, new, align="none")
    np.testing.assert_array_equal(calls.test_outlier, calls.test_novelty_p <= 0.02)
    assert calls.test_outlier[:40].mean() <= 0.05 < 0.5 < calls.test_outlier[40:].mean()


def shifted(size):
    return drawn(np.repeat([0, 1, 2], 40), 1) + size * np.random.default_rng(2).choice([-1, 1], 400)


def test_the_shift_is_the_squared_offset_over_the_variance_and_a_moderate_one_is_allowed_for(model):
    assert abs(pcabga.predict(model, shifted(0)).test_shift) < 0.05
    calls = pcabga.predict(model, shifted(0.7))
    assert calls.test_shift == pytest.approx(0.7**2, rel=0.2)
    assert calls.test_outlier.mean() <= 0.05
    assert "shifted" not in pcabga.summarise(calls)


def test_a_grossly_shifted_batch_is_flagged_and_named_in_the_findings_and_the_notices(model):
    assert pcabga.predict(model, shifted(2.5), align="none").test_outlier.mean() > 0.9
    calls = pcabga.predict(model, shifted(2.5))
    assert "* The new samples are shifted as a whole" in pcabga.summarise(calls)
    assert "shifted as a whole" in calls.attrs["notices"]


def test_a_call_does_not_depend_on_the_rest_of_the_batch(model):
    new = shifted(0.5)
    assert_close(pcabga.predict(model, new[:1]).test_probability, pcabga.predict(model, new).test_probability[:1])


def test_an_empty_sample_gets_equal_probabilities_and_is_flagged(model):
    new = shifted(0)
    new[0] = 0
    calls = pcabga.predict(model, new, "group", check_scale=False)
    assert_close(calls.test_probability[0], [1 / 3] * 3)
    assert calls.test_outlier[0]
    assert calls.test_accuracy > 0.98


def test_absent_genes_are_predicted_from_the_others_until_too_few_are_left(model):
    new = shifted(0)
    calls = pcabga.predict(model, new[:, ::3], "group")
    assert calls.test_accuracy > 0.95
    assert calls.test_outlier.mean() <= 0.05
    assert "lacks 266 of the model's 400 genes" in calls.attrs["notices"]
    uninformed = pcabga.predict(model, new[:, 120:])
    assert (uninformed.test_probability.max("group") > 0.9).mean() < 0.05
    with pytest.raises(pcabga.InputError, match="too few to classify by"):
        pcabga.predict(model, new[:, :5])


def test_a_model_holds_no_table_of_samples_by_genes_but_its_excerpt(model):
    by_gene, by_sample = {"gene", "listed_gene", "shown_gene"}, {"sample", "shown_sample"}
    tables = [name for name, v in model.variables.items() if by_gene & set(v.dims) and by_sample & set(v.dims)]
    assert tables == ["expression"]
    assert model.sizes["direction"] <= 10


def test_novelty_ranks_the_cells_of_a_type_that_the_reference_lacks(shared_data):
    cells, areas = anndata.read_h5ad(shared_data / "cells" / "pbmc3k.h5ad"), []
    reference, query = cells[::2], cells[1::2]
    for kind in cells.obs.cell_type.unique():
        known, is_new = reference[reference.obs.cell_type != kind], (query.obs.cell_type == kind).to_numpy()
        calls = pcabga.bga(known, "cell_type", cv=None, markers=False, test=query)
        areas.append(roc_auc_score(is_new, calls.test_novelty))
        assert calls.test_outlier[~is_new].mean() <= 0.05
    assert np.mean(areas) >= 0.85


@pytest.mark.parametrize("rule", ["discriminant", "gaussian"])
@pytest.mark.parametrize("logged", [False, True])
def test_sure_calls_are_right_across_conditions(shared_data, rule, logged):
    cells = anndata.read_h5ad(shared_data / "cells" / "kang.h5ad")
    if logged:
        cells.X = cells.X.multiply(1e4 / cells.X.sum(axis=1)).tocsr().log1p()
    reference, query = (cells[cells.obs.condition == name].copy() for name in ("ctrl", "stim"))
    pcabga.tl.transfer_labels(query, reference, "cell_type", rule=rule)
    sure = query.obs[query.obs.bga_confidence > 0.99]
    assert len(sure) > 50
    assert (sure.bga_predicted == sure.cell_type).mean() >= 0.97
    if rule == "discriminant":
        assert balanced_accuracy_score(query.obs.cell_type, query.obs.bga_predicted) >= 0.89
        assert query.obs.bga_outlier.mean() <= 0.05
