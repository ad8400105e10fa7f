"""The coefficients of one model, or of a set, as a CSV table with the same columns for all."""

from collections.abc import Iterator, Mapping
from math import isfinite

import numpy as np

from ..model.fit_result import FitResult
from ..model.model_set import Key
from ..support.arrays import Floats
from ..tables.cells.echo import csv_cell
from .quoting import quoted

Cell = str | int | float | None
# A column's section, which orders the table, and its name.
Column = tuple[int, str]
_ABOUT, _COEFFICIENTS, _STANDARD_ERRORS, _ERRORS, _RANGES = range(5)


def coefficient_table(models: Mapping[Key, FitResult]) -> bytes:
    """A row for each model, or for each of its pieces. A term that a model lacks is 0 there."""
    rows = [row for (level, _), result in models.items() for row in _rows(level, result)]
    columns = sorted(dict.fromkeys(column for row in rows for column in row), key=lambda c: c[0])
    lines: list[list[Cell]] = [[name for _, name in columns]]
    lines += [[row.get(c, 0.0 if c[0] == _COEFFICIENTS else None) for c in columns] for row in rows]
    text = "".join(",".join(map(_written, line)) + "\n" for line in lines)
    return text.encode("utf-8", "surrogateescape")


def _rows(level: str | None, result: FitResult) -> Iterator[dict[Column, Cell]]:
    curve, encoder = result.predictor.curve, result.predictor.encoder
    transform, worst = encoder.target_transform, result.diagnostics.max_error
    errors = np.full(len(result.power_coef), np.nan)
    errors = errors if result.power_errors is None else result.power_errors
    scores = {name: getattr(result, name) for name in ("train", "cv", "nested")}
    scores |= {"test": result.test} if result.test_rows else {}
    # A reciprocal puts the pieces in the reverse of the feature's order.
    places = list(range(len(curve.pieces)))
    if result.in_pieces:
        places.sort(key=lambda at: _range(result, at, 0))
    for number, at in enumerate(places, 1):
        own, terms = slice(curve.starts[at], curve.starts[at + 1]), curve.pieces[at].basis.terms
        about: dict[str, Cell] = {} if level is None else {"level": level}
        about["target"] = result.target
        about |= {"equation_for": transform.label(result.target)} if transform else {}
        about |= {"piece": number} if result.in_pieces else {}
        degree = int(terms.degrees[-1]) if result.in_pieces else result.degree
        about |= {"rows": result.rows, "degree": degree, "eta": result.eta}
        row = {(_ABOUT, name): value for name, value in about.items()}
        for powers, coef, error in zip(
            terms.powers.tolist(), result.power_coef[own], errors[own], strict=True
        ):
            if coef != 0 or not result.max_terms:
                term = _term(powers, result.inputs)
                row[_COEFFICIENTS, f"coef({term})"] = float(coef)
                row[_STANDARD_ERRORS, f"se({term})"] = float(error)
        row |= {(_ERRORS, f"{name}_rmse"): score and score.rmse for name, score in scores.items()}
        row[_ERRORS, "max_error"] = worst.value if worst else None
        for place, feature in enumerate(result.features):
            if feature.kind != "text":
                ends = _range(result, at, place)
                row[_RANGES, f"min({feature.name})"], row[_RANGES, f"max({feature.name})"] = ends
            if feature.fill is not None:
                row[_RANGES, f"fill({feature.name})"] = feature.fill
            for other, slope in feature.fill_slopes:
                row[_RANGES, f"fill_slope({feature.name}, {result.features[other].name})"] = slope
            for end, value in zip(("min", "max"), feature.fill_range or (), strict=False):
                row[_RANGES, f"fill_{end}({feature.name})"] = value
        yield row


def _range(result: FitResult, piece: int, place: int) -> list[float]:
    domain, encoder = result.predictor.pieces[piece].basis.domain, result.predictor.encoder
    ends: Floats = encoder.decode(place, np.column_stack([domain.lower, domain.upper]))
    # A transform there and back leaves its rounding in the last digits.
    digits = 14 if result.features[place].transform else 17
    return sorted(float(f"{end:.{digits}g}") for end in ends)


def _term(powers: list[int], inputs: list[str]) -> str:
    def factor(name: str, power: int) -> str:
        ambiguous = name == "1" or any(mark in name for mark in "*^`")
        return (quoted(name, "`") if ambiguous else name) + f"^{power}" * (power > 1)

    return "*".join(factor(*pair) for pair in zip(inputs, powers, strict=True) if pair[1]) or "1"


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return csv_cell(cell)
    return "" if cell is None or not isfinite(cell) else f"{cell + 0}"
