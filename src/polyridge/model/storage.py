"""Save a model as versioned JSON, which docs/model-file.md describes. `schema.py` reads it."""

import base64
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..support.files import FilePath, replacing
from .fit_result import FitResult
from .scores import finite

FORMAT = "polyridge model"
VERSION = 1


def save(result: FitResult, path: FilePath) -> None:
    with replacing(path) as stream:
        stream.write(as_bytes(result))


def as_bytes(result: FitResult) -> bytes:
    # One key to a line: readable, yet not a line for every exponent.
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in _document(result).items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _document(result: FitResult) -> dict[str, Any]:
    basis, noise, summary = result.series.basis, result.uncertainty, result.summary()
    plain = (
        *("target", "weights", "groups", "rows", "dropped_rows", "test_rows", "folds", "degree"),
        *("eta", "penalty", "intercept", "solver", "freedom", "y_mean", "y_deviation"),
        *("named", "na"),
    )
    scores = "train", "cv", "nested", "test", "by_degree", "importance", "warnings"
    return {
        "format": FORMAT,
        "version": VERSION,
        **{key: getattr(result, key) for key in plain},
        "features": [asdict(feature) for feature in result.features],
        "extrapolation": basis.extrapolation,
        "lower": basis.domain.lower.tolist(),
        "upper": basis.domain.upper.tolist(),
        "powers": basis.terms.powers.tolist(),
        "chebyshev_coefficients": result.series.cheb_coef.tolist(),
        "raw_coefficients": _numbers(result.power_coef),
        "raw_standard_errors": None if noise is None else _numbers(result.power_errors),
        **{key: summary[key] for key in scores},
        "uncertainty": noise
        and {
            "sigma": noise.sigma,
            "residual_freedom": noise.residual_freedom,
            "columns": noise.factor.shape[1],
            "factor": _packed(noise.factor),
        },
    }


def _numbers(values: Any) -> list[float | None]:
    return [finite(value) for value in values]


def _packed(factor: Floats) -> str:
    """The lower triangle, row by row, as little-endian float64 in Base64: it can hold millions."""
    triangle = factor[np.tri(*factor.shape, dtype=np.bool_)]
    return base64.b64encode(triangle.astype("<f8").tobytes()).decode()
