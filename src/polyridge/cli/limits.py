"""`polyridge limits`."""

from argparse import Namespace

from ..model.file import set_file
from ..model.model_set import ResultSet
from ..support.text import printable
from ..workflows.apply.limits import limits_of, limits_of_each, risks_of
from . import terminal
from .common import load_model


def limits(call: Namespace) -> None:
    risks, saved = (
        risks_of(call.alpha, call.beta, call.k, call.replicates),
        set_file.load(call.model),
    )
    if isinstance(saved, ResultSet) and call.level is None and call.target is None:
        each, said = limits_of_each(saved, risks)
        rows = [{"level": level, "target": target} | own for (level, target), own in each.items()]
        text = terminal.as_json({"models": rows})
        lines = [
            f"{', '.join(filter(None, key))}: "
            + ", ".join(f"{name} {_shown(x)}" for name, x in own.items())
            for key, own in each.items()
        ]
    else:
        result = load_model(call)
        found, said = limits_of(result, risks)
        text, feature = terminal.as_json(found), result.features[0].name
        notes = [f"α = {risks.alpha:g}", f"β = {risks.beta:g}", f"k = {risks.k:g}"]
        lines = [
            f"{name.capitalize() + ' limit:':<22}{feature} = {_shown(x)}  ({note})"
            for (name, x), note in zip(found.items(), notes, strict=True)
        ]
    print(text if call.json else "\n".join(map(printable, lines)))
    terminal.warn(said)


def _shown(limit: float | None) -> str:
    return "none" if limit is None else f"{limit:.4g}"
