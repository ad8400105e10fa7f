"""A fit's figures in sentences, which the terminal and the report share."""

import math

from ..model.fit_result import FitResult
from ..model.scores import Score
from ..support.text import counted
from .local_error import relative_error, shortfall

# Below this held-out R², a fit's RMSE is within 1% of the mean's.
_LEAST_R2 = 0.02
# Beyond this, a logarithm's error is far larger upwards than downwards, and is given as a factor.
_MOST_IN_PERCENT = 0.5
# Errors at the two ends are rough estimates, and are told apart from this ratio on.
_UNEVEN = 1.5
_TIME_UNITS = (
    (365.25, "years"),
    (1, "days"),
    (1 / 24, "hours"),
    (1 / 1440, "minutes"),
    (1 / 86400, "seconds"),
)


def headline(result: FitResult) -> str:
    terms = counted(result.n_terms, "term")
    rows = counted(result.rows - result.diagnostics.set_aside, "row")
    if pieces := result.raw.pieces:
        degrees = ", ".join(str(piece.degree) for piece in pieces)
        model = f"{counted(len(pieces), 'piece')} of degree {degrees}"
    elif result.max_terms:
        model = f"A short equation of degree {result.degree}"
    elif result.automatic and (result.plain is None or result.predictor.encoder.transforms):
        return f"A model of {result.target} with {terms}, fitted to {rows}."
    elif result.penalty == "adaptive":
        model = f"Learned terms up to degree {result.degree} (adaptive penalty)"
    else:
        model = f"Degree {result.degree}"
    if result.tolerance is not None:
        model += f", by minimax to a tolerance of {result.described_tolerance}"
    elif result.penalty != "adaptive" and not (result.max_terms or result.automatic):
        model += f" with η = {result.eta:g} ({result.penalty} penalty)"
    return f"{model}, {terms}, fitted to {rows}."


def honest_score(result: FitResult) -> Score | None:
    """The best evidence that the fit has of its error on new rows."""
    # A line through two points needs both of them, so holding one out says nothing of it.
    if result.rows <= 3 and result.predictor.uncertainty is None:
        return None
    return result.nested or result.cv


def beats_the_mean(result: FitResult) -> bool:
    """False if the target is constant, or if held-out rows show that it is not predicted."""
    score = honest_score(result)
    return result.y_deviation > 0 and (score is None or score.r2 is None or score.r2 >= _LEAST_R2)


def honest_error(result: FitResult) -> str:
    return " ".join(errors_to_expect(result))


def errors_to_expect(result: FitResult) -> list[str]:
    """A sentence for each kind of new row. A further kind is one more function in this list."""
    kinds = (
        *(_error_on_new_rows, _error_of_all_rows, error_at_the_ends),
        *(_forecast_error, _error_on_new_families, _test_error, _back_transform),
    )
    return [sentence for kind in kinds if (sentence := kind(result))]


def _error_on_new_rows(result: FitResult) -> str:
    new = "later rows" if result.forward else "new rows" if result.groups is None else "new groups"
    weighted = f", weighted by {result.weighted_by}" if result.weighted_by else ""
    if (score := honest_score(result)) is None:
        why = "This model has no held-out score"
        why = "Nothing could be held out" if result.folds < 2 or result.rows <= 3 else why
        return (
            f"{why}, so no error can be estimated for {new}; "
            f"on the training rows{weighted}, {in_words(result.train)}."
        )
    source = "nested cross-validation"
    if result.nested is None:
        chosen = result.automatic or result.penalty == "adaptive" or len(result.by_degree) > 1
        source = "cross-validation" + ", which flatters its own winner" * chosen
    size, measure = rounded(score.rmse, 4), f"RMSE{weighted}"
    if not result.forward and (share := relative_error(result)):
        measure, size = f"at a typical row; RMSE {size}{weighted}", percent(share)
        if share > _MOST_IN_PERCENT and result.predictor.encoder.target_transform:
            size = f"a factor of {rounded(math.exp(min(share, 700)), 2)}"
    fit = "" if score.r2 is None else f", R² {r2_text(score)}"
    apart = ", outliers apart" * bool(result.diagnostics.set_aside)
    reach = " That is for forecasts as far ahead as one fold reaches; further ones miss by more."
    return (
        f"Expect an error of about {size} in {result.target} on {new}{apart} "
        f"({measure}{fit}; from {source}).{reach * result.forward}"
    )


def _error_of_all_rows(result: FitResult) -> str:
    of_all, rows = result.nested_all, "row" if result.diagnostics.set_aside == 1 else "rows"
    if of_all is None or result.nested is None or of_all.rmse == result.nested.rmse:
        return ""
    return f"With the {rows} set aside counted too, the RMSE is {rounded(of_all.rmse, 4)}."


