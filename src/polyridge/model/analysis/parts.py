"""Take an expansion's terms apart, into the products of functions that read the same variables.

Beyond the ranges a term follows its tangent plane, which is the first-order part of the product of
each function's value + ε·rise. With a tiny imaginary ε, complex products keep that part exactly
(the complex step), so what holds for a sum of products in range holds beyond it too.
"""

from dataclasses import dataclass

import numpy as np

from ...errors import DataError
from ...support.arrays import Flags, Floats, Ints, Numbers, sorted_distinct
from ...support.cached import cached_property
from ...terms.design import Design, products
from ...terms.expansion import Expansion

# The size of ε: a power of two, whose square is lost beside any value.
STEP = 2.0**-300
# Rows are taken in blocks of about this many values, which is 8 MB.
_BLOCK_VALUES = 2**20
# More edges than this, as from millions of cycles, would not fit in memory with their polynomials.
_MOST_EDGES = 10**6


def stepped(design: Design, x: Floats) -> Numbers:
    """Each code's value + ε·rise, (n_codes, n_rows). It is real if no row follows a tangent."""
    functions, (rows, rises) = design.functions(x), design.rises(x)
    if not len(rows):
        return functions
    found = functions.astype(np.complex128)
    found.imag[:, rows] = STEP * rises
    return found


def settled(values: Numbers) -> Floats:
    """A sum of products of `stepped` functions, as the real value on the tangent plane."""
    return np.asarray(values.real + values.imag / STEP if np.iscomplexobj(values) else values)


def blocks_of(n_rows: int, values_per_row: int) -> list[slice]:
    size = max(16, _BLOCK_VALUES // max(1, values_per_row))
    return [slice(start, start + size) for start in range(0, n_rows or 1, size)]


def distinct(terms: Ints) -> tuple[Ints, Ints]:
    """The different products among these, with the constant first, and each one's place there."""
    terms = -np.sort(-terms, axis=1)
    terms = terms[:, : np.count_nonzero(terms, axis=1).max(initial=1)]
    terms = np.vstack([np.zeros((1, terms.shape[1]), dtype=np.int64), terms])
    order = np.lexsort(terms.T[::-1])
    is_new = np.append(True, np.diff(terms[order], axis=0).any(axis=1))
    places = np.empty(len(terms), dtype=np.int64)
    places[order] = is_new.cumsum() - 1
    return terms[order[is_new]], places[1:]


def design_of(design: Design, terms: Ints) -> Design:
    """These terms, with only the factors that they use."""
    used = np.isin(np.arange(len(design.factors)), design.owners[terms])
    codes = np.append(used, True)[design.owners].cumsum() - 1
    return Design(tuple(design.factors[at] for at in np.flatnonzero(used)), codes[terms])


def terms_in(expansion: Expansion, at: int) -> Expansion:
    """The terms that read the variable `at`."""
    design = expansion.design
    own: Flags = (design.variables[design.terms] == at).any(axis=1) & (expansion.coef != 0)
    return Expansion(design_of(design, design.terms[own]), expansion.coef[own])


@dataclass(frozen=True, eq=False)
class Split:
    """An expansion as Σ amount_p(the other variables) · part_p(the variable `at`).

    Part 0 is the constant. The amounts are `coef` times the terms of `others`.
    """

    at: int
    parts: Design
    others: Design
    coef: Floats

    @classmethod
    def of(cls, expansion: Expansion, at: int) -> "Split":
        design = expansion.design
        own = design.variables[design.terms] == at
        (parts, rows), (others, columns) = (distinct(design.terms * kept) for kept in (own, ~own))
        coef = np.zeros((len(parts), len(others)))
        np.add.at(coef, (rows, columns), expansion.coef)
        return cls(at, design_of(design, parts), design_of(design, others), coef)

    @cached_property
    def order(self) -> int:
        """The degree of the parts between two `edges`. A tangent has degree 1."""
        orders = np.array([*(max(factor.order, 1) for factor in self.parts.factors), 0])
        return int(orders[self.parts.owners[self.parts.terms]].sum(axis=1).max())

    def count_edges(self, start: float, end: float) -> float:
        """About how many `edges` there are. Very many are counted on a share of the way."""
        for share in 1e-12, 1e-9, 1e-6, 1e-3, 1.0:
            reach = (1 - share) * start + share * end
            if (count := sum(len(own.cuts(start, reach)) for own in self.parts.factors)) > 1000:
                break
        return count / share

    def edges(self, start: float, end: float) -> Floats:
        """`start`, the places at which one polynomial gives way to another, and `end`."""
        if (count := self.count_edges(start, end)) > _MOST_EDGES:
            raise DataError(
                f"The model has about {count:.1g} waves or steps on the way, and at most "
                f"{_MOST_EDGES:,} can be followed. Use a shorter range, or --period none."
            )
        cuts = [np.empty(0)]
        for factor in self.parts.factors:
            cuts += [factor.cuts(start, end), np.array([factor.lower, factor.upper])]
        inner = sorted_distinct(np.concatenate(cuts))
        return np.concatenate([[start], inner[(start < inner) & (inner < end)], [end]])

    def grid(self, start: float, end: float, most: int) -> Floats:
        """Up to `most` ascending places, among them the edges, that show each turn of the parts."""
        edges, angles = self.edges(start, end), np.linspace(0, np.pi, 4 * self.order + 2)[:-1]
        places = edges[:-1, None] + np.diff(edges)[:, None] * (1 - np.cos(angles)) / 2
        places = np.append(places, end)
        return places if len(places) <= most else places[scattered(len(places), most)]

    @np.errstate(over="ignore", invalid="ignore")
    def amounts(self, x: Floats) -> Numbers:
        """(n_parts, n_rows), for the other variables of each row of x."""
        design, blocks = self.others, blocks_of(x.shape[1], len(self.others))
        return np.hstack(
            [self.coef @ products(stepped(design, x[:, b]), design.terms) for b in blocks]
        )

    @np.errstate(over="ignore", invalid="ignore")
    def parts_at(self, places: Floats) -> Numbers:
        """(n_parts, n_places)."""
        x = np.broadcast_to(places, (self.at + 1, len(places)))
        return products(stepped(self.parts, x), self.parts.terms)

    @np.errstate(over="ignore", invalid="ignore")
    def table(self, amounts: Numbers, places: Floats) -> Floats:
        """The expansion at each place for each row, (n_places, n_rows)."""
        blocks = blocks_of(len(places), len(self.parts))
        return np.vstack([settled(self.parts_at(places[b]).T @ amounts) for b in blocks])


def scattered(count: int, most: int) -> Ints:
    """About `most` ascending places below `count`, with both ends, that keep step with no cycle."""
    golden = np.arange(most) * (5**0.5 - 1) / 2 % 1
    places = np.floor((np.arange(most) + golden) * (count / most))
    return sorted_distinct(np.append(places, [0, count - 1])).astype(np.int64)
