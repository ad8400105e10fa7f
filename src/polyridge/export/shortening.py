"""Say how many terms a short equation may have, before it is fitted, to stay within a limit.

Which terms `--max-terms` will choose is not known. So the limit is tried on an invented equation
whose terms take more text than real ones do: each multiplies several features, raises some to a
power, and shares few factors with the others.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..model.fit_result import FitResult
from ..model.rewriting import Polynomial, in_raw_powers
from . import tree
from .equation import MAX_TERMS
from .nesting import nested_raw
from .precision import Precision

# The features in an invented term, of which every other has one more, and their highest power.
# Real short equations were seen to average up to 4.2 features in a term.
_N_FACTORS, _TOP_POWER = 4, 4
# A term of few features needs higher powers to differ from the others, as far as a fit goes.
_TOP_DEGREE = 12


def terms_that_fit(
    result: FitResult, precision: Precision, fits: Callable[[FitResult, tree.Formula], bool]
) -> int | None:
    """The most terms, below the model's own number, whose formula `fits`. None if not even two."""
    terms = _costly_terms(result)

    def too_long(n_terms: int) -> bool:
        short = replace(result, max_terms=n_terms)
        return not fits(short, nested_raw(short, [dict(terms[:n_terms])], precision))

    n_terms = bisect_left(range(1, min(len(terms), result.n_terms - 1) + 1), True, key=too_long)
    return n_terms if n_terms > 1 else None


def _costly_terms(result: FitResult) -> list[tuple[tuple[tuple[int, int], ...], float]]:
    """The constant, then terms with coefficients of full length: no more than are printed."""
    encoder, domain, random = (
        result.predictor.encoder,
        result.predictor.domain,
        np.random.default_rng(0),
    )
    found: Polynomial = {(): np.pi}
    places = np.unique(encoder.owners)
    # A short equation that is still too long shows how many features its terms take.
    own = [len(term) for term in in_raw_powers(result)[0]] if result.max_terms else []
    n_factors = min(len(places), max([_N_FACTORS, *own]))
    top = max(_TOP_POWER, _TOP_DEGREE // max(1, n_factors))
    reach = np.fmax(np.maximum(-domain.lower, domain.upper), np.finfo(float).tiny)
    for number in range(MAX_TERMS - 1):
        drawn = random.permutation(places).tolist()
        texts = [place for place in drawn if result.features[place].kind == "text"]
        held = sorted(
            [place for place in drawn if place not in texts[1:]][: n_factors + number % 2]
        )
        inputs = [int(random.choice(np.flatnonzero(encoder.owners == place))) for place in held]
        powers = np.where(encoder.indicators[inputs], 1, random.integers(1, top + 1, len(held)))
        with np.errstate(all="ignore"):
            size = result.y_deviation / np.prod(reach[inputs] ** powers)
        coefficient = random.uniform(1, 2) * (size if 0 < size < np.inf else 1.0)
        found[tuple(zip(inputs, powers.tolist(), strict=True))] = float(coefficient)
    return list(found.items())
