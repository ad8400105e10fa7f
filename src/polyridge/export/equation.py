"""The equation that the terminal and the report print."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, groupby

import numpy as np

from ..features.columns import BLANK, Feature
from ..model.fit_result import FitResult
from ..model.predictor import Predictor
from ..model.raw import edges_of
from ..model.rewriting import Polynomial
from ..model.spelling import Speller, number
from ..terms import tree
from .quoting import named, quoted
from .readable import readable

# Nobody reads more terms than this.
MAX_TERMS = 60


def equation(result: FitResult, most_terms: int = MAX_TERMS) -> list[str]:
    """The equation on one line, then a line starting with "where" for each symbol it needs.

    A curve in pieces has a line for each, which ends with "for" and its stretch.
    """
    advice = "Save the model, and `polyridge export` writes it out."
    if result.n_terms > most_terms:
        return [f"The equation has {result.n_terms:,} terms, too many to print. {advice}"]
    if (found := readable(result, most_terms)) is None:
        return [f"Written out, the equation has too many terms to print. {advice}"]
    predictor, transform = result.predictor, result.predictor.encoder.target_transform
    places = sorted({at for _, terms in found.pieces for term in terms for at in term})
    used = [found.inputs[at] for at in places]
    speller = Speller(predictor.encoder, named, _level)
    scaled = list(dict.fromkeys(filter(None, map(_scaled, used))))
    letters = dict(zip(scaled, _letters(result, len(scaled)), strict=True))
    notes = [
        f"where {letter} = {_centred(speller, own.left)} / {speller(own.right)}"
        for own, letter in letters.items()
    ]
    speller.letters.update(letters.items())
    left = transform.label(named(result.target)) if transform else named(result.target)
    lines = [f"{left} = {_right_side(own, found.inputs, speller)}" for _, own in found.pieces]
    if (mark := found.pieces[0][0]) and isinstance(mark.selector, tree.Stretch):
        lines = list(_with_stretches(predictor, mark.selector, lines))
    return [*lines, *notes, *_explanations(result, used, speller, left)]


def fill_rule(predictor: Predictor, feature: Feature, name: Callable[[str], str]) -> str:
    """What stands for a blank in a feature that has `fill_slopes`."""
    assert feature.fill is not None and feature.fill_range is not None
    rule = number(feature.fill)
    for other, slope in feature.fill_slopes:
        mean, own = predictor.encoder.fills[other], name(predictor.features[other].name)
        centred = f"{own} {'+' if mean < 0 else '-'} {number(abs(mean))}"
        rule += f" {'-' if slope < 0 else '+'} {number(abs(slope))}*({centred})"
    lower, upper = map(number, feature.fill_range)
    return f"{rule}, without any term that is blank too, and kept within {lower} to {upper}"


def bounds_in_words(bounds: Sequence[float]) -> str:
    """Such as "at least 0 and at most 5". Empty if there are none."""
    ends = zip(("at least", "at most"), bounds, strict=True)
    return " and ".join(f"{words} {end:.12g}" for words, end in ends if np.isfinite(end))


def _level(name: str, level: str) -> str:
    return f"blank({name})" if level == BLANK else f"[{name}={quoted(level)}]"


def _scaled(node: tree.Node) -> tree.Operation | None:
    """The quotient (x − centre) / half that an input is, or is a Chebyshev polynomial of."""
    if isinstance(node, tree.Variable):
        return _scaled(node.value)
    if isinstance(node, tree.Operation):
        return _scaled(node.right) if node.sign == "T" else node
    return None


def _centred(speller: Speller, node: tree.Node) -> str:
    match node:
        case tree.Sum((x, tree.Number(shift))):
            return f"({speller.factor(x)} {'-' if shift < 0 else '+'} {number(abs(shift))})"
    return speller.factor(node)


def _with_stretches(predictor: Predictor, stretch: tree.Stretch, lines: list[str]) -> Iterator[str]:
    """Each piece's line with the words that say where it holds, in the feature's own order."""
    feature = predictor.features[predictor.encoder.owners[tree.place_of(stretch)]]
    for at, (ends, line) in enumerate(
        sorted(zip(edges_of(predictor, stretch), lines, strict=True))
    ):
        lower, upper = map(feature.written, ends)
        yield f"{line}   for {lower} {'<' if at else '<='} {named(feature.name)} <= {upper}"


def _right_side(terms: Polynomial, inputs: Sequence[tree.Node], speller: Speller) -> str:
    """The terms in scikit-learn's order: by degree, and then the earlier inputs first."""

    def ranks(term: Sequence[int]) -> list[tuple[int, int]]:
        return sorted((tree.place_of(inputs[at]), at) for at in term)

    def degree(term: Sequence[int]) -> int:
        """Hinges and waves come after the powers."""
        late = any(isinstance(own := inputs[at], tree.Variable) and own.role == "f" for at in term)
        return len(term) + MAX_TERMS * late

    right = ""
    for term in sorted(terms, key=lambda term: (degree(term), ranks(term))):
        factors = [number(abs(terms[term]))]
        for (_, at), run in groupby(ranks(term)):
            power = len(list(run))
            factors.append(speller.factor(inputs[at]) + f"^{power}" * (power > 1))
        negative = terms[term] < 0
        right += ((" - " if negative else " + ") if right else "-" * negative) + "*".join(factors)
    return right or "0"


