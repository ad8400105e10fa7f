"""Turn the library's arguments, which are names or values, into a request on one table."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import DataError
from ..tables import ReadOptions, Table, open_table
from ..workflows.reading.columns import GROUPS, TARGET, TIME, WEIGHTS
from ..workflows.reading.roles import Request
from .boundary import read_options


def request_for(
    X: Any,
    y: Any,
    features: Sequence[str] | None = None,
    weights: Any = None,
    uncertainty: Any = None,
    groups: Any = None,
    time: Any = None,
    test: Any = None,
    **reading: Any,
) -> Request:
    if features is not None and not isinstance(features, Iterable):
        raise DataError(f"features must list names of columns, not be {features!r}.")
    roles = y, weights, uncertainty, groups, time
    listed = [] if features is None else [features] if isinstance(features, str) else list(features)
    options = read_options([*roles, *listed], **reading)
    table = open_table(X, options)
    if y is None and table.source.bare:
        raise DataError("The target is missing. Pass its values too: polyridge.fit(X, y).")
    # A column passed as df["price"] has its role, just as if it were named.
    names = [getattr(column, "name", None) for column in roles[:4]]
    taken = [name for name in names if isinstance(name, str) and name in table.columns]
    label = names[0] if isinstance(names[0], str) and names[0] else "y"
    if weights is not None and uncertainty is not None:
        weights = uncertainty = WEIGHTS  # The pipeline refuses the pair.
    table, target = _column(table, y, TARGET, "y")
    table, weights = _column(table, weights, WEIGHTS, "weights")
    table, uncertainty = _column(table, uncertainty, WEIGHTS, "uncertainty")
    table, groups = _column(table, groups, GROUPS, "groups")
    table, time = _column(table, time, TIME, "time")
    return Request(
        *(table, target, None if features is None else listed, weights, uncertainty, groups, time),
        test=_test_table(test, options),
        na=options.na,
        target_label=label,
        taken=taken,
    )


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
