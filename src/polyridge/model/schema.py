"""Load a model file, and refuse one that is damaged or newer than this release."""

import base64
import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import DataError
from ..features.columns import Feature
from ..moments.limits import MAX_TERMS
from ..polynomial.domain import Domain
from ..polynomial.series import Basis, Series
from ..polynomial.terms import Terms
from ..settings import MAX_DEGREE, Extrapolation, Penalty, Solver
from ..support.deferred import Deferred
from ..support.files import FilePath
from .fit_result import FitResult
from .scores import DegreeScore, Importance, Score
from .storage import FORMAT, VERSION
from .uncertainty import Uncertainty

Count = Annotated[int, Field(ge=0)]
Degree = Annotated[int, Field(ge=0, le=MAX_DEGREE)]
Size = Annotated[float, Field(ge=0)]


class _Checked(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Noise(_Checked):
    sigma: Size
    residual_freedom: Annotated[float, Field(gt=0)]
    columns: Annotated[int, Field(ge=0, le=MAX_TERMS)]
    factor: str


class _Version1(_Checked):
    target: str
    weights: str | None
    groups: str | None
    named: bool
    rows: Count
    dropped_rows: Count
    test_rows: Count
    folds: Count
    degree: Degree
    eta: Size
    penalty: Penalty
    intercept: bool
    solver: Solver
    freedom: float
    y_mean: float
    y_deviation: Size
    features: Annotated[tuple[Feature, ...], Field(min_length=1)]
    extrapolation: Extrapolation
    lower: list[float]
    upper: list[float]
    powers: Annotated[list[list[Degree]], Field(min_length=1, max_length=MAX_TERMS)]
    chebyshev_coefficients: list[float]
    raw_coefficients: list[float | None]
    raw_standard_errors: list[Size | None] | None
    train: Score
    cv: Score | None
    nested: Score | None
    test: Score | None
    by_degree: tuple[DegreeScore, ...]
    importance: tuple[Importance, ...]
    warnings: tuple[str, ...]
    na: tuple[str, ...]
    uncertainty: _Noise | None


def load(path: FilePath) -> FitResult:
    try:
        with Path(path).expanduser().open("rb") as stream:
            # A table named by mistake may be huge, so look before reading it all.
            start = stream.read(256)
            content = start + stream.read() if b"{" in start else b""
    except OSError as error:
        raise DataError(
            f"Cannot read the model {path}: {error.strerror or error}. "
            "Name a file written by `polyridge fit --save`."
        ) from None
    document = _document(content, path)
    try:
        return _result(_Version1.model_validate_json(json.dumps(document)))
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
    except ValueError as error:
        fault = str(error)
    raise _damaged(path, fault)


def _document(content: bytes, path: FilePath) -> dict[str, Any]:
    try:
        document = json.loads(content) if content else None
    except (ValueError, RecursionError) as error:
        line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise _damaged(path, f"its JSON is cut short or broken{line}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(
            f"{path} is not a polyridge model. Name a file written by `polyridge fit --save`."
        )
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise _damaged(path, "it has no format version")
    if version > VERSION:
        raise DataError(
            f"{path} has format version {version}, which is newer than this polyridge reads "
            f"({VERSION}). Upgrade polyridge."
        )
    return document


def _damaged(path: FilePath, fault: str) -> DataError:
    return DataError(f"The model file {path} is damaged ({fault}). Restore it, or fit again.")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _result(file: _Version1) -> FitResult:
    for feature in file.features:
        n_levels = len(set(feature.levels))
        _require(
            n_levels == len(feature.levels) == len(feature.shares)
            and (feature.kind == "text") == (n_levels > 0),
            f"the levels of {feature.name!r} do not match its kind or its shares",
        )
    n_inputs, n_terms = sum(len(feature.inputs) for feature in file.features), len(file.powers)
    _require(
        {len(file.lower), len(file.upper), *map(len, file.powers)} == {n_inputs},
        f"lower, upper and each row of powers must hold {n_inputs} values",
    )
    errors = file.raw_standard_errors
    lengths = (
        len(file.chebyshev_coefficients),
        len(file.raw_coefficients),
        len(errors) if errors else n_terms,
    )
    _require(
        set(lengths) == {n_terms} and bool(errors) == (file.uncertainty is not None),
        f"each list of coefficients must hold {n_terms} values",
    )
    domain = Domain(np.array(file.lower), np.array(file.upper))
    _require((domain.lower <= domain.upper).all(), "a range ends before it starts")
    terms = Terms(np.array(file.powers, dtype=np.int64).reshape(n_terms, n_inputs))
    _require(terms.well_formed and terms.degrees[-1] <= file.degree, "a term is missing or astray")
    shared = {name: value for name, value in file if name in FitResult.__dataclass_fields__}
    shared["uncertainty"] = file.uncertainty and _uncertainty(file.uncertainty, n_terms)
    return FitResult(
        series=Series(
            Basis(terms, domain, file.extrapolation), np.array(file.chebyshev_coefficients)
        ),
        power_coef=np.array(file.raw_coefficients, dtype=np.float64),
        power_errors=None if errors is None else np.array(errors, dtype=np.float64),
        ranking=Deferred(partial(tuple, file.importance)),
        **shared,
    )


def _uncertainty(noise: _Noise, n_terms: int) -> Uncertainty:
    factor, lower = np.zeros((n_terms, noise.columns)), np.tri(n_terms, noise.columns, dtype=bool)
    try:
        values = np.frombuffer(base64.b64decode(noise.factor, validate=True), "<f8")
        factor[lower] = values.reshape(lower.sum())
    except ValueError:
        factor[:] = np.nan
    _require(np.isfinite(factor).all(), "uncertainty.factor does not match the terms")
    return Uncertainty(noise.sigma, noise.residual_freedom, factor)