def _forecast_error(result: FitResult) -> str:
    if (score := result.forecast) is None or score.days is None:
        return ""
    size, unit = next((pair for pair in _TIME_UNITS if score.days >= 2 * pair[0]), _TIME_UNITS[-1])
    return (
        f"That is between the rows. For a forecast up to {rounded(score.days / size, 2)} {unit} "
        f"past the last {score.feature}, expect an RMSE of about {rounded(score.rmse, 4)}."
    )


def _error_on_new_families(result: FitResult) -> str:
    if (score := result.new_families) is None:
        return ""
    return (
        f"Many rows repeat all their features but {score.feature}. For a new combination of the "
        f"others, expect an RMSE of about {rounded(score.rmse, 4)}."
    )


def _test_error(result: FitResult) -> str:
    return f"On the {result.test_rows:,} test rows: {in_words(result.test)}." if result.test else ""


def _back_transform(result: FitResult) -> str:
    transform = result.predictor.encoder.target_transform
    if transform is None or (found := shortfall(result)) is None:
        return ""
    prediction, mean = found
    gap = abs(mean - prediction)
    size = percent(gap / abs(mean)) if relative_error(result) else rounded(gap, 2)
    return (
        f"A prediction is the plain back-transform of {transform.label(result.target)}, and "
        f"typically lies {size} {'below' if prediction < mean else 'above'} the mean."
    )


def error_at_the_ends(result: FitResult) -> str:
    """Empty unless the error depends on where a row lies."""
    ends = result.diagnostics.end_errors
    if not ends or max(end.error for end in ends) <= _UNEVEN * min(end.error for end in ends):
        return ""
    feature = result.features[0]
    if len(result.features) == 1 and feature.kind != "text":
        places = [f"at {feature.name} = {briefly(result, 0, end.at)}" for end in ends]
    else:
        places = [f"where the prediction is {rounded(end.at, 3)}" for end in ends]
    low, high = (f"{rounded(end.error, 3)} {at}" for end, at in zip(ends, places, strict=True))
    said, score = (
        f"It varies across the range: expect about {low}, and {high}.",
        honest_score(result),
    )
    if score and score.rmse > max(end.error for end in ends):
        said += " Those are for this fit, and the RMSE is for refits that each lacked some rows."
    return said


def residual_figures(result: FitResult) -> list[tuple[str, str]]:
    """What the training rows show, as pairs of a label and its value."""
    found, figures = result.diagnostics, []
    if worst := found.max_error:
        among = ", among the sampled rows and those at the ends of the ranges" * found.sampled
        figures.append(("Largest error", f"{rounded(worst.value, 4)} in row {worst.row:,}{among}"))
    if found.residual_sd is not None:
        left = result.rows - found.set_aside - result.freedom
        unit = f", for a weight of 1 in {result.weighted_by}" if result.weighted_by else ""
        value = f"{rounded(found.residual_sd, 4)} on {rounded(left, 4)} degrees of freedom{unit}"
        figures.append(("Residual SD", value))
    if (lack := found.lack_of_fit) and lack.is_telling(result.rows):
        freedom = ", ".join(rounded(each, 4) for each in lack.freedom)
        figures.append(("Lack of fit", f"F({freedom}) = {lack.f:.4g}, p = {lack.p:.2g}"))
    if chi := found.chi_squared:
        p = "" if chi.p is None else f", p = {chi.p:.2g}"
        figures.append(
            ("χ²", f"{chi.value:.4g} on {rounded(chi.freedom, 4)} degrees of freedom{p}")
        )
    return figures


def held_out_scheme(result: FitResult) -> str:
    """How the rows were held out. Empty if they were not."""
    if honest_score(result) is None or (result.folds < 2 and not result.forward):
        return ""
    if result.forward:
        order = result.time or ("the times given" if result.time == "" else "the table")
        return f"{counted(result.folds, 'forward fold')}, in the order of {order}"
    singly = result.folds == result.rows - result.diagnostics.set_aside
    scheme = "one row at a time" if singly else f"{result.folds:,} folds"
    return scheme + ", groups kept whole" * (result.groups is not None)


def in_words(score: Score) -> str:
    return f"RMSE {rounded(score.rmse, 5)}" + ("" if score.r2 is None else f", R² {r2_text(score)}")


def rounded(value: float, digits: int) -> str:
    """To this many significant digits, with no exponent for numbers of everyday size."""
    text = f"{value:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e9 else text


def briefly(result: FitResult, place: int, value: float) -> str:
    """A value of a numeric or date feature, to a thousandth of itself or of the range."""
    lower, upper = result.predictor.range_of(place)
    return result.features[place].written(value, min(upper - lower, abs(value)) / 1000)


def percent(share: float) -> str:
    return f"{rounded(100 * share, 2)}%"


def r2_text(score: Score | None) -> str:
    if score is None or score.r2 is None:
        return "-"
    if score.r2 < -99:
        return f"{score.r2:.2g}"
    # Near 1, show as many places as tell it from 1.
    places = next((n for n in range(4, 13) if 1 - score.r2 >= 10 ** (1 - n)), 4)
    return f"{round(score.r2, places) + 0.0:.{places}f}"
