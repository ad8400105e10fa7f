"""Choose the degrees and η of a shaped least-squares curve, by the rule of the plain search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solvers.constrained import CurvePath
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ..by_degree import defaults
from ..by_degree.degree_search import too_few_to_validate
from ..by_degree.folds import fold_count
from .candidate import Candidate, compressed, one_minus_leverage, scaled
from .demands import Demands, degree_caps, known_rows
from .kinks import candidate_breaks

# Pieces are there to keep the degree low. Unless the user names one, theirs stops here.
_TOP_PIECE_DEGREE = 8
# Each fold of several rows costs a fit, so groups are dealt to this many folds at most.
_MOST_FOLDS = 30
# Errors below this share of the largest value are rounding, and count as equal.
_ROUNDING = 16 * float(np.finfo(np.float64).eps)
# The direction is enforced at the best η without it, and then a decade higher each time.
_ETAS_IN_DECADE = 3
# A found break costs this many times log(n) in −2·log(likelihood), as is usual for a change point.
_BREAK_COST = 2
# A curve that moves by less than this share of the target's deviation is level.
_LEVEL = 1e-6


@dataclass(frozen=True, eq=False)
class Searched:
    """The winner with its merit, and the best curve of each degree on the winner's breaks."""

    merit: float
    winner: Candidate
    by_degree: tuple[Candidate, ...]
    n_folds: int


def fit_least_squares(data: TrainingData, demands: Demands) -> Searched:
    options, cost = [demands.edges(known_rows(data))], 0.0
    if demands.breaks == "auto":
        options += candidate_breaks(data.sample, options[0], demands)
        # A merit counts the likelihood in the errors, and again in the evidence.
        n_rows = data.n_independent
        loss = _BREAK_COST * np.log([n_rows])
        cost = float(defaults.merits(np.exp(loss / n_rows), np.zeros(1), loss, n_rows)[0])
    found = [best for edges in options if (best := _Search(data, demands, edges).best())]
    if not found:
        raise demands.impossible()
    return min(found, key=lambda best: best.merit + cost * len(best.winner.curves.bases))


