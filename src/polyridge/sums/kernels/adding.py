"""Add sums that are floats, or double-doubles with their highs and lows on the first axis."""

from ...support.arrays import Floats


def add_to(total: Floats, more: Floats) -> None:
    if len(more) == 1:
        total += more
        return
    high = total[0] + more[0]
    kept = high - total[0]
    low = (total[0] - (high - kept)) + (more[0] - kept) + (total[1] + more[1])
    total[0] = high + low
    total[1] = low - (total[0] - high)
