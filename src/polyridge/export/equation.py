"""The equation that the terminal and the report print."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from ..features.columns import BLANK, Feature
from ..features.transforms import Transform
from ..model.fit_result import FitResult
from .quoting import named, quoted
from .readable import Form, readable_forms

# Nobody reads more terms than this.
MAX_TERMS = 60


def equation(result: FitResult, most_terms: int = MAX_TERMS) -> list[str]:
    """The equation on one line, then a line starting with "where" for each symbol it needs.

    A curve in pieces has a line for each, which ends with "for" and its stretch.
    """
    advice = "Save the model, and `polyridge export` writes it out."
    if result.n_terms > most_terms:
        return [f"The equation has {result.n_terms:,} terms, too many to print. {advice}"]
    forms = readable_forms(result)
    # Centring a short equation brings back the terms that it left out.
    if sum(len(form.terms) for form in forms) > most_terms + 1:
        return [f"These {result.n_terms} terms cancel too far to be printed as they are. {advice}"]
    encoder = result.predictor.encoder
    symbols = [symbol for feature in result.features for symbol in _symbols(feature)]
    left = _transformed(named(result.target), encoder.target_transform)
    letters = iter(_letters(result, sum(len(_centred(form)) for form in forms)))
    lines, notes = [], []
    for form, stretch in zip(forms, _stretches(result), strict=True):
        own = [f"({symbol})" if symbol.startswith("1/") else symbol for symbol in symbols]
        for at in _centred(form):
            centre, shifted, own[at] = form.centre[at], own[at], next(letters)
            if centre:
                shifted = f"({shifted} {'-' if centre > 0 else '+'} {_number(abs(centre))})"
            notes.append(f"where {own[at]} = {shifted} / {_number(form.half[at])}")
        lines.append(f"{left} = {_right_side(form, own)}{stretch}")
    # A falling transform puts the pieces in the reverse of the feature's own order.
    lines = lines[::-1] if _is_reversed(result) else lines
    return [*lines, *notes, *_explanations(result, forms, symbols)]


def fill_rule(result: FitResult, feature: Feature, name: Callable[[str], str]) -> str:
    """What stands for a blank in a feature that has `fill_slopes`."""
    assert feature.fill is not None and feature.fill_range is not None
    rule = _number(feature.fill)
    for other, slope in feature.fill_slopes:
        mean = result.predictor.encoder.fills[other]
        centred = (
            f"{name(result.features[other].name)} {'+' if mean < 0 else '-'} {_number(abs(mean))}"
        )
        rule += f" {'-' if slope < 0 else '+'} {_number(abs(slope))}*({centred})"
    lower, upper = map(_number, feature.fill_range)
    return f"{rule}, without any term that is blank too, and kept within {lower} to {upper}"


def _symbols(feature: Feature) -> list[str]:
    """How each of the feature's inputs is written."""
    name = named(feature.name)
    if feature.kind == "text":
        levels = feature.levels[1:]
        return [
            f"blank({name})" if each == BLANK else f"[{name}={quoted(each)}]" for each in levels
        ]
    return [_transformed(name, feature.transform), *[f"blank({name})"] * feature.marks_blanks]


def _transformed(name: str, transform: Transform | None) -> str:
    return transform.label(name) if transform else name


def _used(form: Form) -> list[int]:
    return sorted({at for term in form.terms for at, _ in term})


def _centred(form: Form) -> list[int]:
    return [at for at in _used(form) if form.centre[at] != 0 or form.half[at] != 1]


def _is_reversed(result: FitResult) -> bool:
    transform = result.features[0].transform
    return transform is not None and not transform.increasing


def _stretches(result: FitResult) -> list[str]:
    """For each of the predictor's pieces, the words that say where it holds."""
    if len(result.predictor.pieces) == 1:
        return [""]
    feature, pieces = result.features[0], result.piece_equations or ()
    found = [
        f"   for {feature.written(piece.lower)} {'<' if at else '<='} {named(feature.name)} "
        f"<= {feature.written(piece.upper)}"
        for at, piece in enumerate(pieces)
    ]
    return found[::-1] if _is_reversed(result) else found


def _right_side(form: Form, symbols: Sequence[str]) -> str:
    """The terms in scikit-learn's order: by degree, and then the earlier inputs first."""
    right = ""
    for term in sorted(form.terms, key=lambda t: (sum(k for _, k in t), [(at, -k) for at, k in t])):
        value, factors = (
            form.terms[term],
            [_factor(symbols[at], k, form.chebyshev) for at, k in term],
        )
        sign = (" - " if value < 0 else " + ") if right else "-" * (value < 0)
        right += sign + "*".join([_number(abs(value)), *factors])
    return right or "0"


def _explanations(
    result: FitResult, forms: Sequence[Form], symbols: Sequence[str]
) -> Iterator[str]:
    encoder = result.predictor.encoder
    if any(k > 1 for form in forms if form.chebyshev for term in form.terms for _, k in term):
        yield "where Tk(t) = cos(k*acos(t)), the Chebyshev polynomial of degree k"
    used = sorted({at for form in forms for at in _used(form)})
    numeric = [result.features[encoder.owners[at]] for at in used if not encoder.indicators[at]]
    transforms = [encoder.target_transform, *(feature.transform for feature in numeric)]
    if any(transform and transform.kind == "log" for transform in transforms):
        yield "where log is the natural logarithm"
    for feature in numeric:
        if feature.kind == "date":
            yield f"where {named(feature.name)} is in days since 1970-01-01"
    plain = [feature for feature in numeric if not feature.fill_slopes]
    if fills := [f"{_number(f.fill)} in {named(f.name)}" for f in plain if f.fill is not None]:
        yield f"where a blank counts as {', '.join(fills)}"
    for feature in numeric:
        if feature.fill_slopes:
            rule = fill_rule(result, feature, named)
            yield f"where a blank in {named(feature.name)} counts as {rule}"
    marks = [symbols[at] for at in used if encoder.indicators[at]]
    if blanks := [mark for mark in marks if mark.startswith("blank(")]:
        yield f"where a mark such as {blanks[0]} is 1 if that cell is blank, and 0 if not"
    if brackets := [mark for mark in marks if mark.startswith("[")]:
        yield f"where a bracket such as {brackets[0]} is 1 if it holds, and 0 if not"


def _letters(result: FitResult, n_letters: int) -> list[str]:
    """u, or u1, u2, …, unless a column has such a name."""
    taken = {result.target, *(feature.name for feature in result.features)}
    endings = [""] if n_letters == 1 else [str(at + 1) for at in range(n_letters)]
    choices = ([letter * n + ending for ending in endings] for n in count(1) for letter in "uvw")
    return next(letters for letters in choices if taken.isdisjoint(letters))


def _factor(symbol: str, degree: int, chebyshev: bool) -> str:
    if degree == 1:
        return symbol
    return f"T{degree}({symbol})" if chebyshev else f"{symbol}^{degree}"


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
