"""Warn where rows are not independent, so that shuffled folds flatter the error."""

from collections.abc import Iterator

import numpy as np

from ...model.fit_result import FitResult
from ...sums.rows import scramble
from ...support.arrays import Floats, Keys
from ...support.wording import option
from ...validation.residuals import Residuals

# Residuals follow each other if neighbours correlate by this much, and so many standard errors.
_CORRELATED, _CRITICAL_Z = 0.4, 3.5
# Rows form families if leaving out one feature leaves at most this share of the distinct points.
_FAMILY_SHARE = 2 / 3
# Fewer families than this are the levels of a design, of which new rows will have the same.
_FEWEST_FAMILIES = 20


def about_dependence(result: FitResult, residuals: Residuals) -> Iterator[str]:
    if result.groups is not None or result.forward or not len(residuals.rows.x):
        return
    yield from _repeats(result, residuals)
    if not residuals.exact and result.tolerance is None:
        yield from _serial(result, residuals)


def _repeats(result: FitResult, residuals: Residuals) -> Iterator[str]:
    x, names = residuals.rows.x, [feature.name for feature in result.features]
    among = "sampled rows" if result.diagnostics.sampled else "rows"
    # A key is a sum over the inputs, so that any feature's part can be taken out again.
    salts = scramble(np.arange(len(x), dtype=np.uint64))[:, None]
    parts: Keys = scramble(np.ascontiguousarray(x + 0.0).view(np.uint64) ^ salts)
    keys = parts.sum(axis=0)
    n_points = 1 + int(np.count_nonzero(np.diff(np.sort(keys))))
    if 1 < n_points <= len(keys) / 2:
        yield (
            f"Many rows repeat the same features: {len(keys):,} {among} hold {n_points:,} distinct "
            "points. If they are replicates that share an error, as those of one batch do, the "
            "held-out scores flatter the fit. To score it on points that it has not seen, add "
            f"{option('--groups', ','.join(names))}."
        )
        return
    owners = result.predictor.encoder.owners
    places = range(len(names) if len(names) > 2 and not _all_distinct(x) else 0)
    counts = [len(np.unique(keys - parts[owners == at].sum(axis=0))) for at in places]
    few = [at for at in places if _FEWEST_FAMILIES <= counts[at] <= _FAMILY_SHARE * n_points]
    # In a full factorial design that holds of every feature, and none of them is special.
    if few and 2 * len(few) <= len(names):
        at = min(few, key=counts.__getitem__)
        others = option("--groups", ",".join(names[:at] + names[at + 1 :]))
        yield (
            f"Many rows repeat all their features but {names[at]!r}: {len(keys):,} {among} hold "
            f"{counts[at]:,} combinations of the others. The stated error is for such a "
            f"combination at a new {names[at]!r}. For the error on new combinations, add {others}."
        )


def _all_distinct(x: Floats) -> bool:
    """Whether two inputs each tell all rows apart, so that no family can exist."""
    return sum(len(np.unique(column)) == len(column) for column in x[:4]) > 1


def _serial(result: FitResult, residuals: Residuals) -> Iterator[str]:
    rows, encoder = residuals.rows, result.predictor.encoder
    orders = [
        (f"along {feature.name!r}", option("--time", feature.name), rows.x[at])
        for feature, at in zip(encoder.features, encoder.firsts, strict=True)
        if feature.kind == "date"
    ]
    orders.append(("in the order of the rows", "--cv forward", rows.positions_or_places()))
    ranks = np.empty(len(rows))
    ranks[np.argsort(residuals.studentized)] = np.arange(len(rows)) - (len(rows) - 1) / 2
    for where, flag, times in orders:
        # Rows of one time are shuffled by their keys, so that the table's order does not count.
        ordered = (
            ranks[np.lexsort((rows.keys(0), times))]
            if flag != "--cv forward"
            else ranks[times.argsort()]
        )
        correlation = ordered[1:] @ ordered[:-1] / (ordered @ ordered or 1)
        if correlation > max(_CORRELATED, _CRITICAL_Z / len(rows) ** 0.5):
            yield (
                f"The residuals follow each other {where} (correlation {correlation:.2f}), so the "
                "stated error holds only between the training rows. A forecast beyond them may "
                f"miss by far more: to choose and score by forecasting, add {flag}."
            )
            return
