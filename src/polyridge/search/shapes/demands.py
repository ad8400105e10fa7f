"""What the user asks of a curve, in the polynomial's own inputs, and what cannot be asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ...errors import DataError
from ...features.encoder import Encoder
from ...features.indicators import Indicators
from ...features.transforms import restored, transformed
from ...settings import Settings
from ...solvers.curves import Curves, FixedPoints, piece_bases
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.terms import Shape, Terms
from ..task import Task

# The highest degree that is tried unless the user names one, as in the search without a shape.
TOP_DEGREE = 20
# A minimax fit of this many coefficients takes about a second, and a search takes hundreds of fits.
MOST_COEFFICIENTS = 200
# That many coefficients make this many straight pieces.
_MOST_PIECES = MOST_COEFFICIENTS // 2


@dataclass(frozen=True, eq=False)
class Demands:
    """The settings, with their points, breaks and direction taken through the transforms.

    direction: 1 if the polynomial must rise, −1 if it must fall, else 0.
    """

    settings: Settings
    encoder: Encoder
    shape: Shape
    points: FixedPoints
    breaks: Literal["auto"] | tuple[float, ...]
    direction: int

    @classmethod
    def of(cls, task: Task) -> "Demands":
        """The demands, or a DataError that says why no curve could meet them.

        An outer fold lacks some rows, and must do its best with those that it has.
        """
        settings, encoder = task.settings, task.encoder
        _check_features(settings, encoder)
        feature, target = encoder.features[0], encoder.target_transform
        direction = {None: 0, "increasing": 1, "decreasing": -1}[settings.monotone]
        for transform in feature.transform, target:
            direction *= 1 if transform is None or transform.increasing else -1
        breaks = settings.pieces or ()
        if breaks != "auto":
            breaks = tuple(np.sort(transformed(feature.transform, np.array(breaks))).tolist())
        points = _points(settings, encoder, direction)
        demands = cls(settings, encoder, task.shape, points, breaks, direction)
        if not settings.inner:
            rows = known_rows(task.polynomial)
            _check_breaks(demands, rows)
            _check_tolerance(demands, rows)
        return demands

    @property
    def one_input(self) -> bool:
        return len(self.shape.caps) == 1 and not self.shape.indicators

    @property
    def top_degree(self) -> int:
        top = self.settings.top_degree
        top = max(TOP_DEGREE, len(self.points) - 1) if top is None else top
        return min(top, self.most_coefficients - 1)

    @property
    def most_coefficients(self) -> int:
        """Under `max_terms`, a shape has the lowest powers. A constant of 0 does not count."""
        most = (self.settings.max_terms or MOST_COEFFICIENTS) + (not self.settings.intercept)
        return min(most, MOST_COEFFICIENTS)

    def tolerance_at(self, y: Floats) -> Floats:
        """What may be missed at these values, all in the target's own units."""
        size = self.settings.tolerance or 0.0
        if not self.settings.tolerance_in_percent:
            return np.full(np.shape(y), size)
        # A value of 0 is a point that the curve passes through, and needs no room.
        found = np.abs(y) * (size / 100)
        return np.where(found > 0, found, found.min(initial=size, where=found > 0))

    @property
    def tolerance_unit(self) -> str:
        return "%" * self.settings.tolerance_in_percent

    def written(self, value: float, within: float = 0) -> str:
        """A value of the first input as the user would write it, with the feature's name."""
        feature = self.encoder.features[0]
        own = float(restored(feature.transform, np.array([value]))[0])
        return f"{feature.name} = {feature.written(own, within or abs(own) / 1e5)}"

    def domain(self, rows: Rows) -> Domain:
        """The inputs' ranges, widened to hold the points."""
        x = np.hstack([rows.x, self.points.x])
        return Domain(x.min(axis=1), x.max(axis=1))

    def places(self, rows: Rows) -> Floats:
        """The distinct values of the first input among the rows and points, ascending."""
        return np.unique(np.append(rows.x[0], self.points.x[0]))

    def edges(self, rows: Rows) -> Floats:
        """The ends of the first input's range, and the given breaks that lie between them."""
        domain = self.domain(rows)
        lower, upper = domain.lower[0], domain.upper[0]
        given = () if self.breaks == "auto" else self.breaks
        return np.array([lower, *(place for place in given if lower < place < upper), upper])

    def shape_on(self, x: Floats) -> Shape:
        """An input with k distinct values has powers up to k − 1."""
        counts = (len(np.unique(column)) - 1 for column in np.hstack([x, self.points.x]))
        return replace(self.shape, caps=tuple(map(min, self.shape.caps, counts)))

    def ladder(self, x: Floats) -> list[Terms]:
        """The terms of each degree from 0 that one polynomial of these inputs may have."""
        shape = self.shape_on(x)
        sizes = [shape.count(degree) for degree in range(self.top_degree + 1)]
        top = sizes.index(max(size for size in sizes if size <= self.most_coefficients))
        return [shape.terms(top).up_to(degree) for degree in range(top + 1)]

    def curves(self, edges: Floats, degrees: Sequence[int]) -> Curves:
        """The pieces of these degrees, through the points that lie in their range."""
        points = self.points.within(edges[0], edges[-1])
        return Curves(piece_bases(edges, degrees), points, self.direction)

    def impossible(self) -> DataError:
        """The error for points that no curve of the allowed degrees passes through."""
        kind = "monotone curve" if self.direction else "curve"
        return DataError(
            f"No {kind} up to degree {self.top_degree} passes through all {len(self.points)} "
            "points. Allow a higher degree, add breaks with --pieces, or give fewer points."
        )


