"""`polyridge extremes`."""

from argparse import Namespace

from ..model.analysis.extremes import extremes as extremes_of
from ..model.analysis.inverse import written
from ..model.predictor import Predictor
from ..support.text import printable
from .common import load_model
from .terminal import as_json


def extremes(call: Namespace) -> None:
    predictor = load_model(call).predictor
    found = extremes_of(predictor)
    if call.json:
        print(as_json(found))
        return
    for name, extreme in found.items():
        at = ", ".join(_shown(predictor, *each) for each in enumerate(extreme["at"].values()))
        value = f"{predictor.encoder.target} = {extreme['value']:.7g}"
        print(printable(f"{name.capitalize()}: {value} at {at}"))


def _shown(predictor: Predictor, place: int, value: float | str) -> str:
    """A feature and its value, with a word where the range is what stopped it."""
    feature = predictor.features[place]
    if isinstance(value, str):
        return f"{feature.name} = {value}"
    lower, upper = predictor.range_of(place)
    text = written(predictor, place, value)
    return f"{feature.name} = {text}" + " (end of its range)" * (not lower < value < upper)
