"""All that the ridge paths' eigenvalues say of each degree and η, before any row is held out."""

from dataclasses import dataclass

import numpy as np

from ...solvers.ridge_path import shrinkage_of
from ...support.arrays import Flags, Floats, sorted_distinct
from . import defaults

_TINY = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Arrays are (n_degrees, n_etas), after any axes that tell several searches apart.

    Errors are mean squares of the mapped target.

    freedom: the effective number of coefficients, which is the trace of the hat matrix.
    unpenalized: the training error at η = 0. bias: what the penalty adds to that.
    cost: 2·J, the training error and the penalty together.
    neg_log_evidence: −2·log of the marginal likelihood, less a constant.
    floor: the error below which rounding decides a score.
    through_all: whether a candidate has no penalty and passes through every row.
    """

    freedom: Floats
    unpenalized: Floats
    bias: Floats
    cost: Floats
    neg_log_evidence: Floats
    floor: Floats | float
    through_all: Flags

    @classmethod
    def of(
        cls,
        eigenvalues: Floats,
        target: Floats,
        unpenalized: Floats,
        etas: Floats,
        *,
        n_rows: int,
        intercept: bool,
        floor: Floats | float,
        with_evidence: bool,
    ) -> "Spectra":
        """`eigenvalues` and `target` lie along each path's axes, (n_degrees, r), filled up with 0.

        The evidence reads the penalty as a normal prior on θ, and gives the noise its likeliest
        size. That needs independent rows and a sensible prior, which only the smooth penalty is.
        Each η stands for the default ones from there up to the next, and takes their best
        evidence. So a short list, or η = 0 alone, does not count against the higher degrees.
        """
        every_eta = etas
        if with_evidence:
            every_eta = sorted_distinct(np.concatenate([etas, defaults.SMOOTH_ETAS]))
        own, squares = every_eta.searchsorted(etas), np.square(target)[..., None, :]
        ones = np.ones((1, target.shape[-1]))
        # This is by far the largest array, so it is turned into each next one in place.
        shares = shrinkage_of(eigenvalues, 2 * every_eta)
        freedom = ones.size + intercept - (ones @ shares)[..., 0, own]
        cost = unpenalized + (squares @ shares)[..., 0, :]
        bias = (squares @ np.square(shares, out=shares))[..., 0, own]
        evidence = np.zeros_like(freedom)
        if with_evidence:
            logs = np.log(np.maximum(shares, _TINY, out=shares), out=shares)
            found = (n_rows - intercept) * np.log(np.maximum(cost, floor))
            found -= (ones @ logs)[..., 0, :] / 2
            # At η = 0 the evidence vanishes. It borrows its neighbour's, and the error decides.
            found[..., 0] = found[..., 1]
            alone = len(etas) == len(every_eta)
            evidence = found if alone else np.minimum.reduceat(found, [0, *own[1:]], axis=-1)
        through_all = (etas == 0) & (freedom > n_rows - 0.5) & (n_rows > 1)
        return cls(freedom, unpenalized, bias, cost[..., own], evidence, floor, through_all)

    @np.errstate(all="ignore")
    def merits(self, errors: Floats, rounding: Floats | float, n_rows: float) -> Floats:
        """What the search minimises, given held-out errors on `n_rows` independent rows.

        `rounding` is the error that the candidates' coefficients cause in float64.
        """
        # Below the floor an error is only rounding, but what the penalty adds to it is still known.
        errors = np.where(errors < self.floor, self.floor + self.bias, errors) + rounding
        return defaults.merits(errors, self.freedom, self.neg_log_evidence, n_rows)

    def defined(self, errors: Floats) -> Floats:
        """Without a penalty, a fit through every row leaves nothing to hold out: NaN there."""
        return np.where(self.through_all, np.nan, errors)
