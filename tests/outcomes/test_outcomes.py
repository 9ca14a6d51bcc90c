"""Numbers and survival times."""

import dask.array
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import check_estimator

import pcabga
from calibration.outcomes import cohort, fitted
from pcabga.outcomes.cox import Hazards, RiskSets
from tests.studies import as_sparse

KINDS = {"Number": "predicted", "Survival": "risk"}
DESIGNS = [{}, {"adjust": "age", "block": "batch"}, {"hold_out": "batch", "adjust": "age"}]


@pytest.fixture(scope="module")
def data():
    return cohort(0, 90, effect=1.5)[:, :200]


@given(st.integers(0, 999))
def test_the_partial_likelihood_is_efrons_written_out(seed):
    random = np.random.default_rng(seed)
    time, event, strata, predictor = (
        random.integers(5, size=25),
        random.random(25) < 0.7,
        random.integers(2, size=25),
        random.normal(size=25),
    )
    expected = predictor[event].sum()
    for stratum, moment in set(zip(strata[event], time[event], strict=True)):
        at_risk = (strata == stratum) & (time >= moment)
        tied = np.exp(predictor[at_risk & event & (time == moment)])
        expected -= sum(np.log(np.exp(predictor[at_risk]).sum() - k / len(tied) * tied.sum()) for k in range(len(tied)))
    hazards = Hazards(RiskSets(time, event, strata), predictor[:, None])
    assert hazards.log_likelihood[0] == pytest.approx(expected)
    np.testing.assert_allclose(np.bincount(strata, hazards.martingale[:, 0]), 0, atol=1e-12)


@pytest.mark.parametrize("options", DESIGNS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_a_held_out_prediction_is_that_of_a_model_that_never_saw_the_fold(data, kind, options, tmp_path):
    model = fitted(kind, data, cv="auto", **options)
    held = model.cv_fold.values == 1
    pcabga.save(fitted(kind, data[~held], **options), tmp_path / "model.nc")
    new = pcabga.predict(pcabga.load(tmp_path / "model.nc"), data[held])
    np.testing.assert_allclose(model[f"cv_{KINDS[kind]}"][held], new[f"test_{KINDS[kind]}"], atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_neither_storage_nor_order_changes_a_prediction(data, kind):
    data, random, name = (data - 8).clip(0), np.random.default_rng(0), f"cv_{KINDS[kind]}"
    options = {"cv": 3, "adjust": "age", "method": "pca", "markers": True}
    expected = fitted(kind, data, **options)
    shuffled = data.isel(sample=random.permutation(90), gene=random.permutation(200))
    for form in (as_sparse(data), data.copy(data=dask.array.from_array(data.values, (20, -1))), shuffled):
        found = fitted(kind, form, **options).sel(sample=expected.sample, gene=expected.gene)
        np.testing.assert_allclose(found[name], expected[name], atol=1e-6)
        np.testing.assert_allclose(found.marker_t, expected.marker_t, atol=1e-6)


def test_a_planted_number_is_found_predicted_and_traced_to_its_genes(data):
    model = pcabga.regress(data, "number", test=data[:5])
    assert model.p_value <= 0.01
    assert model.cv_r2 == pytest.approx(r2_score(data.number, model.cv_predicted))
    assert 0.1 < model.cv_r2_low < model.cv_r2 < model.cv_r2_high
    assert np.corrcoef(model.score[:, 0], data.number)[0, 1] > 0.5
    np.testing.assert_allclose(model.marker_q, pcabga.markers(data, term="number").marker_q)
    np.testing.assert_allclose(
        model.test_predicted, data.values[:5] @ model.signature_weight.values + model.signature_intercept.sum().item()
    )
    assert abs(model.signature_weight[:50]).sum() > abs(model.signature_weight[50:]).sum()


def test_genes_add_to_covariates_only_where_they_know_more():
    added = [fitted("Survival", cohort(1, 200, effect), cv=5, adjust="age", block="batch") for effect in (0, 1.5)]
    assert all(model.cv_concordance_low > 0.5 for model in added)
    assert [bool(model.cv_concordance_added_low > 0) for model in added] == [False, True]


@pytest.mark.parametrize(
    ("censored", "event", "written"),
    [
        ("no", "Yes", "status"),
        ("FALSE", "TRUE", "status"),
        ("0:LIVING", "1:DECEASED", "status"),
        ("Alive", "Dead", "status"),
        (1, 2, "status=2"),
    ],
)
def test_events_are_read_as_people_type_them(data, censored, event, written):
    typed = data.assign_coords(status=("sample", np.where(data.event, event, censored)))
    found = pcabga.survival(typed, "time", written, cv=None, n_permutations=0, markers=False, test=typed)
    np.testing.assert_array_equal([found.event, found.test_event], [data.event, data.event])


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"event": np.arange(90) % 2 + 1}, r'marks an event\? .*"event=2"'),
        ({"event": np.zeros(90)}, "no events"),
        ({"time": np.arange(90.0) - 1}, "negative for s0"),
        ({"time": [*map(str, range(89)), "lost"]}, "s89 has 'lost'"),
    ],
)
def test_a_doubtful_survival_time_is_refused(data, changed, message):
    with pytest.raises(pcabga.InputError, match=message):
        pcabga.survival(
            data.assign_coords({name: ("sample", values) for name, values in changed.items()}), "time", "event"
        )


def test_a_constant_is_refused_and_samples_without_an_outcome_are_counted(data):
    with pytest.raises(pcabga.InputError, match="the same in every sample"):
        pcabga.regress(data, np.full(90, 3.0))
    model = pcabga.regress(data, data.number.where(np.arange(90) >= 4), cv=None, n_permutations=0)
    assert model.sizes["sample"] == 86
    assert "Left out 4 samples" in model.attrs["notices"]


def test_the_commands_fit_report_and_predict(data, cli, tmp_path):
    for name, part in {"rna": data[:, :100], "protein": data[10:, 100:]}.items():
        part.to_pandas().T.to_csv(tmp_path / f"{name}.csv")
    notes = data.coords.to_dataset().drop_vars("gene").to_dataframe()
    notes.assign(ill=np.where(notes.number > 0, "yes", "no")).to_csv(tmp_path / "samples.csv")
    asked = {
        "--outcome number": "Test R² is",
        "--survival time,event": "Test concordance is",
        "--groups ill": "Calls for 90 new",
    }
    for files in ("rna.csv", "rna.csv protein.csv"):
        for question, answer in asked.items():
            ran = cli(*f"run {files} --samples samples.csv {question} --cv 3 -o model.nc".split())
            assert ran.exit_code == 0, ran.stderr
            assert (
                answer
                in cli(*f"predict model.nc {files} --samples samples.csv -o new.nc --report new.html".split()).stdout
            )
            assert cli("export", "new.nc", "tables").exit_code == 0
    assert "Give one of" in cli("run", "rna.csv").stderr


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_regressor_passes_scikit_learns_checks():
    results = check_estimator(pcabga.BGARegressor(), on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize(("kind", "name", "chance"), [("Number", "r2", 0), ("Survival", "concordance", 0.5)])
def test_matched_pairs_are_held_out_whole_and_judged_within(kind, name, chance):
    pair = np.arange(160) // 2
    data = cohort(2, 160, effect=2)[:, :200] + np.random.default_rng(0).normal(0, 1, (80, 200))[pair]
    model = fitted(kind, data, cv=5, block=pair)
    np.testing.assert_array_equal(model.cv_fold[::2], model.cv_fold[1::2])
    assert model[f"cv_{name}_low"] > chance
