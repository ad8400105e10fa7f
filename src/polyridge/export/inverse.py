"""A monotone curve's inverse, as a model that can be exported like any other.

Lines and quadratics, and pieces of them, have a closed form. Any other inverse is approximated by
Chebyshev interpolation, on stretches that are halved until that is accurate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate, chebval

from ..errors import DataError
from ..features.columns import Feature
from ..model.analysis.inverse import check_solvable, own_path, turning_remark
from ..model.analysis.roots import Path
from ..model.fit_result import FitResult
from ..model.predictor import Predictor
from ..support.arrays import Flags, Floats
from ..support.cached import cached_property
from ..terms import tree
from ..terms.design import Design
from ..terms.expansion import Expansion
from ..terms.factor import Factor, Form, Written, between
from ..terms.pieces import Pieces
from ..terms.tree import Node, Number, minus, over, times
from .equation import bounds_in_words
from .subject import Subject

# An approximation aims for the first share of the range. Where space is short, the others follow.
AIMS = 1e-10, 1e-7, 1e-4
# The highest degree of a piece, and the places in [−1, 1] at which each is checked.
_DEGREE, _CHECKED = 14, np.cos(np.linspace(0, np.pi, 101))
# A difference of this many roundings is still no more than rounding.
_ROUNDINGS = 64
# Where a curve is level, no inverse is accurate. So an error is stated, unless it is this gross.
_TOLERANCE = 1e-3
# The values that each transform can give, less a margin where the last is never reached.
_NEAR = 1e-12
_REACHED = {"sqrt": (0, np.inf), "logistic": (_NEAR, 1 - _NEAR), "loglogistic": (0, 1 - _NEAR)}


@dataclass(frozen=True, eq=False, kw_only=True)
class _Inverse(Factor):
    """The variable at which a path has the value z. Its values are exact, unlike its expression.

    outward: the slope below the range and above it, or 0 where there is no inverse.
    """

    kind: ClassVar[str] = "inverse"
    size: ClassVar[int] = 1
    order: ClassVar[int] = _DEGREE

    path: Path
    aim: float
    outward: Floats

    def values(self, x: Floats) -> Floats:
        z = x.clip(self.lower, self.upper)
        found = self.path.single(z)[0]
        heights, places = self._spans[:, :2].ravel(), self._spans[:, 2:4].ravel()
        # A jump passes z, or a level stretch has it throughout.
        found = np.where(np.isnan(found), np.interp(z, heights, places), found)
        return np.asarray(found + self.slopes(x) * (x - z))

    def slopes(self, x: Floats) -> Floats:
        """Only the ends are ever asked for."""
        return self.outward[None, (x >= self.upper).astype(int)]

    def cuts(self, start: float, end: float) -> Floats:
        ends = self._spans[:, :2] if self.is_closed else self._approximation[0].breaks
        return between(np.unique(ends), start, end)

    def is_well_formed(self) -> bool:
        return True

    def written(self, x: Node, form: Form) -> Written:
        if not self.is_closed:
            pieces, coef = self._approximation
            monomials, table = pieces.written(x, form)
            return Written(monomials, coef[None] @ table)
        # Between two spans the curve jumps, and the inverse waits at the break.
        breaks: list[float] = []
        roots: list[Node] = []
        for lower, upper, start, _, stretch in self._spans.tolist():
            if breaks and lower > breaks[-1] + _ROUNDINGS * self.path.rounding[0]:
                breaks, roots = [*breaks, lower], [*roots, Number(start)]
            breaks, roots = [*breaks, upper], [*roots, self._root(int(stretch), x, form)]
        for side in np.flatnonzero(self.outward * ~self.is_straight).tolist():
            end, start = self._spans[-side, [side, 2 + side]].tolist()
            rise = times(Number(float(self.outward[side])), minus(x, Number(end)))
            breaks.insert(side * len(breaks), end)
            roots.insert(side * len(roots), minus(rise, Number(-start)))
        chosen = tree.Switch(tree.Stretch(x, tuple(breaks[:-1])), tuple(enumerate(roots)))
        return Written([(chosen if len(roots) > 1 else roots[0],)], np.array([[0.0, 1.0]]))

    @cached_property
    def degree(self) -> int:
        """The path's highest, on any stretch."""
        shows = np.abs(self.path.section.coef).max(axis=1) > self.path.rounding[0]
        return int(np.flatnonzero(shows).max())

    @property
    def is_closed(self) -> bool:
        return self.degree <= 2

    @property
    def is_straight(self) -> Flags:
        """At which ends a straight stretch simply goes on."""
        z, place = np.diff(self._spans[[0, -1], :4])[:, ::2].T
        return np.asarray(np.isclose(self.outward, place / z, 1e-12, 0) & (self.degree == 1))

    @property
    def _sign(self) -> int:
        return 1 if self.path.heights[-1, 0] > self.path.heights[0, 0] else -1

    @cached_property
    def _spans(self) -> Floats:
        """For each stretch that is not level, as z rises: z's ends, the variable's, its place."""
        edges, sign = self.path.stretches, self._sign
        heights = self.path.heights.reshape(len(edges.lower), -1)[:, [0, -1]]
        ends, places = np.column_stack([edges.lower, edges.upper]), np.arange(len(heights))
        spans = np.column_stack([heights[:, ::sign], ends[:, ::sign], places])[::sign]
        return np.asarray(spans[spans[:, 1] - spans[:, 0] > self.path.rounding[0]])

    def _root(self, stretch: int, z: Node, form: Form) -> Node:
        """Solve z = a + b·t + c·t², where t is the distance from the stretch's middle."""
        middle, half = self.path.stretches.centre[stretch], self.path.stretches.half[stretch]
        first, second, third = np.append(self.path.section.coef[:, stretch], 0)[:3]
        third *= abs(third) > self.path.rounding[0]
        middle, a, b, c = map(float, (middle, first - third, second / half, 2 * third / half**2))
        if not c and form == "raw":
            return over(minus(z, Number(a - b * middle)), Number(b))
        step = minus(z, Number(a))
        if not c:
            return minus(over(step, Number(b)), Number(-middle))
        # This form of the root does not cancel, however slight the curvature.
        square = minus(times(Number(4 * c / b / b), step), Number(-1.0))
        root = minus(tree.Call("sqrt", tree.Nearest(square, Number(0.0))), Number(-1.0))
        return minus(over(times(Number(2 / b), step), root), Number(-middle))

    @cached_property
    def _approximation(self) -> tuple[Pieces, Floats]:
        edges = np.unique(self._spans[:, :2])
        edges = edges[np.append(True, np.diff(edges) > _ROUNDINGS * self.path.rounding[0])]
        # The lines beyond the range are pieces too.
        below, above = np.ptp(edges) * (self.outward != 0)
        edges = np.unique([edges[0] - below, *edges, edges[-1] + above])
        found = [own for ends in pairwise(edges) for own in self._halved(*ends)]
        ends, series = zip(*found, strict=True)
        degrees = np.array([len(own) - 1 for own in series])
        pieces = Pieces(
            variable=0, lower=edges[0], upper=ends[-1], breaks=np.array(ends[:-1]), degrees=degrees
        )
        return pieces, np.concatenate(series)

    def _halved(self, lower: float, upper: float) -> Iterator[tuple[float, Floats]]:
        """The upper end and the shortest Chebyshev series of each piece."""
        centre, half = lower / 2 + upper / 2, upper / 2 - lower / 2
        series = chebinterpolate(lambda u: self.values(centre + half * u)[0], _DEGREE)
        # An end may be shared with a level stretch, where the inverse jumps.
        rounding = self.path.rounding[0] / half
        places = _CHECKED * (1 - min(0.5, 4 * rounding))
        exact = self.values(centre + half * places)[0]
        allowed = self.aim * self.path.half + 4 * (
            rounding * np.ptp(exact) + np.spacing(abs(exact))
        )
        for size in range(1, _DEGREE + 2):
            if (np.abs(chebval(places, series[:size]) - exact) <= allowed).all():
                yield float(upper), series[:size]
                return
        yield from self._halved(lower, centre)
        yield from self._halved(centre, upper)


