"""The products of inputs that a short equation may hold, and which of them to try next."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, zip_longest

import numpy as np

from ...settings import Settings
from ...support.arrays import Floats, Ints
from ...terms.design import Design, products
from .inputs import Input

# The places of a term's inputs, ascending, each as often as its power. The constant has none.
Term = tuple[int, ...]

# The default top degree, as for `smooth`: with one variable, and with several.
_TOP_DEGREES = 20, 12
# The search starts from every monomial up to the degree that makes this many, and the low powers.
_FIRST_TERMS, _LOW_POWER = 600, 4
# A chosen term is multiplied by at most this many inputs; a wide table starts with as many pairs.
_BREADTH = 24
# Where it is multiplied by every plain input, this many of the favoured ones are tried too.
_FAVOURED = 6
# A term holds at most this many different inputs. More cannot be read.
_MOST_INPUTS = 6
# A raw term stays within 2 to the power of ± this, so that it and its coefficient are finite.
_MOST_BITS = 450
# A term with a hinge must rest on this many rows, or it would only single out an outlier.
_LEAST_SUPPORT = 4
_PLAIN = "power", "log", "level"


class Monomials:
    """`values` holds each input at the rows, (n_inputs, n_rows)."""

    def __init__(self, inputs: Sequence[Input], values: Floats, settings: Settings) -> None:
        self.inputs, self.intercept = inputs, settings.intercept
        # Scaled to lie within ±1. Scaling by a power of 2 rounds nothing.
        bits = np.frexp(np.abs(values).max(axis=1))[1]
        self._bits = np.abs(bits).tolist()
        self._functions = np.vstack([np.ones(values.shape[1]), np.ldexp(values, -bits[:, None])])
        self._standard = _standardized(self._functions[1:])
        self._squares = np.square(self._standard)
        self._families = [(own.family, own.factor.variable) for own in inputs]
        self._plain = [at for at, own in enumerate(inputs) if own.family in _PLAIN]
        self._n_variables = len({own.factor.variable for own in inputs})
        top = settings.top_degree
        self._top_degree = _TOP_DEGREES[self._n_variables > 1] if top is None else top

    def at(self, terms: Sequence[Term]) -> Floats:
        """The terms' values, up to a factor each, (n_terms, n_rows)."""
        return products(self._functions, _padded(terms) + 1)

    def cost(self, term: Term, values: Floats) -> float:
        """Twice the logarithm of the number of terms that are no more complex."""
        held = [self.inputs[at] for at in set(term)]
        if any(own.family == "hinge" for own in held):
            squares = values * values
            if squares.sum() ** 2 <= _LEAST_SUPPORT * (squares @ squares):
                return math.inf
        rivals = math.comb(max(self._n_variables, len(held)), len(held))
        return 2 * math.log(rivals * math.comb(len(term), len(held))) + sum(o.cost for o in held)

    def first(self, y: Floats) -> list[Term]:
        """The first candidates, led by the constant if there is an intercept."""
        plain, found = self._plain, list[Term]()
        for degree in range(self._top_degree + 1):
            if degree > 1 and math.comb(len(plain) + degree, degree) > _FIRST_TERMS:
                break
            found += combinations_with_replacement(plain, degree)
        residual, u = _standardized(y[None])[0], self._standard[plain]
        for power in range(2, _LOW_POWER + 1):
            scores = _standardized(u**power) @ residual
            found += [(plain[at],) * power for at in _largest(scores, 4 * _BREADTH)]
        pairs = _largest(np.triu((u * residual) @ u.T).ravel(), _BREADTH)
        found += [(plain[at // len(u)], plain[at % len(u)]) for at in pairs]
        found += [(at,) for at in self._favoured((), residual)]
        return self._allowed(found)

    def neighbours(self, term: Term, residual: Floats) -> list[Term]:
        """A term with one input raised, lowered or moved, or times one that the residual favours.

        The inputs that it favours by themselves come too, as that changes with each term.
        """
        found: list[Term] = [(at,) for at in self._favoured((), residual)]
        others = self._plain if len(self._plain) <= _BREADTH else []
        found += [(*term, at) for at in (*others, *self._favoured(term, residual))]
        for at in set(term):
            rest = term[: term.index(at)] + term[term.index(at) + 1 :]
            found += [rest, (*term, at), (*term, at, at)]
            near = range(max(at - 3, 0), min(at + 4, len(self.inputs)))
            variable = self._families[at][1]
            found += [(*rest, other) for other in near if self._families[other][1] == variable]
        return self._allowed(found)

    def design(self, terms: Sequence[Term]) -> Design:
        """The constant, and then the other terms in the order given."""
        powers = [Counter(term) for term in terms if term]
        used = sorted({at for own in powers for at in own})
        factors = [self.inputs[at].raised(max(own[at] for own in powers)) for at in used]
        firsts = dict(zip(used, Design.additive(factors).firsts.tolist(), strict=False))
        places = [
            tuple(firsts[at] + self.inputs[at].function + power - 2 for at, power in own.items())
            for own in powers
        ]
        return Design(tuple(factors), _padded([(), *places]) + 1)

    def _favoured(self, term: Term, residual: Floats) -> list[int]:
        """The inputs whose product with the term would add most to the term alone."""
        values = self.at([term])[0]
        shares = values**2 / (values @ values or 1)
        variances = self._squares @ shares - (self._standard @ shares) ** 2
        scores = self._standard @ (values * residual) / np.sqrt(variances.clip(1e-9))
        # Neighbouring knots score alike, and the best can still be moved once it is chosen.
        best = {self._families[at]: at for at in reversed(_largest(scores, 8 * _BREADTH))}
        found = sorted(best.values(), key=lambda at: -abs(scores[at]))
        return found[: _BREADTH if len(self._plain) > _BREADTH else _FAVOURED]

    def _allowed(self, terms: Iterable[Term]) -> list[Term]:
        def allowed(term: Term) -> bool:
            held = set(term)
            return (
                (not self.intercept) <= len(term) <= self._top_degree
                and len({self._families[at] for at in held}) == len(held) <= _MOST_INPUTS
                and all(term.count(at) <= self.inputs[at].cap for at in held)
                and (len(term) < 2 or sum(self._bits[at] for at in term) <= _MOST_BITS)
            )

        return [tuple(sorted(term)) for term in terms if allowed(term)]


def _padded(terms: Sequence[Term]) -> Ints:
    """One term a row, filled out with −1."""
    columns = list(zip_longest(*terms, fillvalue=-1)) or [(-1,) * len(terms)]
    return np.array(columns, dtype=np.int64).T


def _standardized(x: Floats) -> Floats:
    u = x - x.mean(axis=1, keepdims=True)
    u /= np.abs(u).max(axis=1, keepdims=True) + np.finfo(float).tiny
    return np.asarray(u / (u.std(axis=1, keepdims=True) + np.finfo(float).eps))


def _largest(values: Floats, count: int) -> list[int]:
    return list(np.argsort(-np.abs(values), kind="stable")[:count].tolist())
