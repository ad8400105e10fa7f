"""Turn the objects of an old pickle into today's states, reading nothing but their fields."""

import base64
import math
from typing import Any

import numpy as np

State = dict[str, Any]

_AS_THEY_ARE = (
    *("target", "weights", "groups", "named", "rows", "dropped_rows", "test_rows", "folds", "na"),
    *("degree", "eta", "penalty", "intercept", "solver", "freedom", "y_mean", "y_deviation"),
    *("features", "train", "cv", "nested", "test", "by_degree", "warnings"),
)
# What `cached_property` had left among the fields of ranges and terms.
_CACHED = ("centre", "half", "degrees", "steps")


def model_state(old: State) -> State:
    """A `Model`'s state, whose document is a model file of version 1."""
    result = _fields(old["_result"])
    basis, noise = result["series"]["basis"], result["uncertainty"]
    document = {
        "format": "polyridge model",
        "version": 1,
        **{key: result[key] for key in _AS_THEY_ARE},
        "extrapolation": basis["extrapolation"],
        "lower": basis["domain"]["lower"].tolist(),
        "upper": basis["domain"]["upper"].tolist(),
        "powers": basis["terms"]["powers"].tolist(),
        "chebyshev_coefficients": result["series"]["cheb_coef"].tolist(),
        "raw_coefficients": _numbers(result["power_coef"]),
        "raw_standard_errors": noise and _numbers(result["power_errors"]),
        "importance": _fields(old["_result"].ranking._value),
        "uncertainty": noise and _uncertainty(noise),
    }
    explored = result["exploration"]
    samples = {name: explored and explored.pop(name) for name in ("train_sample", "test_sample")}
    return {"state_version": 1, "document": document, "exploration": explored, **samples}


def estimator_state(old: State) -> State:
    """A `PolynomialRidge`'s state. Its parameters and fitted attributes were already plain."""
    state = {name: value for name, value in old.items() if name not in ("_plan", "_tally")}
    if plan := old.get("_plan"):
        gathered = _fields(old["_tally"])
        state["_batches"] = [
            {"gathered": gathered, "shape": vars(plan.shape), "degree": plan.degree}
        ]
    return state | {"state_version": 1}


def _fields(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_fields(each) for each in value]
    if isinstance(value, np.generic):
        return value.item()
    if not type(value).__module__.startswith("polyridge"):
        return value
    cached = _CACHED if type(value).__name__ in ("Domain", "Terms") else ()
    names = [name for name in vars(value) if not name.startswith("_") and name not in cached]
    return {name: _fields(vars(value)[name]) for name in names}


def _numbers(values: Any) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _uncertainty(noise: State) -> State:
    factor = noise.pop("factor")
    triangle = factor[np.tri(*factor.shape, dtype=np.bool_)].astype("<f8")
    return noise | {"columns": factor.shape[1], "factor": base64.b64encode(triangle).decode()}