def inverted(result: FitResult, aim: float) -> Subject:
    predictor = result.predictor
    feature = one_feature(predictor, "--inverse")
    check_solvable(predictor, 0)
    if turn := turning_remark(result):
        raise DataError(f"{turn} So it has no inverse to export. Fit again with --monotone.")
    path = own_path(predictor)
    if path.level.all():
        raise DataError("The model only steps, so it has no inverse. Fit again with --pieces none.")
    heights = path.heights[[0, -1], 0]
    order = heights.argsort()
    slopes, defined = np.array([_beyond(predictor, path, side) for side in order]).T
    lower, upper = heights[order].tolist()
    factor = _Inverse(variable=0, lower=lower, upper=upper, path=path, aim=aim, outward=slopes)
    slack = _ROUNDINGS * path.rounding[0] * np.array([-1, 1])
    ends = heights[order].clip(*predictor.bounds)
    reading = Feature(result.target, "number", transform=predictor.encoder.target_transform)
    inverse = Predictor(
        type(predictor.encoder)(feature.name, (reading,), feature.transform),
        Expansion(Design((factor,), np.array([[1]])), np.ones(1)),
        replace(predictor.domain, lower=ends[:1], upper=ends[1:]),
        bounds=(0.0 if _kind(feature) == "loglogistic" else -np.inf, np.inf),
    )
    values = inverse.evaluate(np.linspace(ends[0], ends[1], 101)[None])
    rmse = result.train.rmse * values.std() / result.y_deviation
    defined = (defined.clip(*predictor.bounds) + slack)[:, None]
    said = _in_words(factor, inverse, defined[:, 0])
    said += " A date is given in days since 1970-01-01." * (feature.kind == "date")
    return Subject(result, inverse, values.mean(), values.std(), rmse, defined, _TOLERANCE, said)


