"""Summarize where the rows lie: the wide gaps in each variable, and the relations among them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..model.support import Gap, Relation
from ..support.arrays import Floats, Ints, blurred
from ..terms.polynomial.domain import Domain

# A gap is wide at this share of the range, and this many times the mean of so many steps on each
# side of it. Evenly scattered rows leave such a step about once in a thousand.
_WIDE_SHARE, _WIDE_STEPS, _SIDE = 0.1, 10, 8
# More gaps than this, of at least this share, part the levels of a design. A fit is meant to be
# used between those.
_MOST_GAPS, _PARTING_SHARE = 2, 0.01
# With fewer rows, their own scatter says little of where the next may fall.
_FEWEST_ROWS = 20
# A term joins a relation if it has this χ², which chance gives once in 10,000, and explains this
# share of what is left. A relation is kept if it leaves at most the last share of the variance.
_LEAST_CHI_SQUARED, _LEAST_SHARE, _MOST_LEFT = 15.0, 0.02, 0.6
# Every prediction pays for each term of each relation, so only the tightest are kept.
_MOST_TERMS, _MOST_RELATIONS = 8, 12
# A new row may pass the rows' scatter about a relation by this share of it, and by this much in u.
_MARGIN, _LEAST_MARGIN = 0.2, 0.02
# Picking terms narrows that scatter. So the share grows by this many times the terms over the rows.
_MARGIN_ROWS = 5


def gaps_in(x: Floats, variables: Sequence[int]) -> Iterator[Gap]:
    for at in variables:
        values = np.unique(x[at])
        steps, found = np.diff(values / 2), []
        for place in np.flatnonzero(steps > _PARTING_SHARE * steps.sum()).tolist():
            sides = steps[:place][-_SIDE:], steps[place + 1 :][:_SIDE]
            # A few standards, each several times the last, have no gap before the highest.
            enough = len(values) > (_SIDE + 2 if all(map(len, sides)) else _FEWEST_ROWS)
            if enough and all(steps[place] * len(own) >= _WIDE_STEPS * own.sum() for own in sides):
                # A hundredth of the way in, since the ends themselves are two rows' own values.
                ends = values[place : place + 2] + np.array([1, -1]) * steps[place] / 50
                found.append(Gap(at, *blurred(ends, values).tolist()))
        wide = (own for own in found if own.end / 2 - own.start / 2 > _WIDE_SHARE * steps.sum())
        yield from wide if len(found) <= _MOST_GAPS else ()


def relations_in(
    x: Floats, domain: Domain, numbers: Ints, variables: Sequence[int]
) -> tuple[Relation, ...]:
    """Each of `variables` as the other `numbers` and their squares foretell it, where they do."""
    if len(numbers) < 2 or x.shape[1] < _FEWEST_ROWS:
        return ()
    u = domain.mapped(x)[numbers]
    columns, owners = np.vstack([u, u**2]), np.tile(numbers, 2)
    centred = columns - columns.mean(axis=1, keepdims=True)
    gram, found = centred @ centred.T, []
    least = max(_LEAST_CHI_SQUARED / x.shape[1], _LEAST_SHARE)
    for at in variables:
        own = int(numbers.searchsorted(at))
        picked, left = _forward_selection(gram, own, owners != at, least)
        if left < _MOST_LEFT:
            solved = np.linalg.solve(gram[np.ix_(picked, picked)], centred[picked])
            coef, leverage = solved @ centred[own], (solved * centred[picked]).sum(axis=0)
            rest = u[own] - coef @ columns[picked]
            # As each row would lie if the relation had been found without it.
            rest += (rest - rest.mean()) * leverage / np.maximum(1 - leverage, 1 / len(rest))
            share = _MARGIN + _MARGIN_ROWS * len(picked) / len(rest)
            margin = max(share * float(np.ptp(rest)), _LEAST_MARGIN)
            powers = [1 + place // len(numbers) for place in picked]
            terms = tuple(zip(owners[picked].tolist(), powers, coef.tolist(), strict=True))
            ends = float(rest.min()) - margin, float(rest.max()) + margin
            found.append(Relation(at, terms, *ends))
    return tuple(sorted(found, key=lambda own: own.upper - own.lower)[:_MOST_RELATIONS])


def _forward_selection(
    gram: Floats, target: int, allowed: np.ndarray, least: float
) -> tuple[list[int], float]:
    """The columns picked by a pivoted Cholesky factorization, and the share of variance left."""
    cross, squares = gram[target].copy(), np.diag(gram).copy()
    picked, lower = list[int](), np.zeros((0, len(gram)))
    while len(picked) < _MOST_TERMS and cross[target] > 1e-8 * gram[target, target]:
        gains = cross**2 / np.where(allowed & (squares > 1e-8 * np.diag(gram)), squares, np.inf)
        if not gains[best := int(gains.argmax())] > least * cross[target]:
            break
        row = (gram[best] - lower[:, best] @ lower) / squares[best] ** 0.5
        cross, squares, lower = cross - row * row[target], squares - row**2, np.vstack([lower, row])
        picked.append(best)
    return picked, float(cross[target] / gram[target, target]) if picked else 1.0
