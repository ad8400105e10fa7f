"""Weights for a blend of the learner's stages and `smooth`, from their held-out errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats

# A few dozen rows cannot tell apart fits that differ by a few per cent, so the weights are drawn
# towards the usual ones, with this precision. From 10 to 100 does as well on small tables.
_PULL = 30.0
# A smaller weight is not worth the terms that it adds to the equation.
_LEAST_WEIGHT = 0.08
# A blend must lower the RMSE of `smooth` by this share, or that simpler fit stands.
_LEAST_GAIN = 0.01
# A rival with this many times the best one's error could only add rounding to the solve.
_HOPELESS = 100
# A rival's usual weight is scaled by its likelihood to the power of 1 over this. 5 to 30 will do.
_TEMPERATURE = 6


@dataclass(frozen=True, eq=False)
class Blender:
    """`usual` holds the weights that no evidence has moved, with that of `smooth` last.

    A rival whose usual weight is 0 takes no part.
    """

    usual: Floats

    @classmethod
    def of(cls, n_stages: int, without_smooth: bool) -> "Blender":
        stages = np.ones(n_stages) / max(1, n_stages)
        return cls(np.append(stages, 0 if without_smooth and n_stages else 1))

    def without(self, rivals: Sequence[int]) -> "Blender":
        usual = self.usual.copy()
        usual[list(rivals)] = 0
        return Blender(usual)

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, misses: Floats) -> Floats:
        """Nonnegative weights of sum 1, for the rivals' `misses`, (n_rivals, n_rows)."""
        errors = np.nan_to_num(np.sqrt(np.square(misses).mean(axis=1)), nan=np.inf, posinf=np.inf)
        rivals, only = np.flatnonzero(self.usual), np.eye(len(misses))
        best = rivals[errors[rivals].argmin()]
        weights, error = only[best], errors[best]
        rivals = rivals[errors[rivals] < _HOPELESS * error]
        while len(rivals) > 1:
            odds = (errors[best] / errors[rivals]) ** (misses.shape[1] / _TEMPERATURE)
            found = _least_squares(misses[rivals] / errors[best], self.usual[rivals] * odds)
            if found.min() >= _LEAST_WEIGHT:
                weights = found @ only[rivals]
                error = np.sqrt(np.square(found @ misses[rivals]).mean())
                break
            rivals = np.delete(rivals, found.argmin())
        return np.asarray(
            only[-1] if self.usual[-1] and error >= (1 - _LEAST_GAIN) * errors[-1] else weights
        )


def _least_squares(misses: Floats, usual: Floats) -> Floats:
    """The weights of sum 1 that minimise |weights·misses|² + _PULL·|weights − usual|²."""
    # For weights of sum 1, both parts are quadratic forms. Adding 1 to each entry adds a constant,
    # and keeps the matrix regular where the misses cancel.
    away = np.eye(len(usual)) - (usual / usual.sum())[:, None]
    found = np.linalg.solve(misses @ misses.T + _PULL * away.T @ away + 1, np.ones(len(usual)))
    return np.asarray(found / found.sum())
