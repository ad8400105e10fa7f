"""Which products of inputs a polynomial of a given degree has."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

import numpy as np

from ...settings import MAX_DEGREE
from ...support.arrays import Flags, Ints, Numbers
from ...support.cached import cached_property

# Terms that hold one indicator, and two, multiply the numeric monomials by the number of levels.
# They take monomials only up to the degree that keeps them within these counts.
_INDICATOR_BUDGET = 500
PAIR_BUDGET = 200


@dataclass(frozen=True, eq=False)
class Terms:
    """Exponents, (n_terms, n_inputs), in order of degree and with the constant first.

    With any term, the set holds every term that divides it. So it spans the same functions
    whether the exponents index powers or Chebyshev polynomials, about any centre.
    """

    powers: Ints
    _heads: dict[int, "Terms"] = field(default_factory=dict, repr=False)

    def __getstate__(self) -> dict[str, object]:
        return {"powers": self.powers, "_heads": {}}

    def __len__(self) -> int:
        return len(self.powers)

    @cached_property
    def degrees(self) -> Ints:
        return np.asarray(self.powers.sum(axis=1), dtype=np.int64)

    def count(self, degree: int) -> int:
        """How many terms have at most this degree."""
        return int(self.degrees.searchsorted(degree, side="right"))

    def up_to(self, degree: int) -> "Terms":
        count = self.count(degree)
        if count == len(self):
            return self
        # Kept, so that their steps and divisors are worked out once.
        if count not in self._heads:
            self._heads[count] = Terms(self.powers[:count])
        return self._heads[count]

    def within(self, caps: tuple[int, ...]) -> Flags:
        """Which terms raise no input past its cap."""
        return np.asarray((self.powers <= np.array(caps, dtype=np.int64)).all(axis=1))

    @property
    def well_formed(self) -> bool:
        """Whether exponents from outside keep the promises above."""
        rows = {tuple(row) for row in self.powers.tolist()}
        lowered = (
            (*row[:at], row[at] - 1, *row[at + 1 :]) for row in rows for at in np.flatnonzero(row)
        )
        in_order = len(rows) == len(self) and bool((np.diff(self.degrees) >= 0).all())
        return in_order and all(row in rows for row in lowered)

    @cached_property
    def steps(self) -> Ints:
        """How each term follows from earlier ones: rows of (input, once, twice).

        `once` and `twice` index the term with that input's exponent lowered by one and by two,
        or are -1. Then T_k = 2u·T_{k-1} − T_{k-2}, or T_1 = u·T_0, builds the term.
        """
        rows = [tuple(row) for row in self.powers.tolist()]
        index = {row: place for place, row in enumerate(rows)}
        steps = np.full((len(rows), 3), -1, dtype=np.int64)
        for place, row in enumerate(rows[1:], start=1):
            last = int(self.powers[place].nonzero()[0][-1])
            once, twice = ((*row[:last], row[last] - by, *row[last + 1 :]) for by in (1, 2))
            steps[place] = last, index[once], index[twice] if row[last] > 1 else -1
        return steps

    @cached_property
    def _divisors(self) -> tuple[Ints, Ints, Ints]:
        """All pairs (i, j) where term j divides term i, and the inputs that each term holds."""
        width = int((self.powers > 0).sum(axis=1).max())
        held = np.argsort(self.powers == 0, axis=1, kind="stable")[:, :width]
        small = self.powers.astype(np.int8)
        shared = np.zeros((len(self), len(self)), dtype=np.int8)
        for inputs in held.T:
            own = small[np.arange(len(self)), inputs]
            shared += np.minimum(own[:, None], small.T[inputs])
        multiples, divisors = np.nonzero(shared == self.degrees.astype(np.int8))
        return multiples, divisors, held

    def expand(self, tables: Numbers) -> Numbers:
        """A change of basis for all terms, from one for each input.

        tables[f, a, b] is the share of input f's new function b in its old function a. Entry
        (i, j) of the result is the share of new term j in old term i.
        """
        old, new, held = self._divisors
        shares = np.ones(len(old), dtype=tables.dtype)
        for inputs in held[old].T:
            shares = shares * tables[inputs, self.powers[old, inputs], self.powers[new, inputs]]
        matrix = np.zeros((len(self), len(self)), dtype=tables.dtype)
        matrix[old, new] = shares
        return matrix


@dataclass(frozen=True)
class Shape:
    """The rules that terms obey.

    `caps` holds each input's highest exponent. A term holds at most two of the `indicators`,
    and two only if they are listed in `pairs`, the lower first.
    """

    caps: tuple[int, ...]
    indicators: frozenset[int] = frozenset()
    pairs: frozenset[tuple[int, int]] = frozenset()

    @classmethod
    def numeric(cls, n_inputs: int) -> "Shape":
        """The rules for inputs that are all numbers."""
        return cls((MAX_DEGREE,) * n_inputs)

    def count(self, degree: int) -> int:
        """The number of terms up to this degree, without listing them."""
        return _count_terms(self, degree)

    def terms(self, degree: int) -> Terms:
        """The terms up to this degree, in scikit-learn's order."""
        return _list_terms(self, degree)

    def _indicator_products(self, degree: int) -> list[tuple[int, int]]:
        """For 0, 1 and 2 indicators: how many products exist, and the degree that joins them."""
        monomials = _monomial_counts(self, degree)

        def reach(n_products: int, budget: int) -> int:
            return sum(n_products * count <= budget for count in monomials) - 1

        single = max(0, reach(len(self.indicators), _INDICATOR_BUDGET))
        double = min(single, reach(len(self.pairs), PAIR_BUDGET))
        return [(1, degree), (len(self.indicators), single), (len(self.pairs), double)]


@lru_cache(maxsize=1024)
def _count_terms(shape: Shape, degree: int) -> int:
    monomials = _monomial_counts(shape, degree)
    return sum(
        n_products * monomials[min(reach, degree - order)]
        for order, (n_products, reach) in enumerate(shape._indicator_products(degree))
        if min(reach, degree - order) >= 0
    )


@lru_cache(maxsize=256)
def _monomial_counts(shape: Shape, degree: int) -> list[int]:
    """Entry d is the number of monomials of the numeric inputs up to degree d."""
    counts = [1] * (degree + 1)
    for place, cap in enumerate(shape.caps):
        if place not in shape.indicators:
            totals = list(accumulate(counts))
            counts = [t - (totals[d - cap - 1] if d > cap else 0) for d, t in enumerate(totals)]
    return counts


@lru_cache(maxsize=8)
def _list_terms(shape: Shape, degree: int) -> Terms:
    reaches = [reach for _, reach in shape._indicator_products(degree)]

    def allowed(term: tuple[int, ...]) -> bool:
        marks = tuple(place for place in term if place in shape.indicators)
        return (
            term.count(term[-1]) <= shape.caps[term[-1]]
            and (len(marks) < 2 or marks in shape.pairs)
            and len(term) - len(marks) <= reaches[len(marks)]
        )

    # A term is written as its inputs in ascending order, each as often as its exponent.
    layer: list[tuple[int, ...]] = [()]
    found = list(layer)
    for _ in range(degree):
        grown = ((*t, new) for t in layer for new in range(t[-1] if t else 0, len(shape.caps)))
        layer = [term for term in grown if allowed(term)]
        found += layer
    powers = np.zeros((len(found), len(shape.caps)), dtype=np.int64)
    for row, term in zip(powers, found, strict=True):
        for place in term:
            row[place] += 1
    return Terms(powers)
