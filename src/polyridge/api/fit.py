"""The library's entry points `fit`, `fit_each` and `load`."""

from collections.abc import Iterable, Mapping, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal

from ..errors import DataError
from ..model.fit_result import FitResult
from ..settings import KEYWORDS, Blanks, Direction, Extrapolation, Noise, Penalty, Settings, Solver
from ..support.files import FilePath
from ..workflows.fit.fit_table import fit_table
from ..workflows.reading.roles import Request
from .boundary import passes_for, speaks_keywords, warn
from .model import Model
from .request import request_for

if TYPE_CHECKING:
    from .model_set import ModelSet


@speaks_keywords
def fit(
    X: Any,
    y: Any = None,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    degree: int | None = None,
    max_degree: int | None = None,
    eta: float | Sequence[float] | None = None,
    penalty: Penalty | None = None,
    max_terms: int | None = None,
    intercept: bool = True,
    transform: Literal["auto", "none"] | Mapping[str, str] | None = None,
    missing: Blanks | None = None,
    weights: Any = None,
    uncertainty: Any = None,
    noise: Noise = "auto",
    robust: bool | None = None,
    groups: Any = None,
    time: Any = None,
    cv: int | Literal["loo", "forward"] | None = None,
    nested: bool = True,
    test: Any = None,
    test_size: float | None = None,
    tolerance: float | str | None = None,
    pieces: Literal["auto", "none"] | Sequence[float] | None = None,
    through: Sequence[tuple[float, float]] | None = None,
    period: Literal["none"] | Mapping[str, float] | None = None,
    monotone: Direction | None = None,
    extrapolation: Extrapolation | None = None,
    solver: Solver | None = None,
    seed: int = 0,
    sheet: str | None = None,
    na: str | float | Sequence[str | float] = (),
    encoding: str | None = None,
    lines: str | tuple[int | None, int | None] | None = None,
    header: int | None = None,
) -> Model:
    """Fit the equation that predicts held-out rows best.

    An automatic call chooses the scales, the noise, the terms and the bad rows, around whatever it
    names. A plain call names `degree`, `max_degree`, `eta`, `penalty`, `tolerance` or gradient
    descent. It fits a polynomial in the columns as given, with only what it asks for, by
    minimising J(θ) = 1/(2W)·Σ w_i·(f(x_i) − y_i)² + η·Σ_{j≥1} θ_j².

    Args:
        X: An array, which may be one-dimensional; a path or glob; or a pandas, Polars, Arrow or
            Dask table.
        y: The target's values, or the name of its column. Default: a table's last column.
        target: Another way to give that name.
        features: The columns to predict from. Default: all usable ones without another role.
        degree: A fixed degree. Default: chosen from 0 to `max_degree`.
        max_degree: The highest degree to try. Default: set by the numbers of terms and rows.
        eta: A fixed η, or a sequence to choose from. Default: chosen from 50 values, 0 included.
        penalty: Whose coefficients θ are: "smooth" (Chebyshev terms), "raw" (the plain powers; the
            textbook's J), "standardized" (those over their deviations) or "adaptive" (Chebyshev
            terms that are learned). A plain call's default is "smooth".
        max_terms: The most nonzero coefficients, for an equation that can be read.
        intercept: False makes f(0) = 0.
        transform: "none", "auto", or for some columns "log", "log10", "sqrt", "reciprocal" or
            "asinh", each with an optional shift, or "logistic": {"T": "reciprocal+273.15"}.
        missing: "fill" blank features, as an automatic call does, or "drop" their rows.
        weights: Relative weights of the rows, the name of their column, or one of the formulas
            "1/x", "1/x^2", "1/y" and "1/y^2".
        uncertainty: Each y's known standard uncertainty, or the name of their column.
        noise: "even", "varying" with the local size of the errors, or "auto" to choose.
        robust: True looks harder for bad rows to set aside, and False keeps every row.
        groups: Labels of rows that no fold or test split may part, or the name of their column.
            An automatic call keeps a curve's replicates together, unless this is "none".
        time: The rows' times, or the name of their column: choose and score by forecasting.
        cv: "loo", a number of folds, or "forward". Default: "loo" up to 2,000 rows, else 10.
        nested: Whether to score the whole search on rows that it never saw.
        test: Rows to score on: a table like X, or a pair (X, y).
        test_size: A share of the rows to set aside for that instead.
        tolerance: Find the fewest coefficients that miss no row by more than this, or "0.5%".
        pieces: For one feature, the breaks between polynomials, "auto" or "none".
        period: The cycle of some columns, in their units or in days: {"angle": 360}; or "none".
        through: For one feature, points (x, y) that the curve must pass through.
        monotone: For one feature, "increasing" or "decreasing".
        extrapolation: Outside the training range: "linear", "continue", "constant" or "error".
            Default: chosen, or in a plain call "linear".
        solver: "exact", the default, or "descent" for plain gradient descent.
        seed: Decides the folds and the test split.
        sheet, na, encoding: A workbook's sheet, more spellings of missing, a text file's encoding.
        lines, header: The lines to read, such as "60:96", and the line of the names, or 0.

    Raises:
        DataError: For bad input or settings. It is a ValueError.

    Example:
        >>> import polyridge
        >>> model = polyridge.fit([0, 1, 2, 3, 4, 5], [1, 2, 5, 10, 17, 26])
        >>> model.degree, model.coefficients.round(9).tolist()
        (2, [1.0, 0.0, 1.0])
    """
    request, settings = _prepared(locals())
    result = fit_table(request, settings, passes_for(request.table, request.test))
    warn(result.warnings)
    return Model(result)


