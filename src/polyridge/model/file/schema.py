"""Read a model's document, and refuse one that is damaged or newer than this release."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...errors import DataError
from ...features.columns import Feature, Kind
from ...features.encoder import Encoder
from ...features.indicators import Indicators
from ...features.transforms import Transform
from ...features.weighting import FORMULAS, Weighting
from ...settings import MAX_DEGREE, Blanks, Direction, Extrapolation, Penalty, Solver
from ...sums.limits import MAX_TERMS
from ...support.deferred import Deferred
from ...support.files import FilePath
from ...terms.design import Design
from ...terms.expansion import Expansion
from ...terms.polynomial.domain import Domain
from ..analysis.anova import Parts
from ..analysis.effects import Effect, Explanation, Interaction
from ..analysis.parts import STEP
from ..analysis.recovery import Recovery
from ..diagnostics import Diagnostics
from ..fit_result import Chosen, FitResult, PlainCoefficients
from ..predictor import Predictor
from ..scores import DegreeScore, Importance, OtherScore, Score, SizeScore
from ..support import DISTANCES, Support
from ..uncertainty import TAIL_LEVELS, ForecastError, NoiseProfile, Uncertainty
from .factors import factor_of
from .migration import from_version_1, from_version_2
from .packing import unpacked
from .storage import FORMAT, VERSION

Count = Annotated[int, Field(ge=0, lt=2**63)]
Degree = Annotated[int, Field(ge=0, le=MAX_DEGREE)]
Size = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]

# Shares are sums of weights over their total, so they add up to 1 within rounding.
_SHARE_ROUNDING = 1e-6
# A term of k functions takes 2^k to explain. A plain polynomial within MAX_TERMS has k below 12.
_MOST_FUNCTIONS = 16


Term = Annotated[list[Count], Field(max_length=_MOST_FUNCTIONS)]


class _Checked(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid")


class _SavedFeature(_Checked):
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    shares: tuple[Annotated[float, Field(ge=0, le=1)], ...] = ()
    transform: str | None
    fill: float | None
    marks_blanks: bool
    fill_slopes: tuple[tuple[Count, float], ...]
    fill_range: tuple[float, float] | None
    notation: str = ""


class _SavedUncertainty(_Checked):
    sigma: Size
    bias: float = 0.0
    residual_freedom: Positive | None
    profile: NoiseProfile | None
    forecast: ForecastError | None
    columns: Annotated[int, Field(ge=0, le=MAX_TERMS)]
    step: Positive | None
    factor: str


class _SavedRaw(_Checked):
    powers: list[list[Degree]]
    coefficients: list[float | None]
    standard_errors: list[Size | None] | None


class _SavedExplanation(_Checked):
    means: list[float]
    rises: list[float] | None
    effects: tuple[Effect, ...]
    interactions: tuple[Interaction, ...]


class _SavedColumns(_Checked):
    target: str
    target_transform: str | None
    features: Annotated[tuple[_SavedFeature, ...], Field(min_length=1)]
    missing: Blanks


class _SavedModel(_SavedColumns):
    format: str
    version: int
    weighting: Weighting | None
    groups: str | None
    time: str | None
    named: bool
    na: tuple[str, ...]
    rows: Count
    dropped_rows: Count
    test_rows: Count
    folds: Count
    forward: bool
    degree: Degree
    eta: Size
    penalty: Penalty
    intercept: bool
    solver: Solver
    robust: bool
    max_terms: Count | None
    tolerance: Positive | None
    tolerance_in_percent: bool = False
    in_pieces: bool
    through: tuple[tuple[float, float], ...]
    monotone: Direction | None
    freedom: float
    y_mean: float
    y_deviation: Size
    warnings: tuple[str, ...]
    automatic: bool
    set_aside: tuple[Count, ...]
    choices: tuple[Chosen, ...]
    extrapolation: Extrapolation | None
    lower: list[float]
    upper: list[float]
    bounds: tuple[float | None, float | None]
    factors: list[dict[str, Any]]
    terms: Annotated[list[Term], Field(min_length=1, max_length=MAX_TERMS)]
    term_coefficients: list[float]
    raw: _SavedRaw | None
    nested_all: Score | None
    forecast: OtherScore | None = None
    new_families: OtherScore | None = None
    train: Score
    cv: Score | None
    nested: Score | None
    test: Score | None
    by_degree: tuple[DegreeScore, ...]
    by_terms: tuple[SizeScore, ...] | None
    importance: tuple[Importance, ...]
    diagnostics: Diagnostics
    worst_recovery: Recovery | None
    stated_noise: tuple[tuple[float, Size], ...]
    explanation: _SavedExplanation | None
    typical: tuple[list[float], list[float], list[float]] | None
    undetermined: list[list[float]] | None
    support: Support = Support()
    uncertainty: _SavedUncertainty | None


class _OldCurve(_SavedColumns, extra="ignore"):
    """What the migration from version 2 computes with."""

    lower: list[float]
    upper: list[float]
    breaks: list[float]
    powers: Annotated[list[list[Degree]], Field(max_length=MAX_TERMS)]
    chebyshev_coefficients: list[float]
    extrapolation: Extrapolation
    typical: tuple[list[float], list[float], list[float]] | None


def load(path: FilePath) -> FitResult:
    return result_of(read_document(path), path)


def read_document(path: FilePath) -> Any:
    """The file's JSON, or None if it has none."""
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
    try:
        return json.loads(content) if content else None
    except (ValueError, RecursionError) as error:
        line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise damaged(path, f"its JSON is cut short or broken{line}") from None


