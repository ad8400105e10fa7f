"""The equation that the terminal and the report print.

It is the first of three forms that reproduces the model in range once its digits are rounded:
raw powers, powers of centred variables, or the model's own Chebyshev terms.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..model.fit_result import FitResult
from ..polynomial import bases
from ..support.arrays import Floats
from .centring import round_centring, significant
from .probes import probes
from .quoting import named, quoted

# Nobody reads more terms than this.
MAX_TERMS = 60
# The equation may miss a prediction by this share of the RMSE: a fifth of the 1% that we promise.
_SHARE_OF_RMSE = 0.002
# An exact fit has no RMSE to speak of, so it may miss by this share of y's standard deviation.
_SHARE_OF_DEVIATION = 1e-11
# A coefficient that hardly matters still shows its size.
_FEWEST_DIGITS = 3
_N_PROBES = 200
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class _Form:
    """Σ coef[j] · term j, whose variables are (x − centre) / half: in powers, or T_k of them."""

    coef: Floats
    centre: Floats
    half: Floats
    chebyshev: bool = False

    def terms_at(self, result: FitResult, x: Floats) -> Floats:
        """Each term's value, (n_terms, n_rows), for x of shape (n_inputs, n_rows)."""
        terms, u = (
            result.predictor.curve.series.basis.terms,
            (x - self.centre[:, None]) / self.half[:, None],
        )
        if self.chebyshev:
            return bases.chebyshev(terms, u)
        return np.array([np.prod(u[row > 0] ** row[row > 0, None], axis=0) for row in terms.powers])


def equation(result: FitResult) -> list[str]:
    """The equation on one line, then a line starting with "where" for each symbol it needs."""
    n_terms = result.n_terms
    if n_terms > MAX_TERMS:
        return [
            f"The equation has {n_terms:,} terms, too many to print. "
            "Save the model, and `polyridge export` writes it out."
        ]
    series = result.predictor.curve.series
    rounding = 8 * _EPSILON * np.abs(series.cheb_coef).sum()
    floor = max(_SHARE_OF_DEVIATION * result.y_deviation, rounding)
    tolerance = max(_SHARE_OF_RMSE * result.train.rmse, floor)
    x = result.predictor.encoder.encode(probes(result, _N_PROBES)).x
    with np.errstate(all="ignore"):
        for form in _forms(result):
            values, reach = form.terms_at(result, x), _reach(result, form)
            coef = _rounded(form.coef, reach, tolerance / 2, floor / 2)
            # Another order of summing rounds differently, so leave room for any.
            any_order = 2 * _EPSILON * (np.abs(coef) * reach).sum()
            if np.abs(coef @ values - series(x)).max() + any_order <= tolerance:
                break
    return _lines(result, form, coef)


def _forms(result: FitResult) -> Iterator[_Form]:
    series = result.predictor.curve.series
    terms, domain = series.basis.terms, series.basis.domain
    centre, half = np.zeros(len(domain.lower)), np.ones(len(domain.lower))
    yield _Form(result.power_coef, centre.copy(), half.copy())

    # Indicators stay 0 or 1 in every form.
    numeric = np.array(
        [
            feature.kind != "text"
            for feature in [result.features[at] for at in result.predictor.encoder.owners]
        ],
        dtype=bool,
    )
    for place in np.flatnonzero(numeric).tolist():
        centre[place], half[place] = round_centring(domain, place)
    degree = int(terms.powers.max(initial=0))
    table = bases.chebyshev_in_powers(
        half / domain.half, (centre - domain.centre) / domain.half, degree
    )
    yield _Form(series.cheb_coef @ terms.expand(table), centre, half)

    table[numeric] = np.eye(degree + 1)
    centre, half = np.where(numeric, domain.centre, 0), np.where(numeric, domain.half, 1)
    yield _Form(series.cheb_coef @ terms.expand(table), centre, half, chebyshev=True)


def _reach(result: FitResult, form: _Form) -> Floats:
    """The largest size of each term in range."""
    if form.chebyshev:
        return np.ones(len(form.coef))
    basis = result.predictor.curve.series.basis
    farthest = np.maximum(form.centre - basis.domain.lower, basis.domain.upper - form.centre)
    return np.asarray(np.prod((farthest / form.half) ** basis.terms.powers, axis=1))


def _rounded(coef: Floats, reach: Floats, budget: float, noise: float) -> Floats:
    """The shortest coefficients that move the sum by at most `budget`, given each term's reach.

    Terms that together stay below `noise` are what rounding left of a zero, and become zero.
    """
    short = coef.copy()
    for term, (value, size) in enumerate(zip(coef.tolist(), reach.tolist(), strict=True)):
        if abs(value) * size <= noise / len(coef):
            short[term] = 0
            continue
        for digits in range(_FEWEST_DIGITS, 17):
            if abs(significant(value, digits) - value) * size <= budget / len(coef):
                short[term] = significant(value, digits)
                break
    return short


def _lines(result: FitResult, form: _Form, coef: Floats) -> list[str]:
    powers, owner = (
        result.predictor.curve.series.basis.terms.powers[coef != 0],
        [result.features[at] for at in result.predictor.encoder.owners],
    )
    used = np.flatnonzero(powers.any(axis=0)).tolist()
    symbols = [
        symbol
        for feature in result.features
        for symbol in (
            [f"[{named(feature.name)}={quoted(level)}]" for level in feature.levels[1:]]
            if feature.kind == "text"
            else [named(feature.name)]
        )
    ]
    notes = []
    centred = [place for place in used if form.centre[place] != 0 or form.half[place] != 1]
    for place, letter in zip(centred, _letters(result, len(centred)), strict=True):
        centre, shifted = form.centre[place], symbols[place]
        if centre:
            shifted = f"({shifted} {'-' if centre > 0 else '+'} {_number(abs(centre))})"
        notes.append(f"where {letter} = {shifted} / {_number(form.half[place])}")
        symbols[place] = letter
    if form.chebyshev and powers.max(initial=0) > 1:
        notes.append("where Tk(t) = cos(k*acos(t)), the Chebyshev polynomial of degree k")
    notes += [
        f"where {named(owner[place].name)} is in days since 1970-01-01"
        for place in used
        if owner[place].kind == "date"
    ]
    if marks := [symbols[place] for place in used if owner[place].kind == "text"]:
        notes.append(f"where a bracket such as {marks[0]} is 1 if it holds, and 0 if not")

    right = ""
    for value, row in zip(coef[coef != 0].tolist(), powers.tolist(), strict=True):
        factors = [_factor(symbols[at], k, form.chebyshev) for at, k in enumerate(row) if k]
        sign = (" - " if value < 0 else " + ") if right else "-" * (value < 0)
        right += sign + "*".join([_number(abs(value)), *factors])
    return [f"{named(result.target)} = {right or 0}", *notes]


def _letters(result: FitResult, n_letters: int) -> list[str]:
    """u, or u1, u2, …, unless a column has such a name."""
    taken = {result.target, *(feature.name for feature in result.features)}
    endings = [""] if n_letters == 1 else [str(at + 1) for at in range(n_letters)]
    choices = ([letter * n + ending for ending in endings] for n in count(1) for letter in "uvw")
    return next(letters for letters in choices if taken.isdisjoint(letters))


def _factor(symbol: str, degree: int, chebyshev: bool) -> str:
    if degree == 1:
        return symbol
    return f"T{degree}({symbol})" if chebyshev else f"{symbol}^{degree}"


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
