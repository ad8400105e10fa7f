"""Where a row's weight comes from: a column, a formula, or a known uncertainty."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..support.arrays import Floats
from .encoder import Encoder

# Each formula's variable, and the power of it that the noise's variance follows.
FORMULAS = {"1/x": ("x", 1), "1/x^2": ("x", 2), "1/y": ("y", 1), "1/y^2": ("y", 2)}


def formula_named(text: str) -> "Weighting | None":
    """The formula that the text spells, if any. One with a floor is spelled as it is described."""
    plain = text.replace(" ", "").lower().replace("**", "^").replace("²", "^2")
    plain, floor = plain[:-1] + "^2" if plain in ("1/x2", "1/y2") else plain, 0.0
    if found := re.fullmatch(r"1/(sqrt)?\(([xy])\^2\+(\d*\.?\d+(?:e[-+]?\d+)?)\^2\)", plain):
        plain, floor = f"1/{found[2]}" + "^2" * (not found[1]), float(found[3])
    return Weighting("formula", plain, floor=floor) if plain in FORMULAS else None


@dataclass(frozen=True)
class Weighting:
    """`name` is the formula, or the column's name, or "" for values given beside the table.

    mean: the training rows' mean weight. A model file of version 1 does not have it.
    chosen: whether the fit chose it as the noise's law. It then has no say in any score.
    floor: a formula's variable v counts as √(v² + floor²), so that the noise at 0 is not 0.
    """

    kind: Literal["column", "formula", "uncertainty"]
    name: str
    mean: float | None = None
    chosen: bool = False
    floor: float = 0.0

    @property
    def described(self) -> str:
        """What follows "weighted by" in a sentence."""
        if self.kind == "uncertainty":
            return f"1/{self.name or 'uncertainty'}^2"
        if self.floor:
            variable, power = FORMULAS[self.name]
            return f"1/{'sqrt' * (power == 1)}({variable}^2+{self.floor:g}^2)"
        return self.name or "the weights given"

    def of_values(self, values: Floats) -> Floats:
        """A formula's weights, where its variable has these values."""
        return np.asarray(1 / np.hypot(values, self.floor) ** FORMULAS[self.name][1])

    @np.errstate(all="ignore")
    def of_rows(self, encoder: Encoder, x: Floats, z: Floats, column: Floats | None) -> Floats:
        """The weights of rows with the inputs x and the transformed target z.

        `column` holds the rows' weights or uncertainties, unless there is a formula.
        """
        if self.kind == "formula":
            of_x = FORMULAS[self.name][0] == "x"
            return self.of_values(encoder.decode(0, x) if of_x else encoder.decode_target(z))
        assert column is not None
        if self.kind == "column":
            return column
        if transform := encoder.target_transform:
            # An uncertainty is in the target's own units, and the fit is to its transform.
            column = column * transform.slope(transform.inverse(z))
        return np.asarray(1 / column**2)
