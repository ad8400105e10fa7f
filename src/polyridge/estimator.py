"""`PolynomialRidge`, the scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from .api import states
from .api.batches import Batches
from .api.boundary import speaks_keywords, warn
from .api.estimator_inputs import checked_weights, holds_more_than_numbers, refuse_blanks, unmasked
from .api.model import Model
from .api.request import request_for
from .api.splits import read_splits
from .errors import DataError
from .settings import (
    KEYWORDS,
    Blanks,
    Direction,
    Extrapolation,
    Noise,
    Penalty,
    Settings,
    Solver,
    Window,
)
from .support.arrays import Floats
from .tables import open_table
from .workflows.apply.predicting import Query, predict_table
from .workflows.reading.passes import Passes
from .workflows.reading.roles import shown_name

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "PolynomialRidge needs scikit-learn 1.6 or later: pip install scikit-learn. "
        "polyridge.fit works without it."
    ) from error

# A standard deviation is the half-width of a normal interval at this level, over this quantile.
_LEVEL, _QUANTILE = 0.95, 1.959963984540054


class PolynomialRidge(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Polynomial regression whose terms and penalty η are chosen by cross-validation.

    The parameters are those of `polyridge.fit`. `cv` may also be a splitter or a list of splits, if
    each row is held out once and trained on otherwise, or if it forecasts as TimeSeriesSplit does.
    X is an array of numbers, or a frame that may hold text, dates and categories too. It must be
    complete unless `missing` is "fill". y may have a column for each of several targets.
    `score` is scikit-learn's R², about the mean of the rows that it is given.

    Attributes:
        model_: The `polyridge.Model`, with its scores, intervals, exports and report.
        degree_, eta_: What was chosen or given. With several targets, these three are lists.
        feature_importances_: Each feature's share of the rises in held-out error without it.

    Example:
        >>> from polyridge import PolynomialRidge
        >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 2, 5, 10, 17, 26]
        >>> PolynomialRidge().fit(X, y).predict([[2.5]]).round(9).tolist()
        [7.25]
    """

    model_: Any
    _batches: list[Batches]

    def __init__(
        self,
        *,
        degree: int | None = None,
        max_degree: int | None = None,
        eta: float | Sequence[float] | None = None,
        penalty: Penalty | None = None,
        max_terms: int | None = None,
        intercept: bool = True,
        transform: Literal["auto"] | Mapping[str, str] | None = None,
        missing: Blanks | None = None,
        weights: str | None = None,
        noise: Noise = "auto",
        robust: bool | None = None,
        cv: Any = None,
        nested: bool = True,
        tolerance: float | str | None = None,
        pieces: Literal["auto"] | Sequence[float] | None = None,
        through: Sequence[tuple[float, float]] | None = None,
        period: Literal["none"] | Mapping[str, float] | None = None,
        monotone: Direction | None = None,
        extrapolation: Extrapolation | None = None,
        solver: Solver | None = None,
        seed: int = 0,
    ) -> None:
        self.degree = degree
        self.max_degree = max_degree
        self.eta = eta
        self.penalty = penalty
        self.max_terms = max_terms
        self.intercept = intercept
        self.transform = transform
        self.missing = missing
        self.weights = weights
        self.noise = noise
        self.robust = robust
        self.cv = cv
        self.nested = nested
        self.tolerance = tolerance
        self.pieces = pieces
        self.through = through
        self.period = period
        self.monotone = monotone
        self.extrapolation = extrapolation
        self.solver = solver
        self.seed = seed

    @property
    def transform(self) -> Any:
        """The parameter. Unset, it hides, or scikit-learn would take this for a transformer."""
        if vars(self).get("transform") is None:
            raise AttributeError("transform is a parameter of PolynomialRidge, and is not set")
        return vars(self)["transform"]

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = self._get_param_names()
        found: dict[str, Any] = {
            name: vars(self).get(name) if name == "transform" else getattr(self, name)
            for name in names
        }
        for name, value in list(found.items()) if deep else ():
            if hasattr(value, "get_params") and not isinstance(value, type):
                found |= {f"{name}__{key}": own for key, own in value.get_params().items()}
        return found

    @speaks_keywords
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to these rows alone. No fold parts rows that share a label in `groups`."""
        return self._fit(X, y, sample_weight, groups, in_batches=False)

    @speaks_keywords
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Add these rows and choose again, as `fit` would on all rows so far under one penalty."""
        return self._fit(X, y, sample_weight, groups, in_batches=True)

    @speaks_keywords
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, with `return_std`, a new row's standard deviation about each."""
        check_is_fitted(self, "model_")
        table, values, deviations = open_table(self._checked(X, reset=False)), [], []
        for model in self._models:
            query = Query.of(model._result, table, _LEVEL if return_std else None)
            noise = query.predictor.uncertainty
            normal = replace(
                query.predictor, uncertainty=noise and replace(noise, residual_freedom=np.inf)
            )
            found, _ = predict_table(replace(query, predictor=normal), table, Passes())
            refuse_blanks(int((np.isnan(found["prediction"]) & ~found["extrapolated"]).sum()))
            values.append(found["prediction"])
            width = found["upper"] - found["lower"] if return_std else np.empty(0)
            deviations.append(width / (2 * _QUANTILE))
        several = isinstance(self.model_, list)
        mean, spread = (
            np.column_stack(each) if several else each[0] for each in (values, deviations)
        )
        return (mean, spread) if return_std else mean

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self, "model_")
        shares = []
        for model in self._models:
            rises = {entry.feature: max(entry.rise, 0.0) for entry in model.importance}
            own = np.array([rises.get(name, 0.0) for name in model.features])
            shares.append(own / own.sum() if own.any() else np.full(len(own), 1 / len(own)))
        return np.asarray(np.mean(shares, axis=0))

    @property
    def _models(self) -> list[Model]:
        return self.model_ if isinstance(self.model_, list) else [self.model_]

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, in_batches: bool) -> Self:
        before = dict(vars(self))
        try:
            self._add(X, y, sample_weight, groups, in_batches)
        except BaseException:
            # Checking X has already noted its names, which the old model must not be left with.
            self.__dict__ = before
            raise
        for model in self._models:
            warn(model._result.warnings, depth=1)
        return self

    def _add(self, X: Any, y: Any, sample_weight: Any, groups: Any, in_batches: bool) -> None:
        anew = not (in_batches and hasattr(self, "model_"))
        table = self._checked(X, reset=anew)
        targets, labels = _checked_targets(y, type(self).__name__)
        check_consistent_length(X, targets)
        weights = checked_weights(sample_weight, self.weights, len(targets))
        given: dict[str, Any] = {name: vars(self).get(name) for name in KEYWORDS}
        windows: tuple[Window, ...] = ()
        if hasattr(self.cv, "split") or (
            isinstance(self.cv, Iterable) and not isinstance(self.cv, str)
        ):
            if not anew:
                raise DataError("partial_fit cannot extend given splits. Set cv to a count.")
            splits = self.cv.split(X, targets, groups) if hasattr(self.cv, "split") else self.cv
            given["cv"], groups, windows = read_splits(splits, len(targets))
        settings = replace(Settings.checked(**given), windows=windows)
        if not anew and len(labels) != len(self._batches):
            raise DataError(
                "partial_fit needs the targets of the earlier batches, no more or fewer."
            )

        results, kept = [], []
        for place, (column, label) in enumerate(
            zip(targets.reshape(len(targets), -1).T, labels, strict=True)
        ):
            request = request_for(table, column, weights=weights, groups=groups)
            names = [name for name in request.table.columns if shown_name(name)]
            request = replace(request, features=names, target_label=label)
            if anew:
                result, batches = Batches.start(request, settings, in_batches)
            else:
                earlier = self._models[place]._result
                result, batches = self._batches[place].extended(earlier, request, settings)
            refuse_blanks(result.dropped_rows)
            results.append(Model(result))
            kept.append(batches)
        found = results, [model.degree for model in results], [model.eta for model in results]
        self.model_, self.degree_, self.eta_ = (
            each if targets.ndim > 1 else each[0] for each in found
        )
        self._batches = kept

    def _checked(self, X: Any, reset: bool) -> Any:
        """X as a table. Numbers are checked as scikit-learn's own estimators check them."""
        X = unmasked(X)
        if holds_more_than_numbers(X) or (not reset and self._reads_more_than_numbers):
            validate_data(self, X, skip_check_array=True, reset=reset)
            return X
        finite = "allow-nan" if self.missing == "fill" else True
        X = validate_data(self, X, dtype=np.float64, reset=reset, ensure_all_finite=finite)
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else dict(zip(names, X.T, strict=True))

    @property
    def _reads_more_than_numbers(self) -> bool:
        return any(feature.kind != "number" for feature in self._models[0]._result.features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = self.missing == "fill"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__(), state_version=states.STATE_VERSION)
        if "_batches" in state:
            state["_batches"] = [batches.state() for batches in self._batches]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .legacy.pickles import estimator_state

        state = dict(state) if "state_version" in state else estimator_state(state)
        states.check_version(state)
        del state["state_version"]
        if "_batches" in state:
            state["_batches"] = [Batches.from_state(each) for each in state["_batches"]]
        super().__setstate__(PolynomialRidge().get_params() | state)


def _checked_targets(y: Any, estimator: str) -> tuple[Floats, list[str]]:
    """The targets, and a name for each."""
    if y is None:
        raise DataError(f"{estimator} requires y to be passed, but the target y is None.")
    targets = check_array(unmasked(y), ensure_2d=False, dtype=np.float64, input_name="y")
    if targets.ndim == 1:
        name = getattr(y, "name", None)
        return targets, [name if isinstance(name, str) else "y"]
    names = getattr(y, "columns", [f"y{place}" for place in range(targets.shape[1])])
    return targets, [str(name) for name in names]
