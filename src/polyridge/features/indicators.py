"""A plain polynomial's inputs, in which each level but the first has an indicator of its own."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Flags, Floats, Ints
from ..support.cached import cached_property
from ..terms.chebyshev import Chebyshev
from ..terms.design import Design
from ..terms.expansion import Expansion
from ..terms.factor import Factor
from ..terms.levels import Levels
from ..terms.pieces import Pieces
from ..terms.polynomial.curve import Curve
from ..terms.polynomial.domain import Domain
from .encoder import Encoder


@dataclass(frozen=True)
class Indicators:
    """The way from an encoder's variables to those inputs, and back. Without text they agree.

    typical: whether a level never seen is the mean of the levels, and not of the rows.
    """

    encoder: Encoder
    typical: bool = False

    @cached_property
    def names(self) -> list[str]:
        return [name for feature in self.encoder.features for name in feature.inputs]

    @cached_property
    def variables(self) -> Ints:
        """For each input, the place of the variable that it comes from."""
        counts = [len(self._shares(at)) - 1 if self._shares(at) else 1 for at in self._places]
        return np.repeat(np.arange(len(counts)), counts)

    @property
    def owners(self) -> Ints:
        """For each input, the place of the feature that it comes from."""
        return self.encoder.owners[self.variables]

    @property
    def marks(self) -> Flags:
        """Which inputs are 0 or 1, for a level or for a blank."""
        return self.encoder.coded[self.variables]

    def spread(self, x: Floats) -> Floats:
        """The inputs, from the variables."""
        if not self.encoder.has_text:
            return x
        return np.vstack(
            [
                self._table(at)[:, x[at].astype(np.int64)] if self._shares(at) else x[at]
                for at in self._places
            ]
        )

    def collapsed(self, inputs: Floats) -> Floats:
        """The reverse of `spread`."""
        if not self.encoder.has_text:
            return inputs
        x = np.empty((len(self._places), inputs.shape[1]))
        for at in self._places:
            own = inputs[self.variables == at]
            if self._shares(at):
                x[at] = np.where((own % 1).any(0), len(own) + 1, np.arange(1, len(own) + 1) @ own)
            else:
                x[at] = own[0]
        return x

    def ranges(self, domain: Domain) -> Domain:
        """The variables' ranges, from the inputs'."""
        return self.encoder.ranges(Domain(*self.collapsed(np.c_[domain.lower, domain.upper]).T))

    def expansion(self, curve: Curve) -> Expansion:
        """The same function of the variables, with the same terms in the same order."""
        coef = np.concatenate([piece.cheb_coef for piece in curve.pieces])
        design = self._in_pieces(curve) if len(curve.pieces) > 1 else self._in_one_piece(curve)
        return Expansion(design.extrapolating(curve.extrapolation), coef)

    def _in_pieces(self, curve: Curve) -> Design:
        pieces = Pieces(
            variable=0,
            lower=float(curve.domain.lower[0]),
            upper=float(curve.domain.upper[0]),
            breaks=curve.breaks,
            degrees=np.diff(curve.starts) - 1,
        )
        return Design((pieces,), np.arange(1, pieces.size + 1)[:, None])

    def _in_one_piece(self, curve: Curve) -> Design:
        powers, domain = curve.series.basis.terms.powers, curve.domain
        factors: list[Factor] = []
        codes, first = np.zeros_like(powers), 1
        for at in np.unique(self.variables[powers.any(axis=0)]).tolist():
            own = np.flatnonzero(self.variables == at)
            if self.encoder.coded[at]:
                table = self._table(at) if self._shares(at) else np.array([[0.0, 1.0]])
                factors.append(Levels.of(at, domain[own[0] : own[-1] + 1].mapped(table)))
            else:
                lower, upper = float(domain.lower[own[0]]), float(domain.upper[own[0]])
                degree = int(powers[:, own].max())
                factors.append(Chebyshev(variable=at, lower=lower, upper=upper, degree=degree))
            codes[:, own] = (powers[:, own] > 0) * (first - 1 + powers[:, own] + own - own[0])
            first += factors[-1].size
        width = np.count_nonzero(codes, axis=1).max(initial=1)
        codes = np.column_stack([codes, np.zeros(len(codes), dtype=np.int64)])
        return Design(tuple(factors), -np.sort(-codes, axis=1)[:, :width])

    @property
    def _places(self) -> range:
        return range(len(self.encoder.owners))

    def _shares(self, at: int) -> tuple[float, ...]:
        return self.encoder.features[int(self.encoder.owners[at])].shares

    def _table(self, at: int) -> Floats:
        """Each indicator's value at each code.

        A level never seen takes each indicator's mean. No term holds two indicators of one
        feature, so it predicts the mean of the known levels' predictions, weighted by their shares.
        """
        shares = self._shares(at)
        return np.column_stack(
            [np.eye(len(shares)), [1 / len(shares)] * len(shares) if self.typical else shares]
        )[1:]
