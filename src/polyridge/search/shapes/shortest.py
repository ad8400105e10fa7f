"""The curve with the fewest coefficients that keeps within a corridor."""

from collections.abc import Callable

import numpy as np

from ...solvers.curves import Curves
from ...solvers.minimax import Corridor, Minimax, minimax
from ...sums.rows import Rows
from ...support.arrays import Floats
from ...terms.polynomial.series import Basis
from ...terms.polynomial.terms import Terms
from .demands import Demands, degree_caps
from .stretches import even_pieces, longest_pieces

# A curve that touches the tolerance meets it, though rounding may put it this far outside.
MET = 1 + 1e-9
# Terms are dropped, the smallest first, until this many in a row have proved needed.
_PATIENCE = 6


def shortest(rows: Rows, corridor: Corridor, demands: Demands) -> Minimax:
    if demands.breaks and demands.breaks != "auto":
        return _at_breaks(demands.edges(rows), corridor, demands)
    whole = _one_polynomial(rows, corridor, demands)
    if not demands.breaks:
        return whole
    fewer_than = whole.curves.size if whole.share <= MET else demands.most_coefficients + 1
    pieces = longest_pieces(corridor, demands, fewer_than)
    if pieces is not None:
        return _lowered(pieces, corridor, demands)
    if whole.share <= MET:
        return whole
    return min(whole, even_pieces(corridor, demands), key=lambda found: found.share)


def _one_polynomial(rows: Rows, corridor: Corridor, demands: Demands) -> Minimax:
    domain, ladder = demands.domain(rows), demands.ladder(rows.x)

    def fit(terms: Terms) -> Minimax:
        return minimax(Curves((Basis(terms, domain),), demands.points, demands.direction), corridor)

    if demands.settings.degree is not None:
        return fit(ladder[-1])
    # More terms never do worse, so the degree is bracketed by doubling, and then halved.
    failed, degree = -1, min(1, len(ladder) - 1)
    while (found := fit(ladder[degree])).share > MET:
        if degree == len(ladder) - 1:
            return found
        failed, degree = degree, min(2 * degree, len(ladder) - 1)
    while degree - failed > 1:
        middle = (degree + failed) // 2
        if (lower := fit(ladder[middle])).share <= MET:
            found, degree = lower, middle
        else:
            failed = middle
    return found if len(rows.x) == 1 else _pruned(found, fit)


def _pruned(found: Minimax, fit: Callable[[Terms], Minimax]) -> Minimax:
    """Drop the terms that a total degree brings and the tolerance does not need."""
    needed: set[tuple[int, ...]] = set()
    failures, at_once = 0, 1
    while failures < _PATIENCE:
        powers = found.curves.bases[0].terms.powers
        # Only a term that divides no other can go, or the set would depend on the centre.
        multiples = (powers[:, None] <= powers[None]).all(axis=2).sum(axis=1)
        by_size = 1 + np.argsort(np.abs(found.vector[1:]))
        spare = [at for at in by_size if multiples[at] == 1 and tuple(powers[at]) not in needed]
        if not spare:
            break
        if (shorter := fit(Terms(np.delete(powers, spare[:at_once], axis=0)))).share <= MET:
            found, failures, at_once = shorter, 0, 2 * at_once
        elif at_once > 1:
            at_once = 1
        else:
            needed.add(tuple(powers[spare[0]]))
            failures += 1
    return found


def _at_breaks(edges: Floats, corridor: Corridor, demands: Demands) -> Minimax:
    """Find each piece's degree on its own, raise them until the pieces join, and lower again."""
    tops = np.minimum(degree_caps(corridor.x[0, corridor.measured], edges), demands.top_degree)
    if demands.settings.degree is not None:
        return minimax(demands.curves(edges, tops.tolist()), corridor)
    least = [
        next((d for d in range(top) if _met_alone(edges[at : at + 2], d, corridor, demands)), top)
        for at, top in enumerate(tops.tolist())
    ]
    degrees = np.array(least)
    while (degrees + 1).sum() > demands.most_coefficients:
        degrees[degrees.argmax()] -= 1
    while (found := minimax(demands.curves(edges, degrees.tolist()), corridor)).share > MET:
        raised = np.minimum(degrees + 1, tops)
        if (raised == degrees).all() or (raised + 1).sum() > demands.most_coefficients:
            return found
        degrees = raised
    return _lowered(found, corridor, demands)


def _met_alone(ends: Floats, degree: int, corridor: Corridor, demands: Demands) -> bool:
    """Whether one piece could meet the tolerance if it did not have to join the others."""
    own = corridor[(corridor.x[0] >= ends[0]) & (corridor.x[0] <= ends[1])]
    return not len(own) or minimax(demands.curves(ends, [degree]), own, MET).share <= MET


def _lowered(found: Minimax, corridor: Corridor, demands: Demands) -> Minimax:
    """Take a degree from each piece in turn, for as long as the tolerance holds."""
    edges, spare = found.curves.edges, list(range(len(found.curves.bases)))
    while spare and demands.settings.degree is None:
        degrees, at = list(found.curves.degrees), spare.pop(0)
        degrees[at] -= 1
        if degrees[at] < 0 or not _met_alone(edges[at : at + 2], degrees[at], corridor, demands):
            continue
        if (shorter := minimax(demands.curves(edges, degrees), corridor, MET)).share <= MET:
            found = shorter
            spare.append(at)
    return found
