"""Check what the estimator is given, where scikit-learn's own checks fall short."""

from typing import Any

import narwhals
import numpy as np

from ..errors import DataError
from ..features.weighting import FORMULAS, formula_named
from ..support.arrays import Floats
from ..support.text import counted


def unmasked(values: Any) -> Any:
    """A masked value is a missing one. scikit-learn would take what lies under the mask."""
    return values.astype(np.float64).filled(np.nan) if np.ma.is_masked(values) else values


def holds_more_than_numbers(X: Any) -> bool:
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OU":
        try:
            X.astype(np.float64)
        except (TypeError, ValueError):
            return any(isinstance(cell, str) for cell in X.flat)
    frame = narwhals.from_native(X, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        return False
    return not all(kind.is_numeric() or kind == narwhals.Boolean for kind in frame.schema.values())


def checked_weights(weights: Any, formula: str | None, n_rows: int) -> Floats | str | None:
    if formula is not None and (
        weights is not None or not isinstance(formula, str) or not formula_named(formula)
    ):
        raise DataError(
            f"weights takes one of the formulas {', '.join(FORMULAS)}. Pass any other weights to "
            "fit, as sample_weight, but do not give both."
        )
    if weights is None:
        return formula
    values = np.asarray(unmasked(weights), dtype=np.float64)
    values = np.full(n_rows, values) if values.ndim == 0 else values
    if values.shape != (n_rows,):
        raise DataError(f"sample_weight has shape {values.shape}. Give one weight for each row.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("sample_weight holds a negative, infinite or missing value. Correct it.")
    if not values.any():
        raise DataError("Every sample weight is zero. Give at least one row a positive weight.")
    # An automatic call takes weights to say how the noise varies, and these say nothing.
    return None if (values == 1).all() else values


def refuse_blanks(n_rows: int) -> None:
    if n_rows:
        raise DataError(
            f"The input holds a missing value (NaN) in {counted(n_rows, 'row')}. Complete or drop "
            "those rows, or call fit with --missing fill."
        )
