"""The one kind of model: a sum of products of functions of one variable each."""

from dataclasses import dataclass, replace

import numpy as np

from ..settings import Extrapolation
from ..support.arrays import Floats, combined
from .design import Design

# From this many values of terms, compiled code saves more time than it takes to load.
_COMPILED_VALUES = 2 * 10**7


@dataclass(frozen=True, eq=False)
class Expansion:
    """f(x) = Σ coef[j] · term j of the design."""

    design: Design
    coef: Floats

    def extrapolating(self, extrapolation: Extrapolation) -> "Expansion":
        return replace(self, design=self.design.extrapolating(extrapolation))

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, x: Floats) -> Floats:
        """f at x of shape (n_variables, n_rows). A row with a NaN gives NaN."""
        if x.shape[1] * len(self.coef) >= _COMPILED_VALUES:
            from .expansion_kernel import evaluate

            values = evaluate(self.design, self.coef, x)
        else:
            values = np.empty(x.shape[1])
            for rows, block in self.design.blocks(x):
                values[rows] = combined(self.coef, block)
        values[np.isnan(x).any(axis=0)] = np.nan
        return values