def result_of(document: Any, path: FilePath) -> FitResult:
    """The model that a document of any version holds. `path` is for messages."""
    version = version_of(document, FORMAT, path)
    try:
        document = from_version_1(document) if version == 1 else document
        if version <= 2:
            _encoder(_OldCurve.model_validate_json(json.dumps(document)))
            document = from_version_2(document)
        return _result(_SavedModel.model_validate_json(json.dumps(document)))
    except ValidationError as error:
        first = error.errors()[0]
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        problem = "no such key is known" if unknown else first["msg"].lower()
        fault = f"{'.'.join(map(str, first['loc']))}: {problem}"
    except ValueError as error:
        fault = str(error).removesuffix(".")
    except RecursionError:
        fault = "its lists are nested too deeply"
    raise damaged(path, fault)


def version_of(document: Any, expected_format: str, path: FilePath) -> int:
    if not isinstance(document, dict) or document.get("format") != expected_format:
        raise DataError(
            f"{path} is not a polyridge model. Name a file written by `polyridge fit --save`."
        )
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise damaged(path, "it has no format version")
    if version > VERSION:
        raise DataError(
            f"{path} has format version {version}, which is newer than this polyridge reads "
            f"({VERSION}). Upgrade polyridge."
        )
    return version


def damaged(path: FilePath, fault: str) -> DataError:
    return DataError(f"The model file {path} is damaged ({fault}). Restore it, or fit again.")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _result(file: _SavedModel) -> FitResult:
    encoder = _encoder(file)
    n_variables, n_terms = len(encoder.owners), len(file.terms)
    _require(
        {len(file.lower), len(file.upper), *map(len, file.typical or ())} == {n_variables},
        f"lower, upper and each row of typical must hold {n_variables} values",
    )
    _require(
        set(map(len, [file.term_coefficients, *(file.undetermined or ())])) == {n_terms},
        f"each list of coefficients must hold {n_terms} values",
    )
    domain, (least, most) = Domain(np.array(file.lower), np.array(file.upper)), file.bounds
    _require((domain.lower <= domain.upper).all(), "a range ends before it starts")
    _require(least is None or most is None or least <= most, "the bounds end before they start")
    predictor = Predictor(
        encoder,
        Expansion(_design(file, encoder), np.array(file.term_coefficients)),
        domain,
        file.extrapolation,
        _uncertainty(file.uncertainty, n_terms, n_variables) if file.uncertainty else None,
        _weighting(file.weighting, encoder),
        np.array(file.undetermined).T if file.undetermined else None,
        (-np.inf if least is None else least, np.inf if most is None else most),
        _support(file.support, n_variables),
    )
    shared = {name: value for name, value in file if name in FitResult.__dataclass_fields__}
    shared["typical"], worst = file.typical and np.array(file.typical), file.worst_recovery
    return FitResult(
        predictor,
        plain=None if file.raw is None else _plain(file.raw, n_terms, encoder),
        degree_table=Deferred(partial(tuple, file.by_degree)),
        ranking=Deferred(partial(tuple, file.importance)),
        explaining=_explaining(file.explanation, predictor) if file.explanation else None,
        recovering=Deferred(lambda: worst),
        **shared,
    )


def _explaining(saved: _SavedExplanation, predictor: Predictor) -> Deferred[Explanation]:
    names, n_parts = sorted(own.name for own in predictor.features), len(Parts.of(predictor).owners)
    _require(
        len(saved.means) == len(saved.rises or saved.means) == n_parts,
        f"explanation.means must hold {n_parts} values",
    )
    _require(
        sorted(own.feature for own in saved.effects) == names
        and all(0 < len(own.at) == len(own.values) for own in saved.effects)
        and all(len(set(names) & set(own.features)) == 2 for own in saved.interactions),
        "the effects or interactions do not match the features",
    )
    means = np.array(saved.means) + (1j * STEP * np.array(saved.rises) if saved.rises else 0)
    return Deferred(partial(Explanation, means, saved.effects, saved.interactions))


