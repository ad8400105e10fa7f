"""A model as text: the printed equation, and source code that predicts.

An export takes three steps. `nesting` builds one expression from the model, `checking` evaluates
it and compares it with the model, and a language's module prints it. `inverse` gives those steps
another model to work on, and `lookup` replaces them with a table.
"""

import math
from contextlib import suppress
from importlib import import_module
from numbers import Real

from ..errors import DataError
from ..model.fit_result import FitResult
from ..support.checks import one_of
from .subject import Subject, TooLongError

# Each has a module of its name, loaded on use: every fit imports this package for its equation.
LANGUAGES = ("python", "c", "excel", "sql", "latex")
# These give a function, and the others an expression.
_FUNCTIONS = ("python", "c")


def export(
    result: FitResult,
    to: str,
    name: str | None = None,
    float32: bool = False,
    inverse: bool = False,
    lookup: float | None = None,
    scale: float | None = None,
) -> str:
    """Source text that gives the model's predictions, or a DataError if it would not."""
    language = one_of("The language to export to", to, LANGUAGES)
    options: dict[str, object] = {}
    if name is not None:
        if language not in _FUNCTIONS:
            raise DataError(
                f"The {language} export is one expression, so it has no function to name. "
                "Export without --name, or to python or c."
            )
        if not isinstance(name, str):
            raise DataError(f"--name must be text, not {name!r}.")
        options["name"] = name
    if float32:
        if language != "c":
            raise DataError(
                f"The {language} export has only one precision. Export without --float32, or to c."
            )
        options["float32"] = True
    _check_table(language, lookup, scale, float32)
    write = import_module(".lookup" if lookup else f".{language}", __name__).write
    options |= {"error": lookup, "scale": scale} if lookup else {}
    if not inverse:
        return str(write(Subject.of(result), **options))
    from .inverse import AIMS, inverted

    for aim in AIMS[:-1]:
        with suppress(TooLongError):
            return str(write(inverted(result, aim), **options))
    return str(write(inverted(result, AIMS[-1]), **options))


def _check_table(language: str, lookup: float | None, scale: float | None, float32: bool) -> None:
    for flag, value in ("--lookup", lookup), ("--scale", scale):
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if value is not None and not (is_number and 0 < value < math.inf):
            raise DataError(f"{flag} must be a number above 0, not {value!r}.")
    if scale and not lookup:
        raise DataError(
            "--scale is for a table of integers, which needs the error that it may have. "
            f"Add --lookup {2 / scale:g}, for example."
        )
    if lookup and language != "c":
        raise DataError("A lookup table is written only in C. Export without --lookup, or to c.")
    if scale and float32:
        raise DataError("With --scale there are only integers. Export without --float32.")
