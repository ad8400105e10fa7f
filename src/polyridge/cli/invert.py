"""`polyridge invert`."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial

from ..model import inverse
from ..pipeline.predicting import interval_remarks
from ..support.checks import number
from ..support.text import printable
from . import terminal
from .common import as_json, interval_level, load_model


def invert(call: Namespace) -> None:
    result, level, y = load_model(call), interval_level(call), number("Y", call.y)
    roots, feature = inverse.invert(result, y, level), result.features[0]
    if call.json:
        print(as_json({"solutions": [asdict(root) for root in roots]}))
    elif not roots:
        print("No solution in the training range.")
    shown = partial(feature.written, within=result.predictor.domain.half[0] / 1e6)
    for root in () if call.json else roots:
        line = f"{feature.name} = {shown(root.x)}"
        if level is not None and result.predictor.uncertainty is not None:
            ends = ("unbounded" if end is None else shown(end) for end in (root.lower, root.upper))
            line += f"  ({level * 100:g}% interval: {' to '.join(ends)})"
        print(printable(line))
    said = interval_remarks(result.predictor, has_weight=False) if level else []
    terminal.warn(inverse.remarks(result, y, roots) + said)
