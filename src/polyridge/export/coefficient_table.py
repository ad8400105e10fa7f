"""The coefficients of one model, or of a set, as a CSV table with the same columns for all."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from math import isfinite

import numpy as np

from ..model.fit_result import FitResult
from ..model.model_set import Key
from ..model.raw import PieceEquation
from ..tables.cells.echo import csv_cell
from .precision import significant
from .quoting import quoted

Cell = str | int | float | None
# A column's section, which orders the table, and its name.
Column = tuple[int, str]
_ABOUT, _COEFFICIENTS, _STANDARD_ERRORS, _ERRORS, _RANGES = range(5)
# A term's powers, its coefficient and its standard error.
_Term = tuple[list[int], float | None, float | None]


def coefficient_table(models: Mapping[Key, FitResult]) -> bytes:
    """A row for each model, or for each of its pieces. A term that a model lacks is 0 there."""
    rows = [row for (level, _), result in models.items() for row in _rows(level, result)]
    columns = sorted(dict.fromkeys(column for row in rows for column in row), key=lambda c: c[0])
    lines: list[list[Cell]] = [[name for _, name in columns]]
    for row in rows:
        # A model that has no coefficients to give leaves them all blank.
        lacking = 0.0 if any(section == _COEFFICIENTS for section, _ in row) else None
        lines.append([row.get(c, lacking if c[0] == _COEFFICIENTS else None) for c in columns])
    text = "".join(",".join(map(_written, line)) + "\n" for line in lines)
    return text.encode("utf-8", "surrogateescape")


def _rows(level: str | None, result: FitResult) -> Iterator[dict[Column, Cell]]:
    predictor, raw = result.predictor, result.raw
    transform, worst = predictor.encoder.target_transform, result.diagnostics.max_error
    scores = {name: getattr(result, name) for name in ("train", "cv", "nested")}
    scores |= {"test": result.test} if result.test_rows else {}
    for number, (piece, terms) in enumerate(_equations(result), 1):
        about: dict[str, Cell] = {} if level is None else {"level": level}
        about["target"] = result.target
        about |= {"equation_for": transform.label(result.target)} if transform else {}
        about |= {"piece": number} if piece else {}
        about |= {"rows": result.rows, "degree": (piece or result).degree, "eta": result.eta}
        row = {(_ABOUT, name): value for name, value in about.items()}
        for powers, coef, error in terms:
            term = _term(powers, raw.inputs)
            row[_COEFFICIENTS, f"coef({term})"], row[_STANDARD_ERRORS, f"se({term})"] = coef, error
        row |= {(_ERRORS, f"{name}_rmse"): score and score.rmse for name, score in scores.items()}
        row[_ERRORS, "max_error"] = worst.value if worst else None
        for place, feature in enumerate(result.features):
            if feature.kind != "text":
                ends = (piece.lower, piece.upper) if piece else predictor.range_of(place)
                # A transform there and back leaves its rounding in the last digits.
                for end, value in zip(("min", "max"), ends, strict=True):
                    short = significant(value, 14) if feature.transform else value
                    row[_RANGES, f"{end}({feature.name})"] = short
            if feature.fill is not None:
                row[_RANGES, f"fill({feature.name})"] = feature.fill
            for other, slope in feature.fill_slopes:
                row[_RANGES, f"fill_slope({feature.name}, {result.features[other].name})"] = slope
            for end, value in zip(("min", "max"), feature.fill_range or (), strict=False):
                row[_RANGES, f"fill_{end}({feature.name})"] = value
        yield row


def _equations(result: FitResult) -> Iterator[tuple[PieceEquation | None, list[_Term]]]:
    raw, plain = result.raw, result.plain
    if raw.powers is not None and raw.coefficients is not None:
        errors = [] if raw.standard_errors is None else raw.standard_errors.tolist()
        terms = list(zip_longest(raw.powers.tolist(), raw.coefficients.tolist(), errors))
        # Without an intercept, the constant is 0 by decree.
        absent = (
            plain is not None and raw.form == "raw" and not (result.intercept or result.max_terms)
        )
        yield None, [([0] * len(raw.inputs), 0.0, 0.0)] * absent + terms
    elif raw.pieces:
        split, scale = [], result.features[0].transform
        if plain is not None and plain.errors is not None:
            split = np.split(plain.errors, np.flatnonzero(plain.powers[:, 0] == 0)[1:])
        # A reciprocal puts the pieces in the reverse of the feature's order.
        split = split[::-1] if scale and not scale.increasing else split
        for piece, own in zip_longest(raw.pieces, split):
            powers = [[k] for k in range(piece.degree + 1)]
            errors = [] if own is None else own.tolist()
            yield piece, list(zip_longest(powers, piece.coefficients, errors))
    else:
        yield None, []


def _term(powers: list[int], inputs: list[str]) -> str:
    def factor(name: str, power: int) -> str:
        ambiguous = name == "1" or any(mark in name for mark in "*^`")
        return (quoted(name, "`") if ambiguous else name) + f"^{power}" * (power > 1)

    return "*".join(factor(*pair) for pair in zip(inputs, powers, strict=True) if pair[1]) or "1"


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return csv_cell(cell)
    return "" if cell is None or not isfinite(cell) else f"{cell + 0}"
