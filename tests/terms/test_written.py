"""Each kind of factor writes its own functions, in every form."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose

from polyridge.terms.chebyshev import Chebyshev
from polyridge.terms.evaluating import Evaluator
from polyridge.terms.factor import Form
from polyridge.terms.harmonics import Harmonics
from polyridge.terms.hinges import Hinges
from polyridge.terms.kinds import KINDS
from polyridge.terms.levels import Levels
from polyridge.terms.pieces import Pieces
from polyridge.terms.spline import Spline
from polyridge.terms.tree import Argument
from polyridge.terms.weekdays import Weekdays

OVER = {"variable": 0, "lower": -3.0, "upper": 9.0}
TABLE = np.random.default_rng(0).normal(size=(3, 7))
FACTORS = {
    "chebyshev": Chebyshev(**OVER, degree=6, table=TABLE),
    "pieces": Pieces(**OVER, breaks=np.array([0.0, 4.0]), degrees=np.array([3, 0, 2])),
    "hinges": Hinges(**OVER, knots=np.array([1.0, 1.0, 2.5, 7.0]), powers=np.arange(4)),
    "spline": Spline(**OVER, knots=np.array([-3, -1, 0, 0.1, 2, 8, 9]), table=TABLE),
    "harmonics": Harmonics(**OVER, period=2.7, multiples=np.array([1, 3])),
    "weekdays": Weekdays(**OVER, table=TABLE),
    "levels": Levels.of(0, TABLE),
}


@pytest.mark.parametrize("form", get_args(Form))
@pytest.mark.parametrize("kind", KINDS)
def test_the_expressions_give_the_values(kind, form):
    x = np.arange(7.0) if kind == "levels" else np.arange(-3, 9.1, 0.25)
    (monomials, table), value = FACTORS[kind].written(Argument(0), form), Evaluator([x])
    products = [np.prod([value(node) for node in own], axis=0) for own in monomials]
    # Powers of degree 6 cancel to about three digits.
    assert_allclose(table @ [np.ones(len(x)), *products], FACTORS[kind].values(x), atol=1e-11)
