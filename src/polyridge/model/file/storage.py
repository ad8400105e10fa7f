"""Save a model as versioned JSON, which docs/model-file.md describes. `schema.py` reads it."""

import json
from dataclasses import asdict
from typing import Any

from ...features.columns import Feature
from ...support.files import FilePath, replacing
from ..analysis.parts import STEP
from ..fit_result import FitResult, PlainCoefficients, as_json, numbers
from ..scores import finite
from ..uncertainty import Uncertainty
from .packing import packed

FORMAT = "polyridge model"
VERSION = 3

# The fields of a result that are saved as they are, and those that hold records.
_PLAIN = (
    *("groups", "time", "named", "na", "rows", "dropped_rows", "test_rows", "folds", "forward"),
    *("degree", "eta", "penalty", "intercept", "solver", "robust", "max_terms", "tolerance"),
    *("in_pieces", "through", "monotone", "freedom", "y_mean", "y_deviation", "warnings"),
    *("automatic", "set_aside", "stated_noise", "tolerance_in_percent"),
)
_RECORDS = (
    *("train", "cv", "nested", "nested_all", "forecast", "new_families", "test"),
    *("choices", "by_degree", "by_terms", "importance", "diagnostics", "worst_recovery"),
)


def save(result: FitResult, path: FilePath) -> None:
    with replacing(path) as stream:
        stream.write(as_bytes(document_of(result)))


def as_bytes(document: dict[str, Any]) -> bytes:
    # One key to a line: readable, yet not a line for every exponent.
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False, separators=(',', ':'))}"
        for key, value in document.items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def document_of(result: FitResult, lossless: bool = False) -> dict[str, Any]:
    """The model as plain values. A large covariance factor is rounded, unless `lossless`."""
    predictor = result.predictor
    encoder, expansion, plain = predictor.encoder, predictor.expansion, result.plain
    noise, undetermined = predictor.uncertainty, predictor.undetermined
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": encoder.target,
        "target_transform": encoder.target_transform and str(encoder.target_transform),
        "features": [_feature(feature) for feature in encoder.features],
        "missing": "fill" if encoder.fills_blanks else "drop",
        "weighting": as_json(predictor.weighting),
        **{key: getattr(result, key) for key in _PLAIN},
        "extrapolation": predictor.extrapolation,
        "lower": predictor.domain.lower.tolist(),
        "upper": predictor.domain.upper.tolist(),
        "bounds": [finite(bound) for bound in predictor.bounds],
        "factors": [factor.state() for factor in expansion.design.factors],
        "terms": [[code for code in term if code] for term in expansion.design.terms.tolist()],
        "term_coefficients": expansion.coef.tolist(),
        "raw": plain and _plain(plain),
        **{key: as_json(getattr(result, key)) for key in _RECORDS},
        "explanation": _explanation(result),
        "typical": None if result.typical is None else result.typical.tolist(),
        "undetermined": None if undetermined is None else undetermined.T.tolist(),
        "support": as_json(predictor.support),
        "uncertainty": noise and _uncertainty(noise, result.rows, lossless),
    }


def _explanation(result: FitResult) -> dict[str, Any]:
    means = result.explanation.means
    return {
        "means": means.real.tolist(),
        "rises": (means.imag / STEP).tolist() if means.imag.any() else None,
        "effects": as_json(result.effects),
        "interactions": as_json(result.interactions),
    }


def _plain(plain: PlainCoefficients) -> dict[str, Any]:
    return {
        "powers": plain.powers.tolist(),
        "coefficients": numbers(plain.coef),
        "standard_errors": None if plain.errors is None else numbers(plain.errors),
    }


def _feature(feature: Feature) -> dict[str, Any]:
    return asdict(feature) | {"transform": feature.transform and str(feature.transform)}


def _uncertainty(uncertainty: Uncertainty, n_rows: int, lossless: bool) -> dict[str, Any]:
    factor, step = packed(uncertainty.factor, n_rows, lossless)
    return {
        "sigma": uncertainty.sigma,
        "bias": uncertainty.bias,
        "residual_freedom": finite(uncertainty.residual_freedom),
        "profile": as_json(uncertainty.profile),
        "forecast": as_json(uncertainty.forecast),
        "columns": uncertainty.factor.shape[1],
        "step": step,
        "factor": factor,
    }
