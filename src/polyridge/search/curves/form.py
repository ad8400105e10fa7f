"""One form for the curves of a whole run, so that their coefficients can be set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...features.transforms import transformed
from .frame import Frame, Scales
from .points import Points
from .polynomials import best_polynomial, polynomial, powers
from .score import Curve, Part, ridge
from .search import Found, fitted_on


@dataclass(frozen=True, eq=False)
class Form:
    """A curve without its coefficients: its scales, its degree, and any hinges and cycles."""

    scales: Scales
    degree: int
    hinges: tuple[Part, ...] = ()
    cycles: tuple[Part, ...] = ()

    @classmethod
    def of(cls, curve: Curve) -> "Form":
        degree = curve.trend[0][0].order if curve.trend else 0
        return cls(curve.frame.scales, degree, curve.trend[1:], curve.cycles)

    def suits(self, points: Points) -> bool:
        """Whether the scales and the weights are defined at all these rows."""
        frame = self._frame(points)
        return bool(
            np.isfinite(
                [frame.row_u, frame.row_weights, transformed(self.scales.y, points.y)]
            ).all()
        )

    def search(self, points: Points) -> Found:
        curve = fitted_on(self._frame(points), self._fit)
        plain = self.scales == Scales() and not (self.hinges or self.cycles)
        return Found(curve, curve if plain else best_polynomial(Frame(points, Scales())))

    def _frame(self, points: Points) -> Frame:
        return Frame(points, self.scales).under(self.scales.law)

    def _fit(self, frame: Frame) -> Curve:
        if not (self.hinges or self.cycles):
            return polynomial(frame, self.degree)
        placed = partial(_placed, frame)
        return ridge(frame, powers(frame, self.degree) + placed(self.hinges), placed(self.cycles))


def common_form(curves: Sequence[Curve]) -> Form | None:
    """Of the forms that the curves chose, the one of least total score on all their rows."""
    forms, samples = [Form.of(curve) for curve in curves], [own.frame.points for own in curves]
    charges = [curve.charge for curve in curves]
    for form, charge in list(zip(forms, charges, strict=True)):
        # A term may show only in all the curves together.
        forms += [replace(form, degree=form.degree + more) for more in (1, 2)]
        charges += [charge] * 2
    totals = [
        charge + sum(fitted_on(form._frame(own), form._fit).score for own in samples)
        if all(map(form.suits, samples))
        else np.inf
        for form, charge in zip(forms, charges, strict=True)
    ]
    return forms[int(np.argmin(totals))] if np.isfinite(totals).any() else None


def _placed(frame: Frame, parts: tuple[Part, ...]) -> tuple[Part, ...]:
    return tuple(tuple(replace(own, **frame.ends) for own in part) for part in parts)
