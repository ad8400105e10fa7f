"""Meet a tolerance on every row of a table, however long, or say why that cannot be done."""

from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from functools import partial

import numpy as np

from ...errors import DataError
from ...solvers.minimax import Corridor, Minimax, closest_within, minimax
from ...sums.rows import Rows, join
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...terms.polynomial.curve import Curve
from .corridor import corridor_of, rows_corridor
from .demands import Demands
from .shortest import MET, shortest

# A long table is fitted on its sample. Each pass then adds the rows that the curve misses most:
# the worst above it and below it, in this many stretches of the first input.
_STRETCHES = 200
# Those rows may use this much more than the sample does, or this share of the tolerance.
_NEAR_ENOUGH, _NEGLIGIBLE = 1.001, 1e-3
# Each pass adds hundreds of the worst rows, so that a handful is usual.
_MOST_PASSES = 30


@dataclass(frozen=True, eq=False)
class Toleranced:
    """The shortest curve that meets the tolerance or else the best, and the rows that decide it."""

    best: Minimax
    rows: Rows
    corridor: Corridor
    demands: Demands

    @property
    def met(self) -> bool:
        return self.best.share <= MET

    def weighted(self, data: TrainingData, centre: Floats, factor: Floats) -> Floats:
        """The vector nearest to weighted least squares that leaves half of the room unused.

        `centre` is that fit's vector, and `factor` its covariance factor.
        """
        rows, share, curves = self.rows, (self.best.share + 1) / 2, self.best.curves
        for _ in range(_MOST_PASSES):
            corridor = corridor_of(rows, self.demands)
            vector = closest_within(self.best, corridor, share, centre, factor)
            if not len(missed := _missed(data, curves.curve(vector), self.demands, MET)):
                return vector
            rows = join([rows, missed])
        return self.best.vector

    def check(self) -> None:
        """If the tolerance is not met, say how close the best curve came, why, and what to try."""
        if self.met:
            return
        demands, curves, decode = self.demands, self.best.curves, self.demands.encoder.decode_target
        settings, tolerance = demands.settings, demands.settings.tolerance
        assert tolerance is not None
        enough, curve = self._enough(tolerance)
        y, unit = decode(self.rows.y), demands.tolerance_unit
        shares = np.abs(decode(curve(self.rows.x)) - y) / demands.tolerance_at(y)
        tried = f"degree {curves.degrees[0]}"
        if len(curves.bases) > 1:
            tried = f"{len(curves.bases)} pieces and {curve.starts[-1]} coefficients"
        cures = [f"--tolerance {enough:g}{unit}"]
        reason, curable = self._reason()
        if curable and settings.top_degree is not None:
            cures.append("a higher degree")
        if curable and settings.max_terms is not None:
            cures.append("a higher --max-terms")
        if curable and demands.one_input and demands.breaks != "auto":
            cures.append("--pieces auto")
        raise DataError(
            f"No curve was found within ±{tolerance:g}{unit}. The best, with {tried}, has a "
            f"largest error of {tolerance * shares.max():.4g}{unit}. {reason}"
            f"Try {', or '.join(cures)}."
        )

    def _enough(self, tolerance: float) -> tuple[float, Curve]:
        """A round tolerance that the best curve's family meets, between the rows too, and how.

        The corridor between the rows depends on the tolerance, which is raised in steps.
        """
        settings, curves = self.demands.settings, self.best.curves
        share = minimax(curves, self.corridor[self.corridor.measured]).share
        enough, best = tolerance * (max(share, 1) if np.isfinite(share) else 1), self.best
        for _ in range(_MOST_PASSES):
            enough = float(Context(2, ROUND_CEILING).create_decimal(enough * _NEAR_ENOUGH))
            wider = replace(self.demands, settings=replace(settings, tolerance=enough))
            if not np.isfinite((found := minimax(curves, corridor_of(self.rows, wider))).share):
                break
            if (best := found).share <= 1:
                break
            enough *= best.share**0.5
        return enough, curves.curve(best.vector)

    def _reason(self) -> tuple[str, bool]:
        """What stands in the way, if that can be told, and whether a longer curve could help."""
        demands, corridor, curves = self.demands, self.corridor, self.best.curves
        rows = corridor[corridor.measured]
        low, high = map(demands.encoder.decode_target, (rows.low, rows.high))
        spreads, room = np.abs(low - high), demands.tolerance_at(low) + demands.tolerance_at(high)
        if spreads[at := (spreads / room).argmax()] > room[at]:
            return (
                f"The values at {demands.written(rows.x[0, at])} lie "
                f"{spreads[at]:.4g} apart, so no curve can do better than half of that. "
            ), False
        if (swinging := minimax(curves, rows)).share <= MET:
            worst = corridor.shares(curves.curve(swinging.vector)(corridor.x)).argmax()
            near = f" near {demands.written(corridor.x[0, worst])}" * demands.one_input
            return (
                f"A curve that meets the tolerance at the rows swings away between them{near}, "
                "where more rows would help. "
            ), True
        if curves.direction and minimax(replace(curves, direction=0), corridor).share <= MET:
            return f"A curve that need not be {demands.settings.monotone} can meet it. ", True
        return "", True


def fit_to_tolerance(data: TrainingData, demands: Demands) -> Toleranced:
    sample = data.thinned_sample()
    whole = data.held is not None and len(sample) == data.n_rows
    rows = join([Rows(part.x, part.y) for part in ([sample] if whole else [sample, data.edges])])
    corridor = corridor_of(rows, demands)
    best = shortest(rows, corridor, demands)
    for remaining in reversed(range(0 if whole else _MOST_PASSES)):
        if not np.isfinite(best.share):
            break
        allowed = max(best.share * _NEAR_ENOUGH, _NEGLIGIBLE)
        met, curve = best.share <= MET, best.curves.curve(best.vector)
        if not len(missed := _missed(data, curve, demands, min(allowed, MET) if met else allowed)):
            break
        rows = join([rows, missed])
        corridor = corridor_of(rows, demands)
        if not remaining:
            best = replace(best, share=float(corridor.shares(curve(corridor.x)).max()))
        elif (best := minimax(best.curves, corridor)).share > MET and met:
            best = shortest(rows, corridor, demands)
    return Toleranced(best, rows, corridor, demands)


def _missed(data: TrainingData, curve: Curve, demands: Demands, allowed: float) -> Rows:
    """The worst of the rows at which the curve uses more than this share of the tolerance."""
    given = curve, demands, allowed
    missed: Rows = data.scan(partial(_worst, *given), partial(_worst_of_both, *given))
    return missed


def _worst(curve: Curve, demands: Demands, allowed: float, rows: Rows) -> Rows:
    values = curve(rows.x)
    shares = rows_corridor(rows, demands).shares(values)
    missed = np.flatnonzero(shares > allowed)
    missed = missed[np.argsort(-shares[missed], kind="stable")]
    stretches = np.floor(curve.domain.mapped(rows.x[:, missed])[0] * (_STRETCHES / 2))
    kinds = 2 * stretches + (values > rows.y)[missed]
    worst = missed[np.unique(kinds, return_index=True)[1]]
    return Rows(rows.x[:, worst], rows.y[worst])


def _worst_of_both(
    curve: Curve, demands: Demands, allowed: float, first: Rows, second: Rows
) -> Rows:
    return _worst(curve, demands, allowed, join([first, second]))