class _Search:
    """The candidates on one set of breaks. Their columns are among those of the top degrees."""

    def __init__(self, data: TrainingData, demands: Demands, edges: Floats) -> None:
        self.data, self.demands, self.edges = data, demands, edges
        settings, top, rows = demands.settings, demands.top_degree, known_rows(data)
        if len(edges) > 2 and settings.top_degree is None:
            top = max(_TOP_PIECE_DEGREE, len(demands.points) - 1)
        self.tops = np.minimum(degree_caps(demands.places(rows), edges), top)
        self.etas = defaults.SMOOTH_ETAS if settings.etas is None else np.array(settings.etas)
        # In units of the largest value, no square overflows.
        y = np.append(rows.y, demands.points.y)
        self.unit = float(np.abs(y).max()) or 1.0
        self.deviation = float((y / self.unit).std()) * self.unit

        curves = demands.curves(edges, self.tops.tolist())
        self.n_folds = 1 if too_few_to_validate(data, settings) else fold_count(data, settings)
        self.singly = data.held is not None and self.n_folds == data.n_rows
        if self.singly:
            self.table = scaled(curves, data.sample, data.total_weight)
        else:
            self.n_folds = min(self.n_folds, _MOST_FOLDS)
            parts = compressed(curves, data, self.n_folds)
            self.table = np.vstack(parts)
            self.folds = np.repeat(np.arange(self.n_folds), [len(part) for part in parts])

    def best(self) -> Searched | None:
        """Try each degree for all pieces together, and then move each piece's own."""
        top, fixed = int(self.tops.max()), self.demands.settings.degree is not None
        ladder = [np.minimum(self.tops, d).tolist() for d in range(top if fixed else 0, top + 1)]
        scored = [found for degrees in ladder if (found := self.score(degrees)) is not None]
        if not scored:
            return None
        merits = np.array([[merit] for merit, _ in scored])
        # With too few rows to hold any out, take the plain line, or what the points need.
        line = next((found for found in scored if found[1].degree > 0), scored[0])
        least, best = scored[defaults.winner(merits)[0]] if np.isfinite(merits).any() else line
        tried, moved = set(map(tuple, ladder)), len(self.tops) > 1 and not fixed
        while moved:
            moved = False
            for piece, step in ((p, step) for step in (-1, -2, 1) for p in range(len(self.tops))):
                degrees = list(best.curves.degrees)
                degrees[piece] += step
                if tuple(degrees) in tried or not 0 <= degrees[piece] <= self.tops[piece]:
                    continue
                tried.add(tuple(degrees))
                # As between whole degrees, a tie goes to the lower.
                bar = least - step * defaults.TIE
                if (found := self.score(degrees, bar)) is not None and found[0] < bar:
                    (least, best), moved = found, True
        by_degree = {own.degree: own for own in [*(own for _, own in scored), best]}
        return Searched(least, best, tuple(by_degree[d] for d in sorted(by_degree)), self.n_folds)

    @np.errstate(divide="ignore", invalid="ignore")
    def score(self, degrees: Sequence[int], bar: float = np.inf) -> tuple[float, Candidate] | None:
        """These degrees' merit at their best η. None if they allow no curve below the bar."""
        curves, etas, unit = self.demands.curves(self.edges, degrees), self.etas, self.unit
        if curves.through is None:
            return None
        starts = 1 + np.cumsum(self.tops) - self.tops
        columns = np.concatenate([[0], *map(np.arange, starts, starts + degrees)])
        design, target = self.table[:, columns], self.table[:, -1]
        path = CurvePath.of(curves, design, target)
        freedom, cv = (1 - path.shrinkage(etas)).sum(axis=1), self._held_out(path, design, target)

        def merits(added: float) -> Floats:
            """With what the direction adds to the cost, which it adds to the errors too."""
            errors, evidence = cv + added + _ROUNDING**2, self._neg_log_evidence(path, added)
            return defaults.merits(errors, freedom, evidence, self.data.n_independent)

        # The direction only adds to a merit, so one that is too high without it needs no solve.
        free, least, best = merits(0), np.inf, None
        first = defaults.best_etas(free[None])[0] if np.isfinite(free).any() else 0
        for place in range(first, len(etas), _ETAS_IN_DECADE):
            if free[place] > bar or (best is not None and free[place] >= least):
                break
            if (solved := path.solve(eta := float(etas[place]), self.deviation)) is None:
                break
            vector, added = solved[0], (solved[1] / unit) ** 2
            merit = float(merits(added)[place])
            # Rows that go the other way leave a level curve, which is degree 0's to offer.
            if added and np.abs(vector[1:]).sum() < _LEVEL * self.deviation:
                merit = np.inf
            if best is not None and merit >= least:
                break
            train = float(np.linalg.norm((design @ vector - target) / unit)) * unit
            error = float(np.sqrt(cv[place] + added)) * unit
            unheld = path.vectors(etas[place : place + 1])[0]
            least, best = (
                merit,
                Candidate(curves, vector, eta, train, error, path.factor(eta), unheld),
            )
        return None if best is None else (least, best)

    def _neg_log_evidence(self, path: CurvePath, added: float) -> Floats | float:
        """As `Grid` has it, given that the curve passes through the points."""
        if self.data.sample.groups is not None:
            return 0.0
        etas = np.union1d(self.etas, defaults.SMOOTH_ETAS)
        shrinkage, penalized = path.shrinkage(np.maximum(etas, etas[1])), path.penalized > 0
        cost = np.square(path.rest / self.unit).sum() + shrinkage @ (path.along / self.unit) ** 2
        found = (self.data.n_independent - (~penalized).sum()) * np.log(cost + added + _ROUNDING**2)
        found -= np.log(shrinkage[:, penalized]).sum(axis=1)
        return np.asarray(
            np.minimum.reduceat(found, np.append(0, etas.searchsorted(self.etas[1:])))
        )

    def _held_out(self, path: CurvePath, design: Floats, target: Floats) -> Floats:
        """The mean squared error on held-out rows for each η, with the direction set aside."""
        if self.n_folds < 2:
            return np.full(len(self.etas), np.nan)
        if self.singly:
            shrinkage = path.shrinkage(self.etas)
            residuals = (path.rest + shrinkage * path.along @ path.left.T) / self.unit
            remainders = one_minus_leverage((1 - shrinkage) @ np.square(path.left).T)
            return np.asarray(np.square(residuals / remainders).sum(axis=1))
        errors = np.zeros(len(self.etas))
        for fold in range(self.n_folds):
            out = self.folds == fold
            length = np.linalg.norm(design[~out, 0])
            others = CurvePath.of(path.curves, design[~out] / length, target[~out] / length)
            misses = others.vectors(self.etas) @ design[out].T - target[out]
            errors += np.square(misses / self.unit).sum(axis=1)
        return errors
