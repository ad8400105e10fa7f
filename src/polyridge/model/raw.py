"""A model's equation in raw powers of its inputs, which may be derived from its features."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..features.indicators import Indicators
from ..support.arrays import Floats, Ints
from ..terms import tree
from ..terms.factor import ROUNDING, Form
from .predictor import Predictor
from .rewriting import (
    Polynomial,
    Rewriting,
    TooLongError,
    by_stretch,
    own_terms,
    points_in_range,
    sum_and_size,
)
from .scores import Keyed, finite
from .spelling import Speller, evaluable

if TYPE_CHECKING:
    from .fit_result import FitResult

# An automatic call gives no more terms than anyone would paste into another program. A plain call
# gives as many as keep `powers`, or the factor of their covariance, within 400 MB.
_MOST_DERIVED, _MOST_VALUES = 2000, 5 * 10**7
# Coefficients reproduce a model if they miss by this share of its spread. If no form does so, the
# second share will do: it is still far below any noise.
_TOLERANCES = 1e-10, 1e-7


@dataclass(frozen=True)
class PieceEquation(Keyed):
    """One stretch of the feature, in its own units, and its raw coefficients from power 0 up."""

    lower: float
    upper: float
    degree: int
    coefficients: list[float | None]


@dataclass(frozen=True, eq=False)
class RawForm:
    """The terms that a user sees. All but `inputs` are None where they do not apply."""

    inputs: list[str]
    powers: Ints | None = None
    coefficients: Floats | None = None
    standard_errors: Floats | None = None
    pieces: tuple[PieceEquation, ...] | None = None
    form: Form = field(default="raw", repr=False)


def plainest_forms(result: "FitResult") -> tuple[Form, ...]:
    """The forms to try. A short equation's factors are single powers once they are centred."""
    return ("centred", "raw") if result.max_terms and result.plain is None else ("raw", "centred")


@np.errstate(all="ignore")
def raw_form(result: "FitResult") -> RawForm:
    inputs, plain = list(map(evaluable, Indicators(result.predictor.encoder).names)), result.plain
    pieces = _pieces(result)
    if plain is None or result.automatic:
        form = _reproducing(result) if result.automatic else plainest_forms(result)[0]
        if plain is None or form != "raw":
            found = _derived(result, form, inputs) if form else RawForm(inputs)
            if pieces and form != "raw":
                pieces = tuple(replace(p, coefficients=[None] * (p.degree + 1)) for p in pieces)
            return replace(found, pieces=pieces)
    if pieces:
        return RawForm(inputs, pieces=pieces)
    # No constant without an intercept, and in a short equation no term that is 0.
    shown = plain.coef != 0 if result.max_terms else np.ones(len(plain.coef), bool)
    shown[0] = result.intercept and (shown[0] or not shown.any())
    errors = None if plain.errors is None else plain.errors[shown]
    return RawForm(inputs, plain.powers[shown], plain.coef[shown], errors)


@np.errstate(all="ignore")
def covariance_of(result: "FitResult") -> Floats | None:
    """The covariance of the raw coefficients."""
    if result.raw.standard_errors is None:
        return None
    spreads = _spreads(result, result.raw)
    if spreads is None or len(spreads) ** 2 > _MOST_VALUES:
        return None
    # A plain polynomial's errors are more exact than this change of basis, so they set the scale.
    spreads *= np.nan_to_num(result.raw.standard_errors / np.linalg.norm(spreads, axis=1))[:, None]
    return spreads @ spreads.T


def edges_of(predictor: Predictor, stretch: tree.Stretch) -> list[tuple[float, float]]:
    """Each piece's ends in its feature's own units, the lower first."""
    at, domain = tree.place_of(stretch), predictor.domain
    x = np.tile([domain.lower[at], *stretch.breaks, domain.upper[at]], (len(domain.lower), 1))
    edges = predictor.encoder.decode(int(predictor.encoder.owners[at]), x).tolist()
    return [(min(ends), max(ends)) for ends in pairwise(edges)]


def _pieces(result: "FitResult") -> tuple[PieceEquation, ...] | None:
    """Those of a curve that is a polynomial in each of its pieces."""
    predictor, plain = result.predictor, result.plain
    if len(predictor.domain.lower) > 1 or predictor.encoder.has_text:
        return None
    rewriting = Rewriting.of_known_levels(predictor, "raw")
    whole = rewriting.multiplied_out(own_terms(predictor.expansion))
    marks, parts = zip(*by_stretch(whole, rewriting.inputs), strict=True)
    if any(rewriting.inputs[at] != tree.Argument(0) for own in parts for t in own for at in t):
        return None
    if marks[0] is None and not result.in_pieces:
        return None
    edges = edges_of(
        predictor, marks[0].selector if marks[0] else tree.Stretch(tree.Argument(0), ())
    )
    coefs = [np.bincount(list(map(len, own)), list(own.values()), 1) for own in parts]
    if plain is not None:
        coefs = np.split(plain.coef, np.flatnonzero(plain.powers[:, 0] == 0)[1:])
    found = [
        PieceEquation(*ends, len(own) - 1, list(map(finite, own.tolist())))
        for ends, own in zip(edges, coefs, strict=True)
    ]
    return tuple(sorted(found, key=lambda piece: piece.lower))


