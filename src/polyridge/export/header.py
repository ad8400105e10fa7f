"""The comment above an export: what it takes, where it holds, and how well it was checked."""

import re
from collections.abc import Sequence

from ..model.fit_result import FitResult
from .checking import N_PROBES, Checked
from .quoting import quoted

_OUTSIDE = {
    "linear": "follows the tangent from the nearest point in range",
    "continue": "continues the polynomial",
    "constant": "keeps its value at the nearest point in range",
    "error": "is {missing}",
}


def header(
    result: FitResult,
    check: Checked,
    missing: str,
    dates: str,
    arguments: Sequence[str] | None = None,
    coded: bool = False,
) -> list[str]:
    """The comment's lines.

    missing, dates: the language's word for no value, and its sentence on how to pass a date.
    arguments: what it calls the features. coded: whether levels are passed by number.
    """
    domain, kinds = (
        result.predictor.curve.series.basis.domain,
        {feature.kind for feature in result.features},
    )
    # Python looks for an encoding in the first two lines, so no name may come that early.
    lines = [
        f"A polynomial of degree {result.degree}, fitted by polyridge. Rows: {result.rows:,}.",
        "",
        f"Predicts {quoted(result.target)} from:",
    ]
    at = 0
    for place, feature in enumerate(result.features):
        label = quoted(feature.name)
        if arguments and arguments[place] != feature.name:
            label = f"{arguments[place]} (column {label})"
        if feature.kind == "text":
            lines.append(f"  {label}, one of:")
            for code, level in enumerate(sorted(feature.levels)):
                lines.append(f"    {code} for {quoted(level)}" if coded else f"    {quoted(level)}")
        else:
            lower, upper = (feature.written(float(end[at])) for end in (domain.lower, domain.upper))
            lines.append(f"  {label}, in the range {lower} to {upper}")
        at += len(feature.inputs)
    lines.append("")
    if "date" in kinds:
        lines += dates.splitlines()
    if "text" in kinds:
        lines.append(f"Any other {'code' if coded else 'text'} predicts as the average level.")
    extrapolation = result.predictor.curve.series.basis.extrapolation
    if kinds != {"text"}:
        lines.append(f"Out of range, the result {_OUTSIDE[extrapolation].format(missing=missing)}.")
    lines += [
        f"If a value is missing, the result is {missing}.",
        f"Checked against the model at {2 * N_PROBES:,} points, in 64-bit floating point.",
    ]
    if kinds == {"text"} or extrapolation == "error":
        return [*lines, f"Worst error: {max(check.inside, check.outside):.2g}."]
    return [
        *lines,
        f"Worst error: {check.inside:.2g} in range, "
        f"and {check.outside:.2g} up to half the range's width beyond it.",
    ]


def line_comment(lines: Sequence[str], mark: str) -> list[str]:
    return [f"{mark} {line}".rstrip() for line in lines]


def block_comment(lines: Sequence[str]) -> list[str]:
    """A comment for C or SQL, in which no name can open or close a comment, or make a trigraph."""
    parted = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", line) for line in lines]
    return ["/*", *line_comment(parted, " *"), " */"]
