"""Every kind of factor, by the name that a model file gives it."""

from .chebyshev import Chebyshev
from .factor import Factor
from .harmonics import Harmonics
from .hinges import Hinges
from .levels import Levels
from .pieces import Pieces
from .spline import Spline
from .weekdays import Weekdays

_CLASSES: tuple[type[Factor], ...] = Chebyshev, Pieces, Hinges, Spline, Harmonics, Weekdays, Levels
KINDS = {each.kind: each for each in _CLASSES}