@speaks_keywords
def fit_each(
    table: Any, targets: str | Sequence[str] | None = None, by: str | None = None, **settings: Any
) -> "ModelSet":
    """Fit one model for each target, for each level of the column `by`, or for both.

    No target is a feature of another. A model that cannot be fitted is left out, with a warning,
    and its reason is kept in the set's `failures`.

    Args:
        table: A path or glob; or a pandas, Polars, Arrow or Dask table.
        targets: The name of each column to predict. Default: the last column other than `by`.
        by: The name of the column whose levels, such as serial numbers, tell the models apart.
        settings: Any keywords of `fit`. They hold for every model.

    Example:
        >>> import polyridge
        >>> y = [0, 2, 4, 6, 1, 4, 7, 10]
        >>> table = {"unit": [7] * 4 + [8] * 4, "x": [0, 1, 2, 3] * 2, "y": y}
        >>> models = polyridge.fit_each(table, "y", by="unit")
        >>> models["8", "y"].coefficients.round(9).tolist()
        [1.0, 3.0]
    """
    from ..workflows.sets import fit_each as pipeline
    from .model_set import ModelSet

    several = isinstance(targets, Iterable) and not isinstance(targets, str)
    names: list[Any] = [] if targets is None else list(targets) if several else [targets]
    named = all(isinstance(name, str) for name in names) and isinstance(by, str | None)
    if not named or (several and not names):
        raise DataError(
            "targets and by take the names of the table's columns, and not their values, "
            "as in fit_each(table, ['A', 'B'], by='serial')."
        )
    if "target" in settings:
        raise DataError("fit_each takes its targets as its second argument, and not as target.")
    arguments = signature(fit).bind(table, None, **settings)
    arguments.apply_defaults()
    request, checked = _prepared(arguments.arguments | {"y": names[0] if names else None})
    passes = passes_for(request.table, request.test)
    results = pipeline.fit_each(request, names, by, checked, passes)
    warn(results.warnings)
    return ModelSet(results)


def load(path: FilePath) -> "Model | ModelSet":
    """Read a model, or a set, that `save` or `polyridge fit --save` wrote, checking the file."""
    from ..model.file import set_file
    from .model_set import ModelSet

    found = set_file.load(path)
    return Model(found) if isinstance(found, FitResult) else ModelSet(found)


def _prepared(arguments: Mapping[str, Any]) -> tuple[Request, Settings]:
    """What the arguments of `fit` ask for."""
    given = {name: arguments[name] for name in (*KEYWORDS, "test_size")}
    settings = Settings.checked(**given, timed=arguments["time"] is not None)
    rest = {name: value for name, value in arguments.items() if name not in given}
    if (target := rest.pop("target")) is not None:
        if rest["y"] is not None:
            raise DataError("The target is given twice. Pass it as y or as target, but not both.")
        rest["y"] = target
    return request_for(**rest), settings
