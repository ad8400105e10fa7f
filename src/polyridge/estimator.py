"""`PolynomialRidge`, the scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from .api import states
from .api.batches import Batches, plain_settings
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
from .tables import Table, open_table
from .workflows.apply.predicting import Query, predict_table
from .workflows.fit.fit_table import fit_keeping_data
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


class PolynomialRidge(states.CopiedWhole, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Regression whose scales, terms and penalty are chosen by their error on held-out rows.

    The parameters are those of `polyridge.fit`. `cv` may also be a splitter or a list of splits, if
    each row is held out once and trained on otherwise, or if it forecasts as TimeSeriesSplit does.
    X is an array of numbers, or a frame that may hold text, dates and categories too. It may have
    blanks, unless the call is a plain one without `missing="fill"`. y may have several columns.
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
    # What `partial_fit` goes on from, the keywords of the last call, and whether it was that one.
    _batches: Sequence[Batches | None] = (None,)
    _keywords: dict[str, Any]
    _in_batches = False

    def __init__(
        self,
        *,
        degree: int | None = None,
        max_degree: int | None = None,
        eta: float | Sequence[float] | None = None,
        penalty: Penalty | None = None,
        max_terms: int | None = None,
        intercept: bool = True,
        transform: Literal["auto", "none"] | Mapping[str, str] | None = None,
        missing: Blanks | None = None,
        weights: str | None = None,
        noise: Noise = "auto",
        robust: bool | None = None,
        cv: Any = None,
        nested: bool = True,
        tolerance: float | str | None = None,
        pieces: Literal["auto", "none"] | Sequence[float] | None = None,
        through: Sequence[tuple[float, float]] | None = None,
        period: Literal["none"] | Mapping[str, float] | None = None,
        monotone: Direction | None = None,
        extrapolation: Extrapolation | None = None,
        solver: Solver | None = None,
        seed: int = 0,
    ) -> None:
        given = locals()
        for name in (*KEYWORDS, "weights"):
            setattr(self, name, given[name])

    @property
    def transform(self) -> Any:
        """scikit-learn takes whatever has this attribute for a transformer, so it hides."""
        raise AttributeError('PolynomialRidge is no transformer. Use get_params()["transform"].')

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        names = self._get_param_names()
        found = {
            own: vars(self)[own] if own == "transform" else getattr(self, own) for own in names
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
        """Add these rows and choose again, as a plain call of `fit` would on all rows so far."""
        return self._fit(X, y, sample_weight, groups, in_batches=True)

    @speaks_keywords
    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, with `return_std`, a new row's standard deviation about each."""
        check_is_fitted(self, "model_")
        table = open_table(self._checked(X, reset=False))
        found = [
            predict_table(Query.of(own._result, table), table, Passes()) for own in self._models
        ]
        for columns, said in found:
            if n_blank := int((np.isnan(columns["prediction"]) & ~columns["extrapolated"]).sum()):
                refuse_blanks(n_blank * (not self._takes_blanks))
                warn(said)
        stacked = np.column_stack if isinstance(self.model_, list) else np.concatenate
        means = stacked([columns["prediction"] for columns, _ in found])
        if not return_std:
            return means
        return means, stacked([_deviations(model, table) for model in self._models])

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self, "model_")
        shares = []
        for model in self._models:
            rises = {entry.feature: entry.rise for entry in model.importance if entry.rise > 0}
            rises = rises or {effect.feature: effect.size for effect in model.effects}
            own = np.array([rises.get(name, 0.0) for name in self._columns])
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
        keywords, windows = self._given(), tuple[Window, ...]()
        if not isinstance(self.cv, str) and (hasattr(self.cv, "split") or np.iterable(self.cv)):
            if not anew:
                raise DataError("partial_fit cannot extend given splits. Set cv to a count.")
            splits = self.cv.split(X, targets, groups) if hasattr(self.cv, "split") else self.cv
            keywords["cv"], groups, windows = read_splits(splits, len(targets))
        settings = plain_settings(keywords) if in_batches else Settings.checked(**keywords)
        settings = replace(settings, windows=windows)
        if not anew:
            self._check_batch(settings, len(labels), groups is not None)

        models, kept = [], []
        for place, column in enumerate(targets.reshape(len(targets), -1).T):
            request = request_for(table, column, weights=weights, groups=groups)
            names = [name for name in request.table.columns if shown_name(name)]
            # An automatic call leaves out what is no feature, such as a frame's identifiers.
            features = None if settings.automatic else names
            request = replace(request, features=features, target_label=labels[place])
            if not anew and (earlier := self._batches[place]):
                request = replace(request, features=self._models[place].features)
                result, task = earlier.extended(self._models[place]._result, request, settings)
            else:
                result, task = fit_keeping_data(request, settings, Passes())
            refuse_blanks(result.dropped_rows * (settings.missing == "drop"))
            models.append(Model(result))
            kept.append(Batches.of(task))
        found = models, [model.degree for model in models], [model.eta for model in models]
        self.model_, self.degree_, self.eta_ = (
            each if targets.ndim > 1 else each[0] for each in found
        )
        self._batches, self._keywords, self._in_batches = kept, keywords, in_batches
        self._columns = names

    def _check_batch(self, settings: Settings, n_targets: int, grouped: bool) -> None:
        if not all(self._batches):
            raise DataError(
                "This estimator has no sums of its rows to add to: a pickle made after fit leaves "
                "them out, and an automatic fit of a long table makes none. Give the first batch "
                "to partial_fit too, or call fit on all the rows."
            )
        earlier = len(self._batches), self._models[0]._result.groups is not None
        if (n_targets, grouped) != earlier or settings != plain_settings(self._keywords):
            raise DataError(
                "partial_fit needs the settings and the targets of the earlier batches, and groups "
                "with every batch or with none. Call fit to start again."
            )

    def _given(self) -> dict[str, Any]:
        return {name: vars(self).get(name) for name in KEYWORDS}

    @property
    def _takes_blanks(self) -> bool:
        given = self._given()
        del given["cv"]  # It may be a splitter.
        with suppress(DataError):
            return Settings.checked(**given).missing == "fill"
        return True  # `fit` will name the wrong parameter.

    def _checked(self, X: Any, reset: bool) -> Any:
        """X as a table. Numbers are checked as scikit-learn's own estimators check them."""
        X, features = unmasked(X), () if reset else self._models[0]._result.features
        if holds_more_than_numbers(X) or any(own.kind != "number" for own in features):
            validate_data(self, X, skip_check_array=True, reset=reset)
        else:
            finite = "allow-nan" if self._takes_blanks else True
            X = validate_data(self, X, dtype=np.float64, reset=reset, ensure_all_finite=finite)
        named = isinstance(X, np.ndarray) and hasattr(self, "feature_names_in_")
        return dict(zip(self.feature_names_in_, X.T, strict=True)) if named else X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = self._takes_blanks
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Only between batches does a pickle hold any rows."""
        state = dict(super().__getstate__(), state_version=states.STATE_VERSION)
        state["_batches"] = [own.state() for own in self._batches if own and self._in_batches]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from .legacy.pickles import estimator_state

        state = dict(state) if "state_version" in state else estimator_state(state)
        states.check_version(state)
        _, kept = state.pop("state_version"), state.pop("_batches", [])
        # An old pickle lacks the newer parameters, and does not say which call came last.
        super().__setstate__(PolynomialRidge().get_params() | state)
        if kept:
            both = zip(kept, self._models, strict=True)
            self._batches = [Batches.from_state(own, model._result) for own, model in both]
            self._keywords, self._in_batches = state.get("_keywords") or self._given(), True
            self._columns = state.get("_columns") or self._models[0].features


def _deviations(model: Model, table: Table) -> Floats:
    """From the width of a normal interval that no bound cuts short."""
    query = Query.of(model._result, table, _LEVEL)
    noise = query.predictor.uncertainty
    noise = noise and replace(noise, residual_freedom=np.inf)
    normal = replace(query.predictor, uncertainty=noise, bounds=(-np.inf, np.inf))
    found = predict_table(replace(query, predictor=normal), table, Passes())[0]
    return np.asarray((found["upper"] - found["lower"]) / (2 * _QUANTILE))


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
