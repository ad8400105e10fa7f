"""A fit as text: the answer, the error to expect, what was chosen, and then the details."""

from collections.abc import Sequence

from ..export.equation import equation
from ..model.analysis.inverse import turning_remark
from ..model.fit_result import Chosen, FitResult
from ..model.model_set import some_of
from ..notes.local_error import relative_error
from ..notes.sentences import briefly, errors_to_expect, headline, held_out_scheme, residual_figures
from ..support.text import printable
from . import tables

# An automatic fit's summary fits on one screen, unless more is asked for.
_SCREEN_LINES = 30
# It lists this many effects at least and at most, as there is room.
_FEWEST_EFFECTS, _MOST_EFFECTS = 3, 8
# An equation of up to this many terms can be read, and half as many signed with standard errors.
_FEW_TERMS = 12
# Of more features than this, only the first few are named.
_FEW_FEATURES = 20
# Standards fill at most a plate of 96 wells, and a calibration follows them at least this well.
_MOST_STANDARDS, _CALIBRATION_R2 = 96, 0.9


def summary_text(result: FitResult, verbose: bool = False) -> str:
    """A plain call shows all that `verbose` does, since its table by degree is the lesson."""
    full = verbose or not result.automatic
    answer = [headline(result)]
    if full or result.max_terms or len(result.features) == 1 or result.n_terms <= _FEW_TERMS:
        answer += [f"  {line}" for line in equation(result)]
    errors, chosen, details = (
        errors_to_expect(result),
        chosen_lines(result.choices),
        _details(result, verbose),
    )
    coefficients = tables.coefficients(result, _FEW_TERMS if full else _FEW_TERMS // 2)
    if full:
        effects = tables.effects(result, len(result.features) if verbose else _MOST_EFFECTS)
        search = tables.by_terms(result) or tables.by_degree(result)
        return paragraphs(answer, effects, errors, chosen, search, coefficients, details)

    def room(*parts: list[str]) -> int:
        """The lines that are left for one more paragraph."""
        return _SCREEN_LINES - sum(len(part) + 1 for part in parts if part)

    n_effects = min(_MOST_EFFECTS, room(answer, errors, chosen, details) - 2)
    effects = tables.effects(result, max(_FEWEST_EFFECTS, n_effects))
    if len(coefficients) > room(answer, effects, errors, chosen, details):
        coefficients = []
    return paragraphs(answer, effects, errors, chosen, coefficients, details)


def paragraphs(*parts: list[str]) -> str:
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def chosen_lines(choices: Sequence[Chosen]) -> list[str]:
    lines = [f"  {own.why}" + f" ({own.flag})" * bool(own.flag) for own in choices]
    pinned = any(own.flag for own in choices)
    return (
        ["Chosen, and what pins it:" if pinned else "Choices and notes:", *lines] if lines else []
    )


def _details(result: FitResult, verbose: bool) -> list[str]:
    kinds = {"number": "", "date": " (date)", "text": " ({} levels)"}
    features = [f.name + kinds[f.kind].format(len(f.levels)) for f in result.features]
    set_aside, encoder = result.diagnostics.set_aside, result.predictor.encoder
    named = f" (row{'s' * (set_aside > 1)} {some_of([f'{row:,}' for row in result.set_aside])})"
    rows = f"{result.rows - set_aside:,} fitted"
    rows += f", {set_aside:,} set aside{named * bool(result.set_aside)}" * bool(set_aside)
    rows += f", {result.test_rows:,} for testing" * bool(result.test_rows)
    rows += f", {result.dropped_rows:,} left out for a missing value" * bool(result.dropped_rows)
    lines = {
        "Target": result.target,
        "Features": ", ".join(features)
        if verbose or len(features) <= _FEW_FEATURES
        else some_of(features),
        "Weights": result.weighted_by and f"{result.weighted_by} (every score is weighted)",
        "Rows": rows,
    }
    figures = [*residual_figures(result), *_recovery(result)]
    if verbose or not result.automatic:
        lines |= {
            "Transform": ", ".join(f"{name}={kind}" for name, kind in encoder.transforms.items()),
            "Blanks": _filling(result),
            "Groups": result.groups,
            "Held out": held_out_scheme(result),
            "Noise": "varying: intervals follow the local size of the errors"
            * (result.noise != "even"),
        }
    else:
        # A table is not signed with these, and one size for errors in proportion would mislead.
        idle = ["Lack of fit", "Residual SD"] * (len(features) > 1)
        idle += ["Residual SD"] * bool(relative_error(result))
        figures = [figure for figure in figures if figure[0] not in idle]
    return [
        *(f"{label + ':':<11}{value}" for label, value in lines.items() if value),
        *(f"{label + ':':<14} {value}" for label, value in figures),
    ]


def _recovery(result: FitResult) -> list[tuple[str, str]]:
    """For a calibration: a few standards of an amount, close to a curve that does not turn."""
    few = result.rows <= _MOST_STANDARDS and (result.train.r2 or 0) > _CALIBRATION_R2
    if not (few and (worst := result.worst_recovery)):
        return []
    if result.predictor.range_of(0)[0] < 0 or turning_remark(result):
        return []
    name, stated = result.features[0].name, briefly(result, 0, worst.x)
    where = f"where {name} = {stated} is read back as {briefly(result, 0, worst.back_calculated)}"
    return [("Worst recovery", f"{worst.recovery:.4g}% in row {worst.row:,}, {where}")]


def _filling(result: FitResult) -> str:
    holed = [feature for feature in result.features if feature.marks_blanks]
    n_regressed = sum(bool(feature.fill_slopes) for feature in holed)
    if not n_regressed:
        return "filled with each column's mean, and marked" * bool(holed)
    others = ", else with the mean" * (n_regressed < len(holed))
    return f"filled by regression in {n_regressed} of {len(holed)} columns{others}, and marked"
