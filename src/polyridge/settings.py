"""The settings of a fit, declared and checked once."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, get_args

from .errors import DataError
from .support.checks import equals, fraction, number, one_of, whole_number

Penalty = Literal["smooth", "raw", "standardized", "adaptive"]
Extrapolation = Literal["linear", "continue", "constant", "error"]
Solver = Literal["exact", "descent"]
Noise = Literal["auto", "even", "varying"]
Blanks = Literal["drop", "fill"]
Direction = Literal["increasing", "decreasing"]
# A forward fold, by data rows from 0: where its training rows start and end, then its test rows.
Window = tuple[int, int, int, int]

# Past this degree no float64 equation can be evaluated, and many-digit solves take minutes.
MAX_DEGREE = 100
# Each candidate costs a solve for every fold and degree.
MAX_ETAS = 1000
_LARGEST_ETA = 1e150

# What `Settings.checked` takes. Each is a flag of `fit`, a keyword and an estimator's parameter.
KEYWORDS = (
    *("degree", "max_degree", "eta", "penalty", "max_terms", "intercept", "extrapolation"),
    *("solver", "transform", "missing", "robust", "noise", "cv", "nested", "seed"),
    *("tolerance", "pieces", "through", "monotone", "period"),
)
# A call that names one of these, or gradient descent, is a plain call. Any other is automatic.
_PLAIN = ("degree", "max_degree", "eta", "penalty", "tolerance")
# What an automatic call chooses, unless the user pins it or switches it off.
Open = Literal[
    "transform", "noise", "pieces", "period", "groups", "robust", "missing", "extrapolation"
]
_SHAPING = ("tolerance", "pieces", "through", "monotone")


@dataclass(frozen=True)
class Settings:
    """What `polyridge.fit` documents, less the table and its columns.

    automatic: whether the model may be anything that predicts best, and not only a polynomial.
    left_open: the choices that the fit is to make.
    inner: whether the fit is one of an outer fold's, which serves only to predict.
    forward: whether folds forecast later rows. `windows` holds such folds if the user gave them.
    transforms: pairs of a column and its transform, as the user spelled them.
    periods: likewise a column and its period. A column of "" stands for the only feature.
    tolerance: in the target's units, or in percent of each row's target.
    """

    degree: int | None = None
    max_degree: int | None = None
    etas: tuple[float, ...] | None = None
    penalty: Penalty = "smooth"
    automatic: bool = False
    left_open: frozenset[Open] = field(default=frozenset(), compare=False)
    max_terms: int | None = None
    intercept: bool = True
    extrapolation: Extrapolation = "linear"
    solver: Solver = "exact"
    transforms: tuple[tuple[str, str], ...] = ()
    periods: tuple[tuple[str, float], ...] = ()
    missing: Blanks = "drop"
    robust: bool = False
    noise: Noise = "auto"
    cv: int | Literal["loo"] | None = None
    forward: bool = False
    windows: tuple[Window, ...] = ()
    nested: bool = True
    inner: bool = False
    test_size: float | None = None
    seed: int = 0
    tolerance: float | None = None
    tolerance_in_percent: bool = False
    pieces: Literal["auto"] | tuple[float, ...] | None = None
    through: tuple[tuple[float, float], ...] = ()
    monotone: Direction | None = None

    @property
    def top_degree(self) -> int | None:
        """The highest degree that the user asked for, if any."""
        return self.max_degree if self.degree is None else self.degree

    @property
    def fixed(self) -> bool:
        """Whether the user gave both the degree and η, which leaves nothing to choose."""
        return self.degree is not None and self.etas is not None and len(self.etas) == 1

    @property
    def shaped(self) -> bool:
        """Whether the curve must meet a tolerance, break into pieces or keep a known shape."""
        return any(getattr(self, name) for name in _SHAPING)

    @property
    def short(self) -> bool:
        """Whether a few terms are to be picked. Under a known shape, they are the lowest powers."""
        return self.max_terms is not None and not self.constrained

    @property
    def constrained(self) -> bool:
        return bool(self.tolerance or self.through or self.monotone)

    def in_fold(self) -> "Settings":
        """The settings of a fit inside an outer fold."""
        extrapolation = "linear" if self.extrapolation == "error" else self.extrapolation
        return replace(self, inner=True, nested=False, windows=(), extrapolation=extrapolation)

    def chooses(self, choice: Open) -> bool:
        return choice in self.left_open

    @classmethod
    def checked(cls, *, timed: bool = False, **given: Any) -> "Settings":
        """Settings from a user's values, or a DataError that names the wrong one.

        None stands for a default. `timed` says that a column gives the order of the rows.
        """
        given = {name: value for name, value in given.items() if value is not None}
        plain = any(name in given for name in _PLAIN) or equals(given.get("solver"), "descent")
        left_open = set() if plain else set(get_args(Open))
        forward = equals(given.get("cv"), "forward")
        if forward:
            del given["cv"]
        values: dict[str, Any] = {"forward": forward or timed, "automatic": not plain}
        values["missing"] = "drop" if plain else "fill"
        for name, value in given.items():
            if name in ("transform", "pieces", "period") and _is_word(value, "none"):
                left_open -= {name}
            elif name == "eta":
                values["etas"] = _etas(value)
            elif name == "transform":
                values["transforms"], auto = _transforms(value)
                left_open |= {name} if auto else set()
            elif name == "period":
                values["periods"] = _periods(value)
            elif name == "tolerance":
                values[name], values["tolerance_in_percent"] = _tolerance(value)
            else:
                values[name] = _checked(name, value)
                if not (name == "noise" and values[name] == "auto"):
                    left_open -= {name}
        if "missing" not in given and any(values.get(name) for name in _SHAPING):
            # A row with a blank has no place on a curve.
            values["missing"], left_open = "drop", left_open - {"missing"}
        values["left_open"] = frozenset(left_open)
        settings = cls(**values)
        _refuse_conflicts(settings)
        return settings


_CHOICES = {
    "penalty": get_args(Penalty),
    "extrapolation": get_args(Extrapolation),
    "solver": get_args(Solver),
    "noise": get_args(Noise),
    "missing": get_args(Blanks),
    "monotone": get_args(Direction),
    **dict.fromkeys(("intercept", "nested", "robust"), (True, False)),
}


def _checked(name: str, value: Any) -> Any:
    flag = "--" + name.replace("_", "-")
    match name:
        case "degree" | "max_degree":
            return whole_number(flag, value, 0, MAX_DEGREE)
        case "max_terms":
            return whole_number(flag, value, 1, 10**9)
        case "cv" if equals(value, "loo"):
            return "loo"
        case "cv":
            return whole_number("--cv, unless it is loo or forward,", value, 2, 10**9)
        case "test_size":
            return fraction(flag, value, example=0.25)
        case "seed":
            return whole_number(flag, value, -(2**63), 2**64 - 1) % 2**64
        case "pieces" if equals(value, "auto"):
            return "auto"
        case "pieces":
            breaks = {number("Each break of --pieces", each) for each in _listed(value)}
            return tuple(sorted(breaks)) or None
        case "through":
            return _points(value)
    return one_of(flag, value, _CHOICES[name])


def _refuse_conflicts(settings: Settings) -> None:
    adaptive, short = settings.penalty == "adaptive", settings.max_terms is not None
    plain = settings.penalty == "smooth" and settings.solver == "exact"
    shape = next((f"--{name}" for name in _SHAPING if getattr(settings, name)), "")
    conflicts = [
        (
            settings.degree is not None and settings.max_degree is not None,
            "Give --degree, to fix it, or --max-degree, to choose it, but not both.",
        ),
        (
            adaptive and settings.etas is not None,
            "The adaptive penalty learns how hard to penalize each term, so it has no η to fix. "
            "Leave out --eta, or use --penalty smooth.",
        ),
        (
            adaptive and settings.solver == "descent",
            "Gradient descent needs a fixed penalty. Use --penalty smooth, or leave out --solver.",
        ),
        (
            short and settings.solver == "descent",
            "Gradient descent fits every power up to a degree, and --max-terms picks a few. "
            "Leave out one of them.",
        ),
        (
            bool(shape) and not (plain or settings.short),
            f"{shape} is solved exactly, under the smooth penalty. "
            "Leave out --penalty and --solver.",
        ),
        (
            settings.constrained and bool(settings.periods),
            "--tolerance, --through and --monotone shape a polynomial, which has no cycle. "
            "Leave out --period, or them.",
        ),
        (
            settings.tolerance is not None and any(settings.etas or ()),
            "--tolerance is met by a minimax fit, which has no penalty. Leave out --eta.",
        ),
        (
            settings.tolerance is not None and settings.robust,
            "--tolerance is a promise about every row, and --robust is free to set rows aside. "
            "Remove the bad rows from the table, and leave out --robust.",
        ),
        (
            settings.forward and settings.cv == "loo",
            "--time is scored by forecasts, which --cv loo cannot make. "
            "Leave it out, or give a number of forward folds.",
        ),
    ]
    for holds, message in conflicts:
        if holds:
            raise DataError(message)


def _listed(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _is_word(value: Any, word: str) -> bool:
    """Whether the value is this word, alone or as a flag that may repeat gives it."""
    entries = [] if isinstance(value, Mapping) else _listed(value)
    return len(entries) == 1 and isinstance(entries[0], str) and entries[0] == word


def _periods(value: Any) -> tuple[tuple[str, float], ...]:
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        pairs = [str(entry).rpartition("=")[::2] for entry in _listed(value)]
    found = []
    for column, periods in pairs:
        for period in _listed(periods):
            try:
                length = float(period)
            except (TypeError, ValueError):
                length = 0.0
            if not 0 < length < math.inf:
                raise DataError(
                    f"--period takes a column and a length above 0, not {period!r}. "
                    "For example: --period angle=360."
                )
            found.append((str(column), length))
    return tuple(dict.fromkeys(found))


def _tolerance(value: Any) -> tuple[float, bool]:
    """Its size, and whether that is in percent."""
    size, in_percent = value, isinstance(value, str) and value.rstrip().endswith("%")
    if isinstance(value, str):
        with suppress(ValueError):
            size = float(value.strip().removeprefix("±").removesuffix("%"))
    most = 100 if in_percent else math.inf
    if isinstance(size, bool) or not isinstance(size, Real) or not 0 < float(size) < most:
        raise DataError(
            f"--tolerance must be above 0{' and below 100%' * in_percent}, not {value!r}. Give it "
            "in the target's units, such as 0.05, or as a share of each value, such as 0.5%."
        )
    return float(size), in_percent


def _etas(eta: Any) -> tuple[float, ...]:
    """The candidates for η, ascending and distinct."""
    values = _listed(eta)
    if not 0 < len(values) <= MAX_ETAS:
        raise DataError(f"--eta has {len(values):,} values. Give from 1 to {MAX_ETAS:,}.")
    for value in values:
        if not isinstance(value, Real) or not 0 <= float(value) <= _LARGEST_ETA:
            raise DataError(
                f"--eta must be finite and 0 or more, up to {_LARGEST_ETA:g}, not {value!r}. "
                "Leave it out to have it chosen."
            )
    return tuple(sorted({abs(float(value)) for value in values}))


def _points(value: Any) -> tuple[tuple[float, float], ...]:
    entries = _listed(value)
    if len(entries) == 2 and all(isinstance(entry, Real) for entry in entries):
        entries = [entries]
    points = [[number("Each value of --through", v) for v in _listed(each)] for each in entries]
    if any(len(point) != 2 for point in points):
        raise DataError(f"--through takes points, each an x and a y, not {value!r}.")
    return tuple(sorted({(x, y) for x, y in points}))


def _transforms(value: Any) -> tuple[tuple[tuple[str, str], ...], bool]:
    """The columns' transforms, and whether the others are to be chosen."""
    if isinstance(value, Mapping):
        return tuple((str(column), str(kind)) for column, kind in value.items()), False
    entries = _listed(value)
    pairs = [str(entry).rpartition("=")[::2] for entry in entries if not equals(entry, "auto")]
    for column, kind in pairs:
        if not column:
            raise DataError(
                f"--transform takes auto, or a column and its transform, not {kind!r}. "
                "For example: --transform R=log."
            )
    return tuple((column, kind) for column, kind in pairs), len(pairs) < len(entries)
