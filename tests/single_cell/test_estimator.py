import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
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


def test_it_works_in_a_pipeline_and_a_grid_search(srbct):
    train, test = srbct
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), pcabga.BGAClassifier(rule="gaussian", select="t"))
    search = GridSearchCV(pipeline, {"bgaclassifier__n_genes": [2, 100], "bgaclassifier__method": ["coa", "pca"]}, cv=3)
    search.fit(train.T.values, train.group.values)
    assert search.best_params_["bgaclassifier__n_genes"] == 100
    assert search.score(test.T.values, test.group.values) >= 0.9
    assert search.predict_proba(test.T.values).shape == (20, 4)
