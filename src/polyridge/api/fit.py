"""The library's two entry points, `fit` and `load`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from ..errors import DataError
from ..pipeline.columns import GROUPS, TARGET, WEIGHTS
from ..pipeline.fit_table import Request, fit_table
from ..settings import Extrapolation, Penalty, Settings, Solver
from ..support.files import FilePath
from ..tables import ReadOptions, Table, open_table
from .model import Model, passes_for, read_options, warn


def fit(
    X: Any,
    y: Any = None,
    *,
    features: Sequence[str] | None = None,
    degree: int | None = None,
    max_degree: int | None = None,
    eta: float | Sequence[float] | None = None,
    penalty: Penalty = "smooth",
    intercept: bool = True,
    weights: Any = None,
    groups: Any = None,
    cv: int | Literal["loo"] | None = None,
    nested: bool = True,
    test: Any = None,
    test_size: float | None = None,
    extrapolation: Extrapolation = "linear",
    solver: Solver = "exact",
    seed: int = 0,
    sheet: str | None = None,
    na: str | float | Sequence[str | float] = (),
    encoding: str | None = None,
) -> Model:
    """Fit a polynomial, choosing its degree and the penalty η by cross-validation.

    The fit minimises J(θ) = 1/(2W)·Σ w_i·(f(x_i) − y_i)² + η·Σ_{j≥1} θ_j².

    Args:
        X: An array, which may be one-dimensional; a path or glob; or a pandas, Polars, Arrow or
            Dask table.
        y: The target's values, or the name of its column. Default: a table's last column.
        features: The columns to predict from. Default: all usable ones without another role.
        degree: A fixed degree. Default: chosen from 0 to `max_degree`.
        max_degree: The highest degree to try. Default: set by the numbers of terms and rows.
        eta: A fixed η, or a sequence to choose from. Default: chosen from 50 values, 0 included.
        penalty: Whose coefficients θ are: "smooth" (Chebyshev terms; predicts best), "raw" (the
            plain powers; the textbook's J) or "standardized" (those over their deviations).
        intercept: False makes f(0) = 0.
        weights: Relative weights of the rows, or the name of their column.
        groups: Labels of rows that no fold or test split may part, or the name of their column.
        cv: "loo" or a number of folds. Default: "loo" up to 2,000 rows, else 10.
        nested: Whether to score the whole search on rows that it never saw.
        test: Rows to score on: a table like X, or a pair (X, y).
        test_size: A share of the rows to set aside for that instead.
        extrapolation: Outside the training range: "linear", "continue", "constant" or "error".
        solver: "exact", or "descent" for plain gradient descent.
        seed: Decides the folds and the test split.
        sheet, na, encoding: A workbook's sheet, more spellings of missing, a text file's encoding.

    Raises:
        DataError: For bad input or settings. It is a ValueError.

    Example:
        >>> import polyridge
        >>> model = polyridge.fit([0, 1, 2, 3, 4, 5], [1, 2, 5, 10, 17, 26])
        >>> model.degree, model.coefficients.round(9).tolist()
        (2, [1.0, 0.0, 1.0])
    """
    settings = Settings.checked(
        degree=degree,
        max_degree=max_degree,
        eta=eta,
        penalty=penalty,
        intercept=intercept,
        cv=cv,
        nested=nested,
        test_size=test_size,
        extrapolation=extrapolation,
        solver=solver,
        seed=seed,
    )
    options = read_options(sheet, na, encoding)
    table = open_table(X, options)
    if y is None and table.source.bare:
        raise DataError("The target is missing. Pass its values too: polyridge.fit(X, y).")
    if features is not None and not isinstance(features, Iterable):
        raise DataError(f"features must list names of columns, not be {features!r}.")
    # A column passed as df["price"] has its role, just as if it were named.
    names = [getattr(column, "name", None) for column in (y, weights, groups)]
    taken = [name for name in names if isinstance(name, str) and name in table.columns]
    label = names[0] if isinstance(names[0], str) and names[0] else "y"
    table, target = _column(table, y, TARGET, "y")
    table, weights = _column(table, weights, WEIGHTS, "weights")
    table, groups = _column(table, groups, GROUPS, "groups")
    test = _test_table(test, options)
    request = Request(table, target, features, weights, groups, test, options.na, label, taken)
    result = fit_table(request, settings, passes_for(table, test))
    warn(result.warnings)
    return Model(result)


def load(path: FilePath) -> Model:
    """Read a model that `Model.save` or `polyridge fit --save` wrote, checking the file."""
    from ..model import schema

    return Model(schema.load(path))


def _column(table: Table, given: Any, name: str, what: str) -> tuple[Table, str | None]:
    """A column that is named, or else one whose values join the table under `name`."""
    if given is None or isinstance(given, str):
        return table, given
    if isinstance(given, int) and table.named:
        return table, str(given)
    return table.with_column(name, given, what), name


def _test_table(test: Any, options: ReadOptions) -> Table | None:
    if isinstance(test, int | float):
        raise DataError(f"test takes rows. To set a share of them aside, pass test_size={test}.")
    if isinstance(test, tuple | list):
        if len(test) != 2:
            raise DataError("test must be a table, or a pair (X, y).")
        return _column(open_table(test[0], options), test[1], TARGET, "the test y")[0]
    return None if test is None else open_table(test, options)
