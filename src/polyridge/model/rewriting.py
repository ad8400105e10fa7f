"""Rewrite an expansion as a polynomial in plain inputs, such as x, max(0, x-2) and a level's mark.

Each factor says how its own functions are written. Here they are multiplied out.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ..support.arrays import Floats
from ..terms import tree
from ..terms.design import Design
from ..terms.evaluating import Evaluator
from ..terms.expansion import Expansion
from ..terms.factor import ROUNDING, Factor, Form, Written
from ..terms.tree import Node
from .predictor import Predictor

# A rising list of codes of a design's functions, or of places among a rewriting's inputs.
Term = tuple[int, ...]
# Each term's coefficient. That may be an array, for several polynomials at once.
Polynomial = dict[Term, Any]
# A function's terms, and the share that it has of each.
Row = list[tuple[Term, float]]
# Enough points that an error of rounding, which is much alike everywhere, shows at some.
_N_POINTS = 400


class TooLongError(Exception):
    """A polynomial has more terms than were allowed."""


def own_terms(expansion: Expansion, values: Sequence[Any] | Floats | None = None) -> Polynomial:
    """The expansion's coefficients, or other values for its terms, by their codes."""
    found: Polynomial = defaultdict(float)
    given = expansion.coef.tolist() if values is None else values
    for codes, value in zip(expansion.design.terms.tolist(), given, strict=True):
        found[tuple(sorted(filter(None, codes)))] += value
    return found


class Rewriting:
    """The plain inputs of a design's factors, in one form.

    argument: gives the expression for a factor's variable.
    absent: inputs that are taken to be 0.
    """

    def __init__(
        self,
        design: Design,
        form: Form,
        argument: Callable[[Factor], Node] = lambda factor: tree.Argument(factor.variable),
        absent: Collection[Node] = (),
    ) -> None:
        self.design, self.form, self.argument, self.absent = design, form, argument, absent
        self.inputs: list[Node] = []
        self._places: dict[Node, int] = {}
        self._written: dict[int, tuple[list[Term | None], Floats]] = {}
        self._rows: dict[int, Row] = {}

    @classmethod
    def of_known_levels(cls, predictor: Predictor, form: Form) -> "Rewriting":
        """Its arguments are the encoder's variables."""
        pairs = zip(predictor.encoder.firsts.tolist(), predictor.features, strict=True)
        unseen = {
            tree.Mark(tree.Argument(at), len(own.levels)) for at, own in pairs if own.kind == "text"
        }
        return cls(predictor.expansion.design, form, absent=unseen)

    def place(self, node: Node) -> int:
        key = node.value if isinstance(node, tree.Variable) and node.role == "f" else node
        if key not in self._places:
            self._places[key] = len(self.inputs)
            self.inputs.append(node)
        return self._places[key]

    def row(self, code: int) -> Row:
        if code not in self._rows:
            at = int(self.design.owners[code])
            if at not in self._written:
                factor = self.design.factors[at]
                self._written[at] = self._numbered(factor.written(self.argument(factor), self.form))
            terms, table = self._written[at]
            shares = table[code - self.design.firsts[at]]
            pairs = ((terms[j], float(shares[j])) for j in np.flatnonzero(shares).tolist())
            self._rows[code] = [(term, share) for term, share in pairs if term is not None]
        return self._rows[code]

    def polynomial(self, given: Polynomial, most: float = math.inf) -> Polynomial:
        """`multiplied_out`, without the terms that are only rounding."""
        sizes = self.multiplied_out({term: abs(own) for term, own in given.items()}, most, abs)
        found = self.multiplied_out(given, most).items()
        return {term: own for term, own in found if own and not abs(own) < ROUNDING * sizes[term]}

    def multiplied_out(
        self, given: Polynomial, most: float = math.inf, each: Callable[[float], float] = float
    ) -> Polynomial:
        """A polynomial in the design's codes, as one in the inputs, with `each` of every share."""
        by_first: dict[int, Polynomial] = defaultdict(dict)
        for term, coefficient in given.items():
            if term:
                by_first[term[0]][term[1:]] = coefficient
        found: Polynomial = defaultdict(float)
        rows = {code: self.row(code) for code in by_first}
        # Small terms come first, and the constant, which may be huge, last.
        for code, cofactor in reversed(by_first.items()):
            rest = self.multiplied_out(cofactor, most, each)
            for inputs, share in rows[code]:
                for term, coefficient in rest.items():
                    found[tuple(sorted(inputs + term))] += each(share) * coefficient
                if len(found) > most:
                    raise TooLongError
        if () in given:
            found[()] += given[()]
        return found

    def values(self, x: Floats) -> Floats:
        """Each input at the variables x, (n_inputs, n_rows)."""
        return np.reshape(list(map(Evaluator(x), self.inputs)), (-1, x.shape[1]))

    def _numbered(self, written: Written) -> tuple[list[Term | None], Floats]:
        terms = [
            None if monomial[0] in self.absent else tuple(map(self.place, monomial))
            for monomial in written.monomials
        ]
        return [(), *terms], written.table


def sum_and_size(polynomial: Polynomial, inputs: Floats) -> tuple[Floats, Floats]:
    """The polynomial at these values of its inputs, and the sum of its terms' sizes."""
    found, size = np.zeros((2, inputs.shape[1]))
    for term, coefficient in polynomial.items():
        value = coefficient * inputs[list(term)].prod(axis=0)
        found, size = found + value, size + np.abs(value)
    return found, size


def points_in_range(predictor: Predictor, n_rows: int = _N_POINTS) -> Floats:
    """Variables, the same at every call, with no level that was never seen.

    Numbers crowd towards the ends, where errors peak, and some lie on them. Half are instead spread
    evenly over the stretches between the factors' cuts, however narrow.
    """
    random, encoder, domain = np.random.default_rng(0), predictor.encoder, predictor.domain
    u = 1.01 * np.cos(random.uniform(0, np.pi, (len(domain.lower), n_rows)))
    x = domain.nearest(domain.centre[:, None] + domain.half[:, None] * u)
    for factor in predictor.expansion.design.factors:
        lower, upper = domain.lower[factor.variable], domain.upper[factor.variable]
        if len(cuts := np.sort(factor.cuts(lower, upper))):
            places = random.uniform(0, len(cuts) + 1, n_rows // 2)
            edges = np.concatenate([[lower], cuts, [upper]])
            x[factor.variable, : n_rows // 2] = np.interp(places, np.arange(len(edges)), edges)
    for at in np.flatnonzero(encoder.coded):
        x[at] = random.permutation(n_rows) % (len(encoder.features[encoder.owners[at]].levels) or 2)
    return x


def by_stretch(
    polynomial: Polynomial, inputs: Sequence[Node]
) -> Iterator[tuple[tree.Mark | None, Polynomial]]:
    """Each piece's mark and the polynomial there, or else None and the whole."""
    marks = {
        at: own
        for at, own in enumerate(inputs)
        if isinstance(own, tree.Mark) and isinstance(own.selector, tree.Stretch)
    }
    if len({mark.selector for mark in marks.values()}) != 1:
        yield None, polynomial
        return
    for place, mark in marks.items():
        found: Polynomial = defaultdict(float)
        for term, coefficient in polynomial.items():
            if all(at == place or at not in marks for at in term):
                found[tuple(at for at in term if at != place)] += coefficient
        yield mark, found
