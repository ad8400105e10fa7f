"""The sentence for each code of a `Note`, written with the command's flags.

In a field, `#row` counts rows, `names` quotes several names, and `--flag` gives a flag its value.
"""

from collections.abc import Iterable
from dataclasses import replace
from string import Formatter
from typing import Any

from ..model.fit_result import Chosen, FitResult
from ..model.model_set import some_of
from ..support.note import Note
from ..support.text import counted
from ..support.wording import option
from ..tables import listed

# What is worth knowing, and asks nothing of the user. An automatic fit lists it as a choice.
FACTS = {
    "read": "Reading {table}: {how}.",
    "column": "{sentence}",
    "incomplete": "Left out {n_rows:#row} with a missing value: {where}.",
    "incomplete_test": "Left out {n_rows:#test row} with a missing value: {where}.",
    "weightless": "Left out {n_rows:#row} of weight zero.",
    "constant": "Constant in the training rows, and so of no use as a feature: {names:names}.",
    "duplicate": "{name!r} is a duplicate of {twin!r}, so they share one effect.",
    "far_rows": "The stated error leaves out {n_rows:#row} far beyond the range of the others.",
}
_NO_BETTER = "The fit is no better than the mean of {target!r} on held-out rows (R² {r2:.3g}). "
_CHI_SQUARED = "χ² is {value:.4g} on {freedom:.4g} degrees of freedom (p = {p:.2g}). "
_AT_EDGE = (
    "The best degree, {degree}, is at the edge of the search, and the held-out error is still "
    "falling (by {fall:.2g}% in the last step). "
)
# What the user must act on.
WARNINGS = {
    # The table.
    "doubtful_reading": "Reading {table}: {how}.",
    "doubtful_column": "{sentence}",
    "fillable": "Add --missing fill to keep {n_rows:#row} with blank features.",
    "constant_target": (
        "The target {target!r} is constant, so there is nothing to fit but its value. "
        "Check that it was measured."
    ),
    "copied_target": (
        "The feature {name!r} equals the target, so the fit is trivial. Leave it out."
    ),
    "derived_target": (
        "The target {target!r} is an exact function of {names:names}, so the fit only repeats that "
        "arithmetic. If it was calculated from them, name the real inputs with --features."
    ),
    "one_row": "With one row nothing can be held out, so the fit has no honest score.",
    "too_few_rows": (
        "{n_rows:#row} are too few to validate a choice, so this is the plain fit of degree "
        "{degree}, and no error can be estimated for new rows."
    ),
    "fewer_folds": "There are too few {unit} to fill {asked:,} folds, so {used:,} were used.",
    # The residuals.
    "unrelated": _NO_BETTER + "These features do not predict it, or outliers hide the trend.",
    "unforeseeable": _NO_BETTER + "Earlier rows do not foretell the later ones.",
    "overfits": _NO_BETTER + "It overfits: use a lower degree or a larger η, or have them chosen.",
    "unconfirmed": _NO_BETTER + "With only {n_rows} rows, a trend may be there and yet not show.",
    "unsteady": _NO_BETTER + "The search did well, so look for a row far from the others.",
    "unsearched": _NO_BETTER + "Terms of a higher degree may predict it, or nothing does.",
    "outliers": (
        "Found {count:#outlier}, far from what the other rows predict: {rows:some}. "
        "Check the data there, or add --robust."
    ),
    "many_set_aside": (
        "{count:,} of {n_rows:,} rows were set aside, which is too many to be accidents. Look for "
        "what they have in common, or keep them with --no-robust."
    ),
    "lack_of_fit": (
        "Significant lack of fit (F = {f:.4g}, p = {p:.2g}): the curve misses the means of the "
        "repeated rows by more than their scatter explains. It has the wrong shape, or the "
        "repeats share an error."
    ),
    "understated": (
        _CHI_SQUARED + "The stated uncertainties are probably too small, or the curve has the "
        "wrong shape: the intervals are too narrow."
    ),
    "overstated": (
        _CHI_SQUARED
        + "The stated uncertainties are probably too large, and the intervals too wide."
    ),
    "replicates": (
        "Many rows repeat the same features. If they are replicates that share an error, the "
        "held-out scores flatter the fit. To score it on new points, add {names:--groups}."
    ),
    "follows_time": (
        "The residuals follow each other along {name!r} (correlation {correlation:.2f}), so the "
        "stated error holds only between the training rows. For a forecast, add {name:--time}."
    ),
    "follows_order": (
        "The residuals follow each other in the order of the rows (correlation {correlation:.2f}), "
        "so the stated error holds only between them. For a forecast, add --cv forward."
    ),
    "turns": "{where} The data themselves never turn: add {direction:--monotone}.",
    # A plain polynomial's search and solve.
    "undetermined": (
        "The rows do not determine all {n_terms:,} coefficients at η = 0 (too few distinct rows, "
        "or features that repeat each other or are very skewed). The fit is the limit as η → 0: "
        "of all best fits, that of the least penalty."
    ),
    "no_freedom": (
        "The fit passes through every row, so no degrees of freedom remain: there are no "
        "standard errors or intervals. More rows, or fewer terms, would give them."
    ),
    "few_values": (
        "The features have too few distinct values for degree {degree}, so the terms stop at "
        "degree {highest}. Higher ones would be left undetermined."
    ),
    "over_budget": (
        "The search stopped at degree {top}, since degree {next} has {n_terms:,} terms and the "
        "default budget is {budget:,.0f}."
    ),
    "degree_at_edge": _AT_EDGE + "A higher degree may do better: try --max-degree {next}.",
    "degree_at_limit": (
        _AT_EDGE + "A higher degree would pass the limit on terms or on the degree. "
        "Try --penalty adaptive, which picks its terms."
    ),
    "eta_at_edge": (
        "The best η, {eta:g}, is at the edge of those given, and the held-out error is still "
        "falling. Try {other} ones."
    ),
    "no_better_than_line": (
        "The fit is no better than a straight line on held-out rows (RMSE {own:.4g} against "
        "{line:.4g}). Degree 1 would do as well."
    ),
    "stand_in": (
        "Between the training rows, the exact curve or its bands swing too far for float64, so "
        "tamer ones stand in that are alike at those rows. Trust them only at values like the "
        "training rows', or use a lower degree, a larger η, or the default penalty."
    ),
    "huge_coefficients": (
        "The coefficients are so large that rounding may move a prediction by {miss:.1g}. "
        "Use a lower degree or a larger η."
    ),
    "inexact_raw": (
        "The raw coefficients do not reproduce the fit in float64. They are for reading: to "
        "compute, use predict or export, which work from the centred form."
    ),
    "few_digits": (
        "The terms are so nearly dependent that the coefficients keep few digits, as happens with "
        "skewed features or more terms than rows. That does not harm the predictions."
    ),
    "unconverged": (
        "Gradient descent has not converged after {steps:,} steps: θ is {distance:.1g} of its size "
        "from the minimum, not within {tolerance:g}. The held-out scores in the table by degree "
        "are those of the exact minimum. Use a larger η, or --solver exact."
    ),
    # Short equations, and curves of a known shape.
    "longest_equation": (
        "The search for a short equation stops at {terms} terms. "
        "For a longer one, leave out --max-terms."
    ),
    "sparse_for_tolerance": (
        "The tolerance holds at every row, but near {place} the rows are so far apart that the "
        "true value is uncertain by ±{doubt:.2g}. More rows there would confirm it."
    ),
    "noisy_for_tolerance": (
        "The tolerance holds at every row, but may not at new ones: when held out, {count:,} of "
        "{n_rows:,} rows missed by over {miss}. Add rows, or allow a tolerance that is wider "
        "than their noise."
    ),
    "against_direction": (
        "The rows are {found} on the whole, and the curve was held to be {asked}. "
        "Try {found:--monotone}."
    ),
    # Other rows than the training rows.
    "scored_outside": "{n_rows:,} of the rows lie outside the training range.",
    "scored_by_weight": "The rows are weighted by {weights!r}, as they were in the fit.",
    "refused_test": (
        "{n_rows:,} of the test rows lie outside the training range, where this model refuses to "
        "predict. They were scored along the tangent."
    ),
    "beyond_stated": (
        "The error on these rows, {found}, is {ratio:.1f} times the {stated} that the fit stated, "
        "which is more than chance explains. They are unlike the training rows: look for a drift "
        "or a wrong value, or fit again with such rows."
    ),
}


class Remark(str):
    """A note's sentence. It keeps the code, by which a set's like remarks are drawn together."""

    code: str


class _Fields(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        if format_spec.startswith("--"):
            return option(format_spec, value)
        if format_spec in ("names", "some"):
            return listed(value) if format_spec == "names" else some_of(value)
        return format(value, format_spec)


def worded(note: Note) -> Remark:
    remark = Remark(_Fields().format(FACTS.get(note.code) or WARNINGS[note.code], **note.values))
    remark.code = note.code
    return remark


def with_notes(result: FitResult, notes: Iterable[Note]) -> FitResult:
    """The result with each note among its warnings, or among an automatic fit's choices.

    A plain call chooses nothing, so whatever was left out of it is a warning.
    """
    remarks, calm = [worded(note) for note in notes], FACTS if result.automatic else ()
    facts = (Chosen(None, str(remark)) for remark in remarks if remark.code in calm)
    warnings = (remark for remark in remarks if remark.code not in calm)
    return replace(
        result, choices=(*result.choices, *facts), warnings=(*result.warnings, *warnings)
    )
