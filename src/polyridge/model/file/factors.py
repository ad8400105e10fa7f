"""Read one factor from a model file, and refuse one that is impossible."""

import math
from typing import Any

import numpy as np

from ...support.arrays import Ints
from ...terms.factor import Factor
from ...terms.kinds import KINDS

# With many cycles in such a sliver of a variable's size, float64 could not tell one from the next.
_SLIVER, _MANY = 1e-15, 1000


def factor_of(state: dict[str, Any], n_codes: Ints) -> Factor:
    """`n_codes` is the encoder's. Raises ValueError."""
    fields = {name: own for name, own in state.items() if name != "kind"}
    try:
        factor = KINDS[state["kind"]].from_state(fields) if _may_be_built(fields, n_codes) else None
        if factor and _is_sound(factor):
            return factor
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, MemoryError):
        pass
    raise ValueError(f"a factor of the kind {state.get('kind')!r} is impossible")


def _may_be_built(fields: dict[str, Any], n_codes: Ints) -> bool:
    """A table is allocated for its variable's own codes alone, however many the file claims."""
    at = fields["variable"]
    in_place = type(at) is int and at >= 0 and fields.get("codes", n_codes[at]) == n_codes[at]
    return bool(in_place) and all(_is_numbers(own) for own in fields.values() if own is not None)


def _is_numbers(value: Any) -> bool:
    """Whether this is a finite number, or a list of such at any depth."""
    if isinstance(value, list):
        return all(map(_is_numbers, value))
    return type(value) in (int, float) and math.isfinite(value)


@np.errstate(all="raise", under="ignore")
def _is_sound(factor: Factor) -> bool:
    ends = np.array([float(factor.lower), float(factor.upper)])
    return bool(
        factor.is_well_formed()
        and ends[0] <= ends[1]
        and isinstance(factor.tangent, int | float | None)
        and len(factor.cuts(0.0, _SLIVER * np.abs(ends).max())) < _MANY
        and factor.values(ends).shape == (factor.size, 2)
        and np.isfinite(factor.values(ends)).all()
    )