def _plain(raw: _SavedRaw, n_terms: int, encoder: Encoder) -> PlainCoefficients:
    errors, n_inputs = raw.standard_errors, len(Indicators(encoder).names)
    lists: list[list[Any]] = [
        raw.powers,
        raw.coefficients,
        raw.powers if errors is None else errors,
    ]
    _require(set(map(len, lists)) == {n_terms}, f"each list in raw must hold {n_terms} values")
    _require(set(map(len, raw.powers)) == {n_inputs}, f"each of powers must hold {n_inputs} values")
    return PlainCoefficients(
        np.array(raw.powers, dtype=np.int64).reshape(n_terms, n_inputs),
        np.array(raw.coefficients, dtype=np.float64),
        None if errors is None else np.array(errors, dtype=np.float64),
    )


def _encoder(file: _SavedColumns) -> Encoder:
    names = [feature.name for feature in file.features]
    _require(len(set(names)) == len(names), "two features have the same name")
    fills = file.missing == "fill"
    numbers = {place for place, saved in enumerate(file.features) if saved.kind == "number"}
    for place, saved in enumerate(file.features):
        n_levels, text = len(set(saved.levels)), saved.kind == "text"
        _require(
            n_levels == len(saved.levels) == len(saved.shares) and text == (n_levels > 0),
            f"the levels of {saved.name!r} do not match its kind or its shares",
        )
        _require(
            not text or abs(sum(saved.shares) - 1) < _SHARE_ROUNDING,
            f"the shares of {saved.name!r} do not add up to 1",
        )
        filled = fills and not text
        _require(
            (saved.fill is not None) == filled
            and (filled or not saved.marks_blanks)
            and (saved.kind == "number" or saved.transform is None),
            f"the transform or the filling of {saved.name!r} does not match its kind",
        )
        others, ends = {other for other, _ in saved.fill_slopes}, saved.fill_range
        _require(
            len(others) == len(saved.fill_slopes)
            and bool(others) == (ends is not None)
            and (ends is None or (saved.marks_blanks and ends[0] <= ends[1]))
            and (ends is None or (place not in others and others | {place} <= numbers)),
            f"the slopes or the range that fill {saved.name!r} do not match the features",
        )
    features = (
        replace(Feature(**dict(saved)), transform=_transform(saved.transform))
        for saved in file.features
    )
    return Encoder(file.target, tuple(features), _transform(file.target_transform), fills)


def _transform(spelling: str | None) -> Transform | None:
    return None if spelling is None else Transform.parse(spelling)


def _weighting(weighting: Weighting | None, encoder: Encoder) -> Weighting | None:
    if weighting is not None:
        _require(weighting.mean is None or weighting.mean > 0, "the mean weight is not above 0")
        usable = [name for name, (of, _) in FORMULAS.items() if of == "y" or not encoder.coded[0]]
        _require(weighting.kind != "formula" or weighting.name in usable, "no such weights exist")
    return weighting


def _design(file: _SavedModel, encoder: Encoder) -> Design:
    terms = np.zeros((len(file.terms), max(1, *map(len, file.terms))), dtype=np.int64)
    for row, codes in zip(terms, file.terms, strict=True):
        row[: len(codes)] = codes
    design = Design(tuple(factor_of(state, encoder.n_codes) for state in file.factors), terms)
    _require(terms.max() < design.firsts[-1], "a term is missing or astray")
    return design


def _support(support: Support, n_variables: int) -> Support:
    places = [*support.inner, *(own.variable for own in support.drifts)]
    terms = [term for own in support.relations for term in own.terms]
    sizes = [each for own in support.drifts for each in (own.below, own.above, own.within)]
    _require(
        all(0 <= at < n_variables for at in (*places, *(at for at, _, _ in terms)))
        and all(own.terms for own in support.relations)
        and all(power in (1, 2) for _, power, _ in terms)
        and all(len(own) == len(DISTANCES) and min(own) >= 0 for own in sizes),
        "support is impossible",
    )
    return support


def _uncertainty(saved: _SavedUncertainty, n_terms: int, n_variables: int) -> Uncertainty:
    try:
        with np.errstate(over="ignore"):
            factor = unpacked(saved.factor, saved.step, (n_terms, saved.columns))
    except ValueError:
        factor = np.array([np.nan])
    _require(np.isfinite(factor).all(), "uncertainty.factor does not match the terms")
    places = [saved.forecast.along] if saved.forecast else []
    if profile := saved.profile:
        places += [profile.along, *(place for place, _ in profile.blank_variances)]
        sizes = [*profile.scales, *profile.tails, *(size for _, size in profile.blank_variances)]
        _require(
            0 < len(profile.knots) == len(profile.scales)
            and len(profile.tails) == len(TAIL_LEVELS)
            and (np.diff(profile.knots) >= 0).all()
            and min(sizes) >= 0,
            "uncertainty.profile is impossible",
        )
    _require(all(at is None or 0 <= at < n_variables for at in places), "no such variable exists")
    freedom = saved.residual_freedom or np.inf
    return Uncertainty(saved.sigma, freedom, factor, saved.profile, saved.forecast, saved.bias)
