"""The comment above an export: what it takes, where it holds, and how far off it may be."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..features.columns import BLANK, Feature
from ..model.predictor import Predictor
from ..notes.sentences import honest_error, residual_figures
from ..support.text import counted
from .checking import Checked
from .equation import bounds_in_words, fill_rule
from .precision import SINGLE
from .quoting import quoted, visible
from .spellings import missing_texts
from .subject import Subject

_WIDTH = 92
# The error of an approximation may peak between the probes, by a few percent.
_BETWEEN_PROBES = 1.2
_OUTSIDE = {
    "linear": "follows the tangent from the nearest point in range",
    "continue": "continues the polynomial",
    "constant": "keeps its value at the nearest point in range",
    "error": "is {missing}",
    None: "goes on as the fit chose, and as `polyridge predict` does",
}


def header(
    subject: Subject,
    check: Checked,
    missing: str,
    dates: str,
    arguments: Sequence[str] | None = None,
    coded: bool = False,
    notes: Sequence[str] = (),
) -> list[str]:
    """The comment's lines.

    missing, dates: the language's word for no value, and its sentence on how to pass a date.
    arguments: what it calls the features. coded: whether levels are passed by number.
    notes: whatever else its user must know.
    """
    lines = opening(subject)
    for place, feature in enumerate(subject.predictor.features):
        label = quoted(feature.name)
        if arguments and arguments[place] != feature.name:
            label = f"{arguments[place]} (column {label})"
        lines += _argument(subject.predictor, place, label, coded)
    usage = [*_usage(subject, missing, dates, coded), *notes]
    return lines + paragraphs(usage, fit_errors(subject), _rounding(subject, check))


def opening(subject: Subject) -> list[str]:
    """The comment's first lines, which lead up to the list of arguments."""
    result = subject.result
    shape = f"model of {counted(len(result.predictor.expansion.coef), 'term')}"
    if result.plain is not None and not result.max_terms:
        shape = (
            "polynomial in pieces of degree up to" if result.in_pieces else "polynomial of degree"
        )
        shape += f" {result.degree}"
    # Python looks for an encoding in the first two lines, so no name may come that early.
    return [
        f"{'The inverse of a' if subject.inverse else 'A'} {shape}, fitted by polyridge. "
        f"Rows: {result.rows:,}.",
        "",
        f"{'Gives' if subject.inverse else 'Predicts'} "
        f"{quoted(subject.predictor.encoder.target)} from:",
    ]


def paragraphs(*each: Iterable[str]) -> list[str]:
    """Each sentence starts a line, and each paragraph follows an empty one."""
    lines = []
    for paragraph in each:
        lines.append("")
        for sentence in paragraph:
            lines += textwrap.wrap(sentence, _WIDTH, break_on_hyphens=False)
    return lines


def coded_levels(feature: Feature) -> list[str]:
    """The levels, in the order of their codes. A blank has none."""
    return sorted(set(feature.levels) - {BLANK})


def _argument(predictor: Predictor, place: int, label: str, coded: bool) -> Iterator[str]:
    feature = predictor.features[place]
    if feature.kind == "text":
        yield f"  {label}, {'missing or ' * (BLANK in feature.levels)}one of:"
        for code, level in enumerate(coded_levels(feature)):
            yield f"    {code} for {quoted(level)}" if coded else f"    {quoted(level)}"
        return
    lower, upper = map(feature.written, predictor.range_of(place))
    yield f"  {label}, in the range {lower} to {upper}"
    if feature.fill_slopes:
        rule = f"if it is missing, counts as {fill_rule(predictor, feature, quoted)}"
        lines = textwrap.wrap(rule, _WIDTH - 4, break_on_hyphens=False, break_long_words=False)
        yield from (f"    {line}" for line in lines)
    elif feature.fill is not None:
        yield f"    counts as {feature.written(feature.fill)} if it is missing"