def known_rows(data: TrainingData) -> Rows:
    """The inputs and targets of all rows, or of a long table's sample and its extreme rows."""
    parts = [data.sample] if data.held is not None else [data.sample, data.edges]
    return Rows(np.hstack([part.x for part in parts]), np.hstack([part.y for part in parts]))


def degree_caps(places: Floats, edges: Floats) -> Ints:
    """The highest degree that each piece's places decide, given the value at its start."""
    inside = places.searchsorted(edges[1:], "right") - places.searchsorted(edges[:-1], "right")
    return np.asarray(np.maximum(inside, len(places) > 1), dtype=np.int64)


def _check_features(settings: Settings, encoder: Encoder) -> None:
    flag = next((f"--{n}" for n in ("pieces", "through", "monotone") if getattr(settings, n)), None)
    first = encoder.features[0]
    if flag and (len(encoder.features) > 1 or first.kind == "text"):
        names = ", ".join(repr(feature.name) for feature in encoder.features)
        raise DataError(
            f"{flag} needs one feature, a number or a date, and this fit has {names}. "
            "Name one with --features, or fit each level on its own with --by."
        )
    if flag and first.marks_blanks:
        raise DataError(
            f"{flag} needs a value of {first.name!r} in every row, and some are blank. "
            "Use --missing drop to leave those rows out."
        )


def _points(settings: Settings, encoder: Encoder, direction: int) -> FixedPoints:
    """The points of --through, and the origin if there is no intercept."""
    feature = encoder.features[0]
    given = np.array(settings.through).reshape(-1, 2).T
    x, y = transformed(feature.transform, given[0]), encoder.encode_target(given[1])
    for name, transform, values, user in [
        (feature.name, feature.transform, x, given[0]),
        (encoder.target, encoder.target_transform, y, given[1]),
    ]:
        if transform and np.isnan(values).any():
            raise DataError(
                f"The fit uses {transform.label(name)}, so {name!r} must be {transform.needs}, "
                f"and a point of --through has {user[np.isnan(values)][0]:g}. Leave out that "
                "point, or give the transform a shift."
            )
    if not settings.intercept:
        x, y = np.append(x, 0), np.append(y, 0)
    x, y = np.unique(np.array([x, y]) + 0.0, axis=1)
    user = np.array([restored(feature.transform, x), encoder.decode_target(y)]).T
    for at, (first, second) in enumerate(pairwise(f"({a:g}, {b:g})" for a, b in user)):
        if x[at] == x[at + 1]:
            raise DataError(
                f"No curve passes through both {first} and {second}. Give one value of "
                f"{encoder.target!r} for each of {feature.name!r}."
                + " A fit without an intercept passes through the origin."
                * (not settings.intercept)
            )
        if direction and direction * (y[at + 1] - y[at]) <= 0:
            raise DataError(
                f"No {settings.monotone} curve passes through both {first} and {second}. "
                "Leave out one of the points, or --monotone."
            )
    return FixedPoints(np.tile(x, (len(Indicators(encoder).names), 1)), y)


def _check_breaks(demands: Demands, rows: Rows) -> None:
    settings, feature = demands.settings, demands.encoder.features[0]
    if settings.pieces is None or settings.pieces == "auto":
        return
    if len(settings.pieces) >= _MOST_PIECES:
        raise DataError(
            f"--pieces has {len(settings.pieces):,} breaks, and the limit is {_MOST_PIECES - 1}. "
            "Give fewer, or use --pieces auto."
        )
    edges = demands.edges(rows)
    ends = " to ".join(map(feature.written, np.sort(restored(feature.transform, edges[[0, -1]]))))
    for place in settings.pieces:
        if not edges[0] < transformed(feature.transform, np.array([place]))[0] < edges[-1]:
            raise DataError(
                f"The break at {feature.written(place)} is not inside the range of "
                f"{feature.name!r}, which is {ends}. Give only the breaks between the pieces, as "
                f"values of {feature.name!r}, or use --pieces auto."
            )
    places = demands.places(rows)
    counts = places.searchsorted(edges[1:], "right") - places.searchsorted(edges[:-1], "right")
    # With a penalty, a degree needs no rows to decide it.
    needed = 1 if any(settings.etas or (settings.tolerance is None,)) else settings.degree or 1
    if counts.min() < needed:
        first, last = map(demands.written, edges[counts.argmin() :][:2])
        raise DataError(
            f"The piece from {first} to {last} has rows at {counts.min()} values after its start, "
            f"and needs {needed}. Move a break{', lower the degree' * (needed > 1)}, or drop one."
        )


def _check_tolerance(demands: Demands, rows: Rows) -> None:
    settings = demands.settings
    if settings.tolerance is None:
        return
    zeros = rows.x[:, demands.encoder.decode_target(rows.y) == 0]
    loose = [x for x in zeros.T.tolist() if x not in demands.points.x.T.tolist()]
    if settings.tolerance_in_percent and loose:
        raise DataError(
            f"{demands.encoder.target!r} is 0 at {demands.written(loose[0][0])}, where a tolerance "
            "in percent allows no error at all. Give the tolerance in the target's units, leave "
            f"that row out{', or pin the curve to it with --through' * demands.one_input}."
        )
    n_pieces, degree = len(demands.edges(rows)) - 1, settings.degree or 1
    if (size := n_pieces * demands.shape_on(rows.x).count(degree)) > MOST_COEFFICIENTS:
        raise DataError(
            f"--tolerance fits up to {MOST_COEFFICIENTS} coefficients, and degree {degree} makes "
            f"{size:,} here. Lower the degree, or use fewer features or pieces."
        )
