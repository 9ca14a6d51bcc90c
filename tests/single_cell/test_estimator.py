import numpy as np
import pytest
import sklearn
import xarray as xr
from scipy.special import expit, softmax
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import pcabga
from tests.literal import assert_close
from tests.studies import study


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{}, {"method": "pca"}, {"method": "nsc", "rule": "threshold"}], ids=str)
def test_it_passes_scikit_learns_checks(options):
    results = check_estimator(pcabga.BGAClassifier(**options), on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


def test_it_is_the_same_analysis():
    data = study(effect=0.4)
    x, y, model = data.values, data.group.values, pcabga.bga(data, "group", select="t", n_genes=10)
    classifier = pcabga.BGAClassifier(select="t", n_genes=10)
    assert list(cross_val_predict(classifier, x, y, cv=LeaveOneOut())) == list(model.cv_predicted.values)
    assert_close(classifier.fit_transform(x, y), model.score)
    held_out = cross_val_predict(classifier, x, y, cv=LeaveOneOut(), method="predict_proba")
    assert_close(held_out, model.cv_probability)
    assert not hasattr(pcabga.BGAClassifier(rule="centroid"), "predict_proba")


def test_the_coefficients_give_the_predictions():
    random, y = np.random.default_rng(0), np.arange(60) % 3
    x = random.normal(size=(60, 30))
    x[:, 4] += 2 * y
    three, two = (pcabga.BGAClassifier("pca").fit(x, labels) for labels in (y, y > 0))
    assert_close(softmax(x @ three.coef_.T + three.intercept_, axis=1), three.predict_proba(x))
    assert_close(expit(x @ two.coef_.T + two.intercept_), two.predict_proba(x)[:, 1:])
    regressor = pcabga.BGARegressor().fit(x, y + random.normal(0, 0.1, 60))
    assert_close(np.diff(x @ regressor.coef_), np.diff(regressor.predict(x)))
    assert list(SelectFromModel(three, max_features=1, prefit=True).get_support(indices=True)) == [4]
    assert not hasattr(pcabga.BGAClassifier("pca", rule="centroid").fit(x, y), "coef_")


@pytest.mark.parametrize(
    ("estimator", "analysis"), [(pcabga.BGAClassifier(), pcabga.bga), (pcabga.BGARegressor(), pcabga.regress)]
)
def test_routed_groups_are_the_subjects_of_the_inner_folds(estimator, analysis):
    random, donor = np.random.default_rng(0), np.repeat(np.arange(24), 4)
    x, y = random.normal(8, 1, (24, 40))[donor] + random.normal(0, 0.5, (96, 40)), donor // 8
    x[:, :3] += y[:, None]
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline, asked = (
            make_pipeline(FunctionTransformer(), estimator),
            {"return_estimator": True, "return_indices": True},
        )
        found = cross_validate(pipeline, x, y, cv=GroupKFold(2), params={"groups": donor}, **asked)
    rows, weights = found["indices"]["train"][0], found["estimator"][0][-1].coef_.T
    data = xr.DataArray(x[rows], dims=("sample", "gene"))
    by_donor, by_row = (analysis(data, y[rows], subject=subject, cv=None) for subject in (donor[rows], None))
    assert_close(weights, by_donor.signature_weight)
    assert not np.allclose(weights, by_row.signature_weight, rtol=0.05)


def test_it_works_in_a_pipeline_and_a_grid_search(srbct):
    train, test = srbct
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), pcabga.BGAClassifier(rule="gaussian", select="t"))
    search = GridSearchCV(pipeline, {"bgaclassifier__n_genes": [2, 100], "bgaclassifier__method": ["coa", "pca"]}, cv=3)
    search.fit(train.T.values, train.group.values)
    assert search.best_params_["bgaclassifier__n_genes"] == 100
    assert search.score(test.T.values, test.group.values) >= 0.9
    assert search.predict_proba(test.T.values).shape == (20, 4)