def _usage(subject: Subject, missing: str, dates: str, coded: bool) -> Iterator[str]:
    result, predictor, encoder = subject.result, subject.predictor, subject.predictor.encoder
    kinds = {feature.kind for feature in encoder.features}
    if len(breaks := result.raw.pieces[1:] if result.in_pieces and result.raw.pieces else ()):
        places = ", ".join(result.features[0].written(piece.lower) for piece in breaks)
        yield f"The curve has breaks at {places}."
    if "date" in kinds:
        yield dates
    if "text" in kinds:
        yield f"Any other {'code' if coded else 'text'} predicts as the average level."
    if subject.inverse:
        yield subject.inverse.replace("{missing}", missing)
    elif kinds != {"text"}:
        outside = _OUTSIDE[predictor.extrapolation].format(missing=missing)
        yield f"Out of range, the result {outside}."
    ends = np.array(predictor.bounds)
    ends = np.where(np.isfinite(ends), encoder.decode_target(ends), ends)
    falling = encoder.target_transform and not encoder.target_transform.increasing
    if not subject.inverse and (bounds := bounds_in_words(ends[:: -1 if falling else 1].tolist())):
        yield f"The result is {bounds}."
    transforms = [(feature.name, feature.transform) for feature in encoder.features]
    transforms.append((encoder.target, encoder.target_transform))
    if applied := [each.label(quoted(name)) for name, each in transforms if each]:
        yield (
            f"The model was fitted in {', '.join(applied)}. The arguments and the result "
            "are in their columns' own units."
        )
    for name, transform in transforms[:-1]:
        if transform and transform.kind not in ("asinh", "logistic"):
            yield f"Unless {quoted(name)} is {transform.needs}, the result is {missing}."
    if encoder.fills_blanks:
        yield f"A value may be missing. Pass it as {missing}."
    else:
        yield f"If a value is missing, the result is {missing}."
    if own := missing_texts(result.na):
        yield f"These also mean that a value is missing: {', '.join(map(quoted, own))}."


def fit_errors(subject: Subject) -> Iterator[str]:
    result = subject.result
    # In ASCII, unless the user's own names are not.
    yield visible(honest_error(result)).replace("R² ", "R^2 ")
    if result.diagnostics.max_error:
        largest = dict(residual_figures(result))["Largest error"]
        yield f"Largest error on the training rows: {largest}."
    if result.tolerance is not None:
        yield f"It was fitted to a tolerance of {result.described_tolerance}."


def _rounding(subject: Subject, check: Checked) -> Iterator[str]:
    result, single = subject.result, check.precision == SINGLE
    if subject.inverse:
        yield (
            f"Worst error: {_BETWEEN_PROBES * check.inside:.2g} in range, against the exact "
            f"inverse, at {check.n_probes:,} points in {32 if single else 64}-bit floating point."
        )
        return
    yield (
        f"Rounding adds to that. It was measured against the model at {check.n_probes:,} points, "
        f"in {'32' if single else '64'}-bit floating point"
        f"{', the rounding of the arguments included' * single}."
    )
    texts_alone = all(feature.kind == "text" for feature in result.features)
    if texts_alone or result.predictor.extrapolation == "error":
        yield f"Worst error: {max(check.inside, check.outside):.2g}."
    else:
        yield (
            f"Worst error: {check.inside:.2g} in range, "
            f"and {check.outside:.2g} up to half the range's width beyond it."
        )
    worst, tolerance = result.diagnostics.max_error, result.tolerance
    if single and worst and tolerance is not None and not result.tolerance_in_percent:
        both = worst.value + check.inside
        verdict = "is within" if both <= tolerance else "may exceed"
        yield f"With the largest error that makes {both:.4g}, which {verdict} the tolerance."


def line_comment(lines: Sequence[str], mark: str) -> list[str]:
    return [f"{mark} {line}".rstrip() for line in lines]


def block_comment(lines: Sequence[str], mark: str = " *") -> list[str]:
    """A comment for C or SQL, in which no name can open or close a comment, or make a trigraph."""
    parted = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", line) for line in lines]
    return ["/*", *line_comment(parted, mark), " */"]