def _reproducing(result: "FitResult") -> Form | None:
    """The plainest form whose coefficients give the predictions, summed in any order."""
    misses: dict[Form, float] = {}
    with suppress(TooLongError):
        for form, miss in _misses(result):
            if miss <= _TOLERANCES[0]:
                return form
            misses[form] = miss
    return next((form for form, miss in misses.items() if miss <= _TOLERANCES[1]), None)


def _misses(result: "FitResult") -> Iterator[tuple[Form, float]]:
    """Each form's worst error in range, as a share of the spread of the predictions."""
    predictor = result.predictor
    if len(predictor.expansion.coef) > _MOST_DERIVED:
        return
    for form in (*plainest_forms(result), "scaled"):
        rewriting = Rewriting.of_known_levels(predictor, form)
        polynomial = rewriting.polynomial(own_terms(predictor.expansion), _MOST_DERIVED)
        expected = predictor.fitted(x := points_in_range(predictor))
        found, size = sum_and_size(polynomial, rewriting.values(x))
        # A huge offset in y rounds the predictions themselves.
        miss = np.abs(found - expected) + ROUNDING * (size / 8 - np.abs(expected))
        yield form, float(miss.max() / (expected.std() or 1.0))


def _derived(result: "FitResult", form: Form, columns: list[str]) -> RawForm:
    """Over the inputs that the terms hold. Short or plain equations list the `columns` too."""
    predictor = result.predictor
    rewriting = Rewriting.of_known_levels(predictor, form)
    try:
        polynomial = rewriting.polynomial(
            own_terms(predictor.expansion), _MOST_VALUES / max(100, len(columns))
        )
    except TooLongError:
        return RawForm(columns)
    if not result.intercept and form == "raw" and not result.automatic:
        polynomial.pop((), None)
    names = _names(predictor, rewriting)
    used = {at for term in polynomial for at in term}
    inputs = [
        names[at] for at in sorted(used, key=lambda i: (tree.place_of(rewriting.inputs[i]), i))
    ]
    if not result.automatic or (result.max_terms and set(inputs) <= set(columns)):
        inputs = [*columns, *inputs]
    inputs = list(dict.fromkeys(inputs or columns))
    terms = _by_name(polynomial or {(): 0.0}, names, inputs)
    # scikit-learn's order: by degree, and then the earlier inputs first.
    order = sorted(terms, key=lambda term: (len(term), term))
    powers = np.array([np.bincount(np.array(term, int), minlength=len(inputs)) for term in order])
    found = RawForm(inputs, powers, np.array([terms[term] for term in order]), form=form)
    spreads = _spreads(result, found)
    errors = None if spreads is None else np.linalg.norm(spreads, axis=1)
    return replace(found, standard_errors=errors)


def _names(predictor: Predictor, rewriting: Rewriting) -> list[str]:
    return [evaluable(Speller(predictor.encoder)(own)) for own in rewriting.inputs]


def _by_name(polynomial: Polynomial, names: list[str], inputs: list[str]) -> Polynomial:
    """The terms by the places of their inputs' names among `inputs`."""
    places = {name: at for at, name in enumerate(inputs)}
    found: Polynomial = {}
    for term, value in polynomial.items():
        key = tuple(sorted(places.get(names[at], -1) for at in term))
        found[key] = found.get(key, 0.0) + value
    return found


def _spreads(result: "FitResult", raw: RawForm) -> Floats | None:
    """S, such that the raw coefficients have the covariance S·S'."""
    predictor, noise = result.predictor, result.predictor.uncertainty
    if noise is None or raw.powers is None or len(raw.powers) * len(noise.factor.T) > _MOST_VALUES:
        return None
    rewriting = Rewriting.of_known_levels(predictor, raw.form)
    rows = rewriting.multiplied_out(own_terms(predictor.expansion, noise.sigma * noise.factor))
    rows = _by_name(rows, _names(predictor, rewriting), raw.inputs)
    places, none = range(len(raw.inputs)), np.zeros(noise.factor.shape[1])
    return np.array([rows.get(tuple(np.repeat(places, own).tolist()), none) for own in raw.powers])