def one_feature(predictor: Predictor, flag: str) -> Feature:
    if len(predictor.features) != 1 or predictor.features[0].kind == "text":
        names = ", ".join(repr(feature.name) for feature in predictor.features)
        raise DataError(
            f"{flag} takes a model of one feature, a number or a date, and this one has {names}. "
            f"Fit again with only one in --features, or export without {flag}."
        )
    return predictor.features[0]


def _kind(feature: Feature) -> str:
    return feature.transform.kind if feature.transform else ""


def _beyond(predictor: Predictor, path: Path, side: int) -> tuple[float, float]:
    """The inverse's slope past an end of the path, and the last z that it holds for.

    It goes on only where the curve goes straight on, and while some value of the feature is left.
    """
    end, steps = path.ends[side], (2 * side - 1) * path.half * np.array([0, 0.37, 1, 29])
    z = predictor.expansion(path.inputs(end + steps, np.zeros(len(steps), dtype=np.int64)))
    slope = (z[-1] - z[0]) / steps[-1]
    straight = np.abs(z - z[0] - slope * steps).max() <= _ROUNDINGS * path.rounding[0]
    onward = slope * path.half * np.sign(path.heights[-1, 0] - path.heights[0, 0])
    if predictor.extrapolation == "error" or not straight or onward <= path.rounding[0]:
        return 0.0, z[0]
    limits = _REACHED.get(kind := _kind(predictor.features[0]), (-np.inf, np.inf))
    if kind == "reciprocal":
        limits = (_NEAR * end, np.inf) if end > 0 else (-np.inf, _NEAR * end)
    last = max(limits[1], end) if side else min(limits[0], end)
    return 1 / slope, z[0] + slope * (last - end)


def _in_words(factor: _Inverse, inverse: Predictor, defined: Floats) -> str:
    how = "in closed form" if factor.is_closed else "approximated by polynomials in pieces"
    said = f"The inverse is {how}."
    if factor.outward.any():
        said += " Out of range, it follows the model's extrapolation."
    if np.isfinite(defined).any():
        transform = inverse.features[0].transform
        name = transform.label("the reading") if transform else "the reading"
        said += f" The result is {{missing}} unless {name} is {bounds_in_words(defined.tolist())}."
    return said
