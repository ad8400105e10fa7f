"""Penalized least squares over a family of curves, for every η from one decomposition."""

import math
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Floats
from .curves import Curves
from .least_distance import least_distance
from .problem import LEVERAGE_ROUNDING
from .ridge_path import held_out_residuals

# Directions whose singular value is below this share of the largest are rounding.
_RANK = 1e-14
# A monotone curve keeps a slope of this share of the target's deviation: far above the rounding
# of its values, and far below any noise.
_MARGIN = 1e-9


@dataclass(frozen=True, eq=False)
class CurvePath:
    """The minimisers of ‖design @ vector − target‖² + 2η·‖θ‖², with the direction set aside.

    The rows are scaled by √(w/W), so that this is twice J. The vector is `base` plus a sum of the
    `axes`, (size, r). Axis k moves the fitted values along column k of `left`, by singular[k].
    `along` is the target in those columns, and `rest` what no curve reaches. `penalized` is 0 for
    the axis of the constant, which comes first if there is one, and 1 for the others.
    """

    curves: Curves
    base: Floats
    axes: Floats
    left: Floats
    singular: Floats
    penalized: Floats
    along: Floats
    rest: Floats

    @classmethod
    def of(cls, curves: Curves, design: Floats, target: Floats) -> "CurvePath":
        assert curves.through is not None
        base, free = curves.through
        ones, has_constant = design[:, 0], not len(curves.points)
        if has_constant:
            # Centre the other columns, so that the constant is apart from them.
            means = ones @ design / (ones @ ones)
            free = free[:, 1:].copy()
            free[0] = -means @ free
        columns = design @ free
        left, singular, right = np.linalg.svd(columns, full_matrices=False)
        kept = singular > _RANK * np.linalg.norm(ones)
        left, singular, axes = left[:, kept], singular[kept], free @ right[kept].T
        penalized = np.ones(len(singular))
        if has_constant:
            length = np.linalg.norm(ones)
            left = np.column_stack([ones / length, left])
            axes = np.column_stack([np.eye(curves.size, 1), axes])
            singular, penalized = np.append(length, singular), np.append(0, penalized)
        # One step of refinement: what rounding leaves of a large target is projected again.
        rest, along = target - design @ base, np.zeros(len(singular))
        for _ in range(2):
            step = left.T @ rest
            rest, along = rest - left @ step, along + step
        return cls(curves, base, axes, left, singular, penalized, along, rest)

    def shrinkage(self, etas: Floats) -> Floats:
        """The share of each axis that the penalty takes away, (n_etas, r)."""
        ridges = 2 * etas[:, None] * self.penalized
        return np.asarray(ridges / (self.singular**2 + ridges))

    def vectors(self, etas: Floats) -> Floats:
        """The minimiser for each η, (n_etas, size)."""
        steps = (1 - self.shrinkage(etas)) * self.along / self.singular
        return np.asarray(self.base + steps @ self.axes.T)

    def held_out_residuals(self, etas: Floats) -> Floats:
        """Each row's under the fit without it, (n_etas, n_rows). NaN if it decides its own fit."""
        remainders = 1 - np.square(self.left).sum(axis=1)
        remainders[remainders < LEVERAGE_ROUNDING] = 0
        values = self.left.T.copy()
        return held_out_residuals(self.shrinkage(etas), self.along, values, self.rest, remainders)

    def factor(self, eta: float) -> Floats:
        """F, with the vector's covariance F·F'·σ² / n_rows."""
        return np.asarray(self.axes / np.sqrt(self.singular**2 + 2 * eta * self.penalized))

    def solve(
        self, eta: float, deviation: float, rough: bool = False
    ) -> tuple[Floats, float] | None:
        """The minimiser that keeps to the direction, and the root of what that adds to twice J.

        Moving the vector by F·q adds ‖q‖², so the best move is the shortest that is allowed.
        `deviation` is the target's. For `rough`, see `Curves.monotone`.
        """
        free, factor, length = self.vectors(np.array([eta]))[0], self.factor(eta), 0.0

        def held(slopes: Floats, least: float) -> Floats | None:
            nonlocal length
            if (move := least_distance(slopes @ factor, least - slopes @ free, length)) is None:
                return None
            length = math.hypot(*move)
            return np.asarray(free + factor @ move)

        vector = self.curves.monotone(held, _MARGIN * deviation, rough)
        return None if vector is None else (vector, length)
