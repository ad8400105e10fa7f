"""`PolynomialRidge`, the scikit-learn estimator."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from .api.model import Model, warn
from .errors import DataError
from .features.columns import Feature, missing
from .model.prediction import predict
from .moments.rows import Rows
from .moments.summary import Gathered, SumPlan
from .pipeline.columns import keys_of
from .pipeline.fit_data import Names, conclude
from .pipeline.fit_table import plan_for
from .pipeline.levels import numeric_shape
from .settings import Extrapolation, Penalty, Settings, Solver
from .support.arrays import Floats, Keys
from .tables import Reading, open_table
from .tables.names import array_names

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "PolynomialRidge needs scikit-learn 1.6 or later: pip install scikit-learn. "
        "polyridge.fit works without it."
    ) from error


class PolynomialRidge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Polynomial regression whose degree and penalty η are chosen by cross-validation.

    The parameters are those of `polyridge.fit`, but `cv` may also be a splitter or a list of
    splits, if each row is held out once and trained on otherwise. X must be numeric and complete.
    `score` is scikit-learn's R², about the mean of the rows that it is given.

    Attributes:
        model_: The `polyridge.Model`, with its scores, intervals, exports and report.
        degree_, eta_: What was chosen or given.

    Example:
        >>> from polyridge import PolynomialRidge
        >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 2, 5, 10, 17, 26]
        >>> PolynomialRidge().fit(X, y).predict([[2.5]]).round(9).tolist()
        [7.25]
    """

    model_: Model
    _plan: SumPlan
    _tally: Gathered

    def __init__(
        self,
        *,
        degree: int | None = None,
        max_degree: int | None = None,
        eta: float | Sequence[float] | None = None,
        penalty: Penalty = "smooth",
        intercept: bool = True,
        cv: Any = None,
        nested: bool = True,
        extrapolation: Extrapolation = "linear",
        solver: Solver = "exact",
        seed: int = 0,
    ) -> None:
        self.degree = degree
        self.max_degree = max_degree
        self.eta = eta
        self.penalty = penalty
        self.intercept = intercept
        self.cv = cv
        self.nested = nested
        self.extrapolation = extrapolation
        self.solver = solver
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to these rows alone. No fold parts rows that share a label in `groups`."""
        return self._add(X, y, sample_weight, groups, anew=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Add these rows and choose again. The result is that of `fit` on all rows so far."""
        return self._add(X, y, sample_weight, groups, anew=not hasattr(self, "model_"))

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return predict(self.model_._result, list(X.T)).values

    def _add(self, X: Any, y: Any, weights: Any, groups: Any, anew: bool) -> Self:
        target = getattr(y, "name", None)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, reset=anew)
        weights = np.ones(len(y)) if weights is None else _checked_weights(weights, len(y))
        keys = None if groups is None else _group_keys(groups, len(y))
        given = self.get_params()
        splits = hasattr(self.cv, "split") or isinstance(self.cv, Iterable)
        if splits and not isinstance(self.cv, str):
            if not anew:
                raise DataError("partial_fit cannot extend given splits. Set cv to a count.")
            folds = _folds(self.cv, X, y, groups)
            given["cv"], keys = int(folds.max()) + 1, folds
        plan = plan_for(numeric_shape(X.shape[1]), Settings.checked(**given))

        gathered: Gathered = None
        if not anew:
            if (plan, keys is None) != (self._plan, self.model_._result.groups is None):
                raise DataError(
                    "partial_fit needs the settings of the earlier batches, and groups with every "
                    "batch or with none. Call fit to start again."
                )
            gathered = self._tally
        # Indexing copies the rows, which are kept while they are few.
        rows = Rows(X.T, y.astype(np.float64), weights, keys)[weights > 0]
        gathered = plan.merge(gathered, rows)
        if gathered is None:
            raise DataError("Every sample weight is zero. Give at least one row a positive weight.")
        columns = getattr(self, "feature_names_in_", array_names(X.shape[1]))
        features = tuple(Feature(str(name), "number") for name in columns)
        target = (target if isinstance(target, str) else "y") if anew else self.model_.target
        grouped, named = None if keys is None else "", hasattr(self, "feature_names_in_")
        result = conclude(gathered, plan, Names(target, features, None, grouped, named))
        self._plan, self._tally = plan, gathered
        self.model_ = Model(result)
        self.degree_, self.eta_ = result.degree, result.eta
        warn(result.warnings)
        return self


def _checked_weights(weights: Any, n_rows: int) -> Floats:
    values = np.asarray(weights, dtype=np.float64)
    values = np.full(n_rows, values) if values.ndim == 0 else values
    if values.shape != (n_rows,):
        raise DataError(f"sample_weight has shape {values.shape}. Give one weight for each row.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("sample_weight holds a negative, infinite or missing value. Correct it.")
    return values


def _group_keys(groups: Any, n_rows: int) -> Keys:
    """The keys that `polyridge.fit` gives the same labels."""
    table = open_table(np.zeros(n_rows)).with_column("groups", groups, "groups")
    pieces = table.pieces({"groups": "text"})
    columns = [batch["groups"] for piece in pieces for batch in piece.batches(Reading())]
    if any(missing(column) is not None for column in columns):
        raise DataError("groups holds a missing value. Give each row a label.")
    return np.concatenate([keys_of(column) for column in columns])


def _folds(cv: Any, X: Floats, y: Floats, groups: Any) -> Keys:
    """Each row's fold, for splits that per-fold sums can express."""
    folds, times_held = np.zeros(len(y), dtype=np.uint64), np.zeros(len(y), dtype=int)
    places, complementary = np.arange(len(y)), True
    for fold, (train, test) in enumerate(cv.split(X, y, groups) if hasattr(cv, "split") else cv):
        folds[test] = fold
        times_held[test] += 1
        both = np.concatenate([places[train], places[test]])
        complementary &= np.array_equal(np.sort(both), places)
    if not complementary or (times_held != 1).any():
        raise DataError(
            "cv must hold each row out exactly once and train on all the others, as KFold and "
            "GroupKFold do. For other splits, wrap this estimator in GridSearchCV."
        )
    return folds
