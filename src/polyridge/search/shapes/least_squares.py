"""Choose the degrees and η of a shaped least-squares curve, by the rule of the plain search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...solvers.constrained import CurvePath
from ...solvers.curves import Curves
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...validation.splits import forward_splits
from ..by_degree import defaults
from ..by_degree.degree_search import too_few_to_validate
from ..by_degree.folds import fold_count
from ..by_degree.folds.forward import effective_count
from ..by_degree.spectra import Spectra
from .candidate import Candidate, compressed, scaled, triangle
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
# A degree whose merit is this far behind that of a higher one is too stiff beyond any doubt.
_HOPELESS = 30
# A tangent is the slope over this share of the step past the range: the root of the rounding.
_STEP = 1e-8


@dataclass(frozen=True, eq=False)
class Searched:
    """The winner with its merit, and the best curve of each degree on the winner's breaks."""

    merit: float
    winner: Candidate
    by_degree: tuple[Candidate, ...]
    n_folds: int


@dataclass(frozen=True, eq=False)
class _Fold:
    """Tables that have the sums of products of its training rows, and of its test rows.

    places: those of its test rows in the sample. columns: the terms' values there.
    """

    train: Floats
    test: Floats
    places: Ints
    columns: Floats


def fit_least_squares(data: TrainingData, demands: Demands) -> Searched:
    options, cost = [demands.edges(known_rows(data))], 0.0
    if demands.breaks == "auto":
        options += candidate_breaks(data.sample, options[0], demands)
        # A merit counts the likelihood in the errors, and again in the evidence but for forecasts.
        n_rows = data.n_independent
        loss = _BREAK_COST * np.log([n_rows])
        evidence = loss * (not demands.settings.forward)
        cost = float(defaults.merits(np.exp(loss / n_rows), np.zeros(1), evidence, n_rows)[0])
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
        self.folds: list[_Fold] = []
        self.columns = curves.columns(data.sample.x)
        if settings.forward:
            (self.table,) = compressed(curves, data)
            self.folds = self._forecasts(curves) if self.n_folds > 1 else []
            self.n_folds = len(self.folds) or 1
        elif data.held is not None and self.n_folds == data.n_rows:
            self.table = scaled(curves, data.sample, data.total_weight)
        else:
            self.n_folds = min(self.n_folds, _MOST_FOLDS)
            parts = compressed(curves, data, self.n_folds)
            self.table = np.vstack(parts)
            for at, part in enumerate(parts if self.n_folds > 1 else ()):
                train = triangle(*parts[:at], *parts[at + 1 :])
                places = np.flatnonzero(data.units % self.n_folds == at)
                self.folds.append(_Fold(train, part, places, self.columns[places]))

    def _forecasts(self, curves: Curves) -> list[_Fold]:
        """Past a fold's range, each term goes on as the model's would."""
        rows, settings, folds = self.data.sample, self.demands.settings, []
        splits, weights = forward_splits(rows, settings), rows.weights_or_ones()
        tested = sum(weights[test].sum() for _, test in splits)
        for train, test in splits:
            x, seen = rows.x[:, test], self.demands.domain(rows[train])
            nearest = x if settings.extrapolation == "continue" else seen.nearest(x)
            columns = curves.columns(nearest)
            if settings.extrapolation != "constant":
                columns += (columns - curves.columns(nearest - _STEP * (x - nearest))) / _STEP
            table = np.column_stack([columns, rows.y[test]]) * np.sqrt(weights[test, None] / tested)
            earlier = triangle(scaled(curves, rows[train], tested))
            folds.append(_Fold(earlier, table, test, columns))
        return folds

    def best(self) -> Searched | None:
        """Try each degree for all pieces together, and then move each piece's own."""
        top, fixed = int(self.tops.max()), self.demands.settings.degree is not None
        ladder = [np.minimum(self.tops, d).tolist() for d in range(top if fixed else 0, top + 1)]
        scored: list[tuple[float, Candidate]] = []
        for new in filter(None, map(self.score, reversed(ladder))):
            scored.insert(0, new)
            # A fold shows no table of degrees, and lower ones can only be stiffer still.
            if self.demands.settings.inner and new[0] > min(own[0] for own in scored) + _HOPELESS:
                break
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
        n_coefficients = curves.size + len(degrees) - 1
        capped = self.demands.settings.max_terms and n_coefficients > self.demands.most_coefficients
        if curves.through is None or capped:
            return None
        starts = 1 + np.cumsum(self.tops) - self.tops
        columns = np.concatenate([[0], *map(np.arange, starts, starts + degrees)])
        design, target = self.table[:, columns], self.table[:, -1]
        path = CurvePath.of(curves, design, target)
        cv, held_out = self._held_out(path, columns)
        merits = partial(self._merits, path, cv, held_out)

        # The direction only adds to a merit, so one that is too high without it needs no solve.
        free, least, best = merits(0), np.inf, None
        first = defaults.best_etas(free[None])[0] if np.isfinite(free).any() else 0
        for place in range(first, len(etas), _ETAS_IN_DECADE):
            if free[place] > bar or (best is not None and free[place] >= least):
                break
            if (
                solved := path.solve(eta := float(etas[place]), self.deviation, rough=True)
            ) is None:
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
            moved = self.columns[:, columns] @ (vector - path.vectors(etas)[place])
            least, best = (
                merit,
                Candidate(curves, vector, eta, train, error, held_out[place] + moved),
            )
        return None if best is None else (least, best)

    def _merits(self, path: CurvePath, cv: Floats, held_out: Floats, added: float) -> Floats:
        """With what the direction adds to the cost, which it adds to the errors too."""
        data, forward, penalized = self.data, self.demands.settings.forward, path.penalized > 0
        n_rows: float = data.n_independent
        spectra = Spectra.of(
            path.singular[None, penalized] ** 2,
            path.along[None, penalized] / self.unit,
            np.square(path.rest / self.unit).sum(keepdims=True)[None] + added,
            self.etas,
            n_rows=data.n_independent,
            intercept=not penalized.all(),
            floor=_ROUNDING**2,
            with_evidence=data.sample.groups is None and not forward,
        )
        if forward and self.folds:
            tested = np.concatenate([fold.places for fold in self.folds])
            n_rows = effective_count((held_out[cv.argmin()] - data.sample.y)[tested] / self.unit)
        return np.asarray(spectra.merits(cv + added + _ROUNDING**2, 0.0, n_rows)[0])

    def _held_out(self, path: CurvePath, columns: Ints) -> tuple[Floats, Floats]:
        """For each η, with the direction set aside: the mean squared error, and the predictions."""
        y = self.data.sample.y
        errors, found = np.zeros(len(self.etas)), np.full((len(self.etas), len(y)), np.nan)
        if self.n_folds > 1 and not self.folds:
            misses = path.held_out_residuals(self.etas)
            return np.square(misses / self.unit).sum(axis=1), y - misses / self.table[:, 0]
        for fold in self.folds:
            train = fold.train / np.linalg.norm(fold.train[:, 0])
            vectors = CurvePath.of(path.curves, train[:, columns], train[:, -1]).vectors(self.etas)
            misses = vectors @ fold.test[:, columns].T - fold.test[:, -1]
            errors += np.square(misses / self.unit).sum(axis=1)
            found[:, fold.places] = vectors @ fold.columns[:, columns].T
        return errors if self.folds else errors * np.nan, found
