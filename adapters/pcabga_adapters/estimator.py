"""Between-group analysis as a scikit-learn classifier and transformer, and the signature of a number as a regressor."""

from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr
from scipy import sparse

from pcabga.analyses.bga import bga
from pcabga.analyses.outcomes import regress
from pcabga.analyses.predict import predict
from pcabga.classify.rules import choose_rule
from pcabga.data.options import documented
from pcabga.data.sparse import SparseValues
from pcabga.data.types import Floats, Labels
from pcabga.preprocess.recipe import Values
from pcabga.results.schema.calls import SignatureWeights

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        RegressorMixin,
        TransformerMixin,
    )
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("The estimators need scikit-learn. Install it with: pip install scikit-learn") from error


@documented(bga)
class BGAClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Classify samples (rows) by between-group analysis, or transform them to its scores.

    New data is not checked for its scale, since earlier steps of a pipeline decide that.

    Parameters
    ----------
    cv
        The folds that ``rule="gaussian"`` and ``n_genes="auto"`` need. Nothing else is cross-validated.

    Attributes
    ----------
    model_
        The fitted Dataset, with genes numbered by column and groups by their place in ``classes_``.
    coef_, intercept_
        Classes x columns: what a unit of each preprocessed column adds to a class's log odds; and those log odds at
        zero. Two classes have one row, for the second against the first. Only the default ``rule`` has them.

    Examples
    --------
    >>> import pcabga
    >>> train, test = pcabga.datasets.srbct()
    >>> classifier = pcabga.BGAClassifier().fit(train.T.values, train.group.values)
    >>> classifier.score(test.T.values, test.group.values)
    0.95
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        method: str | None = None,
        *,
        scale: bool | None = None,
        rule: str = "discriminant",
        select: str | None = None,
        n_genes: int | str | None = None,
        cv: int | str = "auto",
        values: str = "auto",
        floor: float | None = None,
        ceiling: float | None = None,
        log2: bool = False,
        counts: bool = False,
        check_depth: bool = True,
    ) -> None:
        self.method = method
        self.scale = scale
        self.rule = rule
        self.select = select
        self.n_genes = n_genes
        self.cv = cv
        self.values = values
        self.floor = floor
        self.ceiling = ceiling
        self.log2 = log2
        self.counts = counts
        self.check_depth = check_depth

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn the classes. Rows that share a value of ``groups``, such as a donor's, are held out together."""
        least_genes = 1 if self.method == "pca" or self.counts else 2  # a profile of one gene is always 1
        X, y = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            ensure_min_samples=2,
            ensure_min_features=least_genes,
            ensure_all_finite="allow-nan",
        )
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and between-group analysis needs two or more.")
        options = self.get_params() | {"cv": None if self.cv == "auto" or not self._needs_folds() else self.cv}
        self.model_ = bga(
            _labelled(X), codes, subject=_subjects(groups, y), markers=False, check_degenerate=False, **options
        )
        self._n_features_out = self.model_.sizes["axis"]
        return self

    @property
    def coef_(self) -> Floats:
        return _by_class(self._signature().signature_weight.T)

    @property
    def intercept_(self) -> Floats:
        return _by_class(self._signature().signature_intercept)

    def transform(self, X: Any) -> Floats:
        return self._predicted(X)["test_score"].values

    def predict(self, X: Any) -> Labels:
        codes = self._predicted(X)["test_predicted"].values
        calls: Labels = self.classes_[codes]
        return calls

    @available_if(lambda self: choose_rule(self.rule).has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        return self._predicted(X)["test_probability"].values

    def _signature(self) -> SignatureWeights:
        check_is_fitted(self)
        if not SignatureWeights.is_in(self.model_):
            raise AttributeError(f"rule={self.rule!r} has no weights on the columns. Leave out `rule` to get them.")
        return SignatureWeights.of(self.model_)

    def _needs_folds(self) -> bool:
        chooses_size = self.select is not None and self.n_genes in (None, "auto")
        return chooses_size or choose_rule(self.rule).needs_tuning_folds

    def _predicted(self, X: Any) -> xr.Dataset:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False, ensure_all_finite="allow-nan")
        return predict(self.model_, _labelled(X), check_scale=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        # Of two features, COA and NSC see only their ratio, and that is all that the toy data has.
        tags.classifier_tags.poor_score = self.method != "pca"
        return tags


@documented(bga)
class BGARegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predict a number for samples (rows) by the signature of `regress`.

    Parameters
    ----------
    values
        What the values are, as in `regress`. By default this is read from them.

    Attributes
    ----------
    model_
        The fitted Dataset, with genes numbered by column.
    coef_
        The weight of each preprocessed column.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self, values: Values = "auto", *, floor: float | None = None, ceiling: float | None = None, log2: bool = False
    ) -> None:
        self.values = values
        self.floor = floor
        self.ceiling = ceiling
        self.log2 = log2

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn the signature. Rows that share a value of ``groups``, such as a donor's, are held out together."""
        X, y = validate_data(
            self, X, y, accept_sparse="csr", ensure_min_samples=2, ensure_all_finite="allow-nan", y_numeric=True
        )
        options = self.get_params() | {"subject": _subjects(groups, y)}
        self.model_ = regress(
            _labelled(X), y, cv=None, n_permutations=0, markers=False, check_degenerate=False, **options
        )
        self.coef_ = self.model_["signature_weight"].values
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False, ensure_all_finite="allow-nan")
        return predict(self.model_, _labelled(X), check_scale=False)["test_predicted"].values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _subjects(groups: Any, y: Labels) -> Labels | None:
    """Take scikit-learn's groups by position, whatever index they have."""
    if groups is None:
        return None
    check_consistent_length(y, groups)
    return np.asarray(groups)


def _by_class(log_odds: Floats) -> Floats:
    return log_odds[1:] - log_odds[:1] if len(log_odds) == 2 else log_odds


def _labelled(X: Any) -> xr.DataArray:
    return xr.DataArray(SparseValues(sparse.csr_array(X)) if sparse.issparse(X) else X, dims=("sample", "gene"))
