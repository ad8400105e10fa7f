"""Share each prediction out among the features: the equation's exact Shapley values.

With independent features, a product of deviations from their means averages to 0 unless all its
features are known. So each of them gets an equal share of it, and nothing need be sampled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints, Numbers
from ...support.cached import cached_property
from ...terms.design import products
from ..predictor import Predictor
from .anova import Decomposition, Parts
from .parts import blocks_of, settled, stepped

# A prediction within this share of the baseline is rescaled by the slope there, as a difference
# would have lost its digits.
_NEAR = 1e-8


@dataclass(frozen=True, eq=False)
class Explainer:
    """means: the training mean of each of the model's `Parts`."""

    predictor: Predictor
    means: Numbers

    @cached_property
    def decomposition(self) -> Decomposition:
        return Decomposition.of(Parts.of(self.predictor), self.means)

    @property
    def baseline(self) -> float:
        """The equation's mean, in the target's own units."""
        return float(self._decoded(np.zeros(1))[0])

    def shares(self, x: Floats) -> Floats:
        """(n_features, n_rows) at the variables x. With `baseline`, they add up to `predict`."""
        return self.with_pairs(x, [])

    @np.errstate(all="ignore")
    def with_pairs(self, x: Floats, pairs: Sequence[tuple[int, ...]]) -> Floats:
        """`shares`, followed by Shapley's interaction index for each pair of features.

        A term of k features gives 1/k of itself to each feature, and 1/(k − 1) to each pair.
        """
        whole, n_features = self.decomposition, len(self.predictor.features)
        owners, sizes = whole.parts.owners[whole.terms], np.count_nonzero(whole.terms, axis=1)
        holds = [(owners == place).any(axis=1) for place in range(n_features)]
        holds += [holds[first] & holds[second] for first, second in pairs]
        groups = [np.flatnonzero(own) for own in holds]
        weights = [
            whole.coef[own] / (sizes[own] - (at >= n_features)) for at, own in enumerate(groups)
        ]
        found = self._sums(x, groups, weights)
        return np.asarray(found * self._scale(found[:n_features].sum(axis=0)))

    @np.errstate(all="ignore")
    def main_effect(self, place: int, x: Floats) -> Floats:
        """How far the feature's values in x move the prediction, averaged over all the others."""
        whole = self.decomposition
        own = np.flatnonzero(whole.parts.owners == place)
        coef, alone = np.zeros(len(self.means), whole.coef.dtype), ~whole.terms[:, 1:].any(axis=1)
        coef[whole.terms[alone, 0]] = whole.coef[alone]
        blocks = whole.parts.values(place, x)
        moves = [settled(coef[own] @ (values - self.means[own, None])) for _, values in blocks]
        return self._decoded(np.concatenate(moves)) - self.baseline

    def _sums(self, x: Floats, groups: list[Ints], weights: list[Numbers]) -> Floats:
        """For each group of terms, the weighted sum of their products of deviations."""
        whole, design = self.decomposition, self.decomposition.parts.design
        found = np.empty((len(groups), x.shape[1]))
        # Rows that follow a tangent cost more, so they are kept together.
        order = np.argsort(self.predictor.domain.outside(x), kind="stable")
        for block in blocks_of(x.shape[1], max(len(whole.terms), design.firsts[-1]) // 2):
            rows = order[block]
            deviations = products(stepped(design, x[:, rows]), design.terms) - self.means[:, None]
            deviations[0] = 1
            values = products(deviations, whole.terms)
            found[:, rows] = [
                settled(w @ values[own]) for own, w in zip(groups, weights, strict=True)
            ]
        return found

    def _decoded(self, moves: Floats) -> Floats:
        """The prediction that lies these distances from the mean, on the transformed scale."""
        z = settled(self.decomposition.coef[:1]) + moves
        return self.predictor.encoder.decode_target(z.clip(*self.predictor.bounds))

    def _scale(self, total: Floats) -> Floats:
        """What turns shares with this total into the target's own units, within its bounds."""
        predictor, mean = self.predictor, settled(self.decomposition.coef[:1])
        transform, (least, most) = predictor.encoder.target_transform, predictor.bounds
        slope = 1 / transform.slope(np.array([self.baseline])) if transform else 1.0
        inside = (least <= np.minimum(mean, mean + total)) & (
            np.maximum(mean, mean + total) <= most
        )
        plain = (np.abs(total) <= _NEAR * np.abs(mean)) | (inside & (transform is None))
        return np.where(plain, slope, (self._decoded(total) - self.baseline) / total)
