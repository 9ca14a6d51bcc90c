"""Several tables of the same samples."""

from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from sklearn.metrics import roc_auc_score

import pcabga
from calibration.outcomes import cohort, fitted
from calibration.studies import arrays


@pytest.fixture(scope="module")
def tables():
    """Two tables with evidence of their own, of which the second lacks ten samples, and one of noise."""
    first, second, idle = (
        arrays(seed, (30, 30), effect=effect)[:, :300] for seed, effect in enumerate([0.22, 0.22, 0])
    )
    return {"rna": first, "protein": second[5:-5].drop_vars("group"), "idle": idle}


@pytest.fixture(scope="module")
def model(tables):
    return pcabga.bga(tables, "group", cv=5)


def test_each_table_keeps_the_result_that_it_has_alone(tables, model, tmp_path):
    pcabga.save(model, tmp_path / "model.nc")
    own, alone = pcabga.of_table(pcabga.load(tmp_path / "model.nc"), "rna"), pcabga.bga(tables["rna"], "group", cv=5)
    xr.testing.assert_equal(own, alone)
    assert pcabga.table(model, "rna.markers").equals(pcabga.table(alone, "markers"))


def test_tables_with_evidence_of_their_own_add_up_and_one_of_noise_adds_nothing():
    found = []
    for seed in range(0, 30, 3):
        effects = {"rna": 0.22, "protein": 0.22, "idle": 0}
        own = {
            name: arrays(seed + place, (30, 30), effect=effect)[:, :300]
            for place, (name, effect) in enumerate(effects.items())
        }
        found.append(pcabga.bga(own, "group", cv=5, markers=False)[["cv_with", "cv_without"]])
    added = np.mean([model.cv_with - model.cv_without for model in found], axis=0)
    assert (added[:2] > 0.03).all()
    assert abs(added[2]) < 0.03


def test_a_sample_is_called_from_the_tables_that_it_has(tables, model):
    assert np.isfinite(model.cv_probability).all()
    assert "10 lack protein" in pcabga.summarise(model)
    one = pcabga.predict(model, {"rna": tables["rna"]})
    odds = one.rna_test_probability.values ** float(model.table_weight.sel(table="rna"))
    np.testing.assert_allclose(one.test_probability, odds / odds.sum(axis=1, keepdims=True), atol=1e-9)
    both = pcabga.predict(one, {name: tables[name] for name in ("rna", "protein")}, "group")
    np.testing.assert_allclose(both.test_probability[:5], one.test_probability[:5])
    assert both.test_accuracy > 0.85


@pytest.mark.parametrize(("kind", "name"), [("Number", "predicted"), ("Survival", "risk")])
def test_a_table_that_is_given_twice_does_not_count_twice(kind, name):
    data = cohort(0, 120, effect=1.5)[:, :200]
    alone, twice = (fitted(kind, given, cv=5, adjust="age", test=given) for given in (data, {"a": data, "b": data}))
    assert twice.table_redundancy >= 0.7
    np.testing.assert_allclose(twice.a_cv_fold, alone.cv_fold)
    assert np.corrcoef(twice[f"test_{name}"], alone[f"test_{name}"])[0, 1] > 0.99


def test_an_option_may_differ_by_table(tables):
    found = pcabga.bga(tables, "group", cv=3, markers=False, method={"rna": "pca"}, log2={"idle": True})
    assert ["(PCA)" in pcabga.summarise(pcabga.of_table(found, name)) for name in tables] == [True, False, False]


def test_a_mudata_gives_its_tables_and_its_annotations(tables, model):
    bare = {name: pcabga.to_anndata(table.drop_vars("group", errors="ignore")) for name, table in tables.items()}
    mudata = SimpleNamespace(mod=bare, obs=tables["rna"].group.to_pandas().to_frame("group"))
    np.testing.assert_allclose(pcabga.bga(mudata, "group", cv=5).cv_probability, model.cv_probability, atol=1e-6)


def test_tables_that_disagree_or_share_no_sample_are_refused(tables):
    first = tables["rna"]
    swapped = first.assign_coords(group=("sample", np.roll(first.group.values, 1)))
    with pytest.raises(pcabga.InputError, match="disagree on the label of s0, s30"):
        pcabga.bga({"a": first, "b": swapped}, "group", cv=3)
    with pytest.raises(pcabga.InputError, match="is in another"):
        pcabga.bga({"a": first, "b": first.assign_coords(sample=np.arange(60))}, "group", cv=3)


def test_a_table_of_mutations_may_have_samples_with_none(tables):
    rna, random = tables["rna"], np.random.default_rng(0)
    is_mutated = random.random((60, 8)) < 0.05
    is_mutated[30:, 0] |= random.random(30) < 0.8
    mutations = rna[:, :8].copy(data=is_mutated.astype(float))
    assert not is_mutated.any(axis=1).all()
    model = pcabga.bga({"rna": rna, "mutations": mutations}, "group", cv=5)
    assert pcabga.of_table(model, "mutations").cv_accuracy > 0.75
    assert pcabga.predict(model, {"mutations": mutations}, "group").test_accuracy > 0.75


def test_the_cut_off_for_a_positive_group_is_set_on_the_sum_of_the_tables(tables):
    found = pcabga.bga(
        tables, "group", cv=5, markers=False, positive="A", min_sensitivity=0.95, test=tables, test_groups="group"
    )
    is_positive, probability = found.label == "A", found.test_probability.sel(group="A")
    assert found.cutoff < 0.5
    assert found.cv_sensitivity == (found.cv_predicted[is_positive] == "A").mean() >= 0.9
    np.testing.assert_array_equal(found.test_predicted == "A", probability >= found.cutoff)
    assert found.test_auc == pytest.approx(roc_auc_score(found.test_label == "A", probability))


def test_a_dozen_tables_of_noise_do_not_drown_one_that_differs():
    many = {f"t{seed}": arrays(seed, (8, 8), effect=seed == 0)[:, :300] for seed in range(12)}
    found = pcabga.bga(many, "group", cv=4, markers=False)
    assert found.table_weight[0] > 0.99 > found.table_weight[1:].max()
    assert found.cv_accuracy >= 15 / 16