def _explanations(
    result: FitResult, used: Sequence[tree.Node], speller: Speller, left: str
) -> Iterator[str]:
    predictor, encoder = result.predictor, result.predictor.encoder
    if any(isinstance(own, tree.Operation) and own.sign == "T" for own in used):
        yield "where Tk(t) = cos(k*acos(t)), the Chebyshev polynomial of degree k"
    variables = sorted(set(map(tree.place_of, used)))
    numeric = [result.features[encoder.owners[at]] for at in variables if not encoder.coded[at]]
    transforms = [encoder.target_transform, *(feature.transform for feature in numeric)]
    if any(transform and transform.kind == "log" for transform in transforms):
        yield "where log is the natural logarithm"
    for feature in numeric:
        if feature.kind == "date":
            yield f"where {named(feature.name)} is in days since 1970-01-01"
    # An automatic call can fill any blank, which is worth a line only where training had some.
    plain = [f for f in numeric if not f.fill_slopes and (f.marks_blanks or not result.automatic)]
    if fills := [f"{number(f.fill)} in {named(f.name)}" for f in plain if f.fill is not None]:
        yield f"where a blank counts as {', '.join(fills)}"
    for feature in numeric:
        if feature.fill_slopes:
            rule = fill_rule(predictor, feature, named)
            yield f"where a blank in {named(feature.name)} counts as {rule}"
    marks = [speller(own) for own in used if isinstance(own, tree.Mark)]
    if blanks := [mark for mark in marks if mark.startswith("blank(")]:
        yield f"where a mark such as {blanks[0]} is 1 if that cell is blank, and 0 if not"
    if brackets := [mark for mark in marks if mark not in blanks]:
        yield f"where a bracket such as {brackets[0]} is 1 if it holds, and 0 if not"
    if weekdays := [mark for mark in marks if "%7==" in mark]:
        yield f"where {weekdays[0][1:].rpartition('==')[0]} is the weekday, from 0 for Monday"
    if bounds := bounds_in_words(predictor.bounds):
        yield f"where {left} is then kept {bounds}"


def _letters(result: FitResult, n_letters: int) -> list[str]:
    """u, or u1, u2, …, unless a column has such a name."""
    taken = {result.target, *(feature.name for feature in result.features)}
    endings = [""] if n_letters == 1 else [str(at + 1) for at in range(n_letters)]
    choices = ([letter * n + ending for ending in endings] for n in count(1) for letter in "uvw")
    return next(letters for letters in choices if taken.isdisjoint(letters))
