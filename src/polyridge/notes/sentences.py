"""A fit's figures in sentences, which the terminal and the report share."""

from ..model.fit_result import FitResult
from ..model.scores import Score
from ..support.text import counted


def headline(result: FitResult) -> str:
    terms, rows = (
        counted(result.n_terms, "term"),
        counted(result.rows - result.diagnostics.set_aside, "row"),
    )
    if result.in_pieces:
        degrees = [str(piece.degree) for piece in result.raw.pieces or ()]
        model = f"{counted(len(degrees), 'piece')} of degree {', '.join(degrees)}"
    elif result.max_terms:
        model = f"A short equation of degree {result.degree}"
    elif result.penalty == "adaptive":
        model = f"Learned terms up to degree {result.degree} (adaptive penalty)"
    else:
        model = f"Degree {result.degree}"
    if result.tolerance is not None:
        model += f", by minimax to a tolerance of {result.tolerance:g}"
    elif result.penalty != "adaptive" and not result.max_terms:
        model += f" with η = {result.eta:g} ({result.penalty} penalty)"
    return f"{model}, {terms}, fitted to {rows}."


def honest_error(result: FitResult) -> str:
    """The error to expect on new rows, from the best evidence that the fit has."""
    unseen = "later rows" if result.forward else "rows" if result.groups is None else "groups"
    new = unseen if result.forward else f"new {unseen}"
    weighted = f", weighted by {result.weighted_by}" if result.weighted_by else ""
    tested = (
        f"On the {result.test_rows:,} test rows: {in_words(result.test)}." if result.test else ""
    )
    if result.nested is not None:
        repeated = "search" if result.automatic or len(result.by_degree) != 1 else "fit repeated"
        score, source = result.nested, f"the whole {repeated}, scored on {unseen} it never saw"
    elif result.cv is not None:
        chosen = (
            result.automatic
            or len(result.by_degree) > 1
            or result.penalty == "adaptive"
            or bool(result.by_terms)
        )
        score, source = result.cv, "cross-validation" + ", which flatters its own winner" * chosen
    else:
        why = (
            "Nothing could be held out" if result.folds < 2 else "This model has no held-out score"
        )
        unknown = (
            f"{why}, so no error can be estimated for {new}; "
            f"on the training rows{weighted}, {in_words(result.train)}."
        )
        return f"{unknown} {tested}" if tested else unknown
    fit = "" if score.r2 is None else f", R² {r2_text(score)}"
    if result.weighted_by:
        opening = (
            f"The error in {result.target} on {new}{weighted}, is about {rounded(score.rmse, 4)}"
        )
    else:
        opening = f"Expect an error of about {rounded(score.rmse, 4)} in {result.target} on {new}"
    opening += ", outliers apart" * bool(result.diagnostics.set_aside)
    said = [f"{opening} (RMSE{fit}; from {source}).", error_at_the_ends(result), tested]
    if result.forward and result.nested is not None:
        said.insert(
            1, "That is for forecasts as far ahead as one fold reaches; further ones miss by more."
        )
    return " ".join(filter(None, said))


def error_at_the_ends(result: FitResult) -> str:
    """Empty unless the error depends on where a row lies."""
    ends = result.diagnostics.end_errors
    if not ends:
        return ""
    feature = result.features[0]
    if len(result.features) == 1 and feature.kind != "text":
        places = [f"at {feature.name} = {feature.written(end.at)}" for end in ends]
    else:
        places = [f"where the prediction is {rounded(end.at, 3)}" for end in ends]
    low, high = (f"{rounded(end.error, 3)} {at}" for end, at in zip(ends, places, strict=True))
    return f"It varies across the range: expect about {low}, and {high}."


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
    if result.folds < 2 and not (result.forward and result.cv):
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


def r2_text(score: Score | None) -> str:
    if score is None or score.r2 is None:
        return "-"
    if score.r2 < -99:
        return f"{score.r2:.2g}"
    # Near 1, show as many places as tell it from 1.
    places = next((n for n in range(4, 13) if 1 - score.r2 >= 10 ** (1 - n)), 4)
    return f"{round(score.r2, places) + 0.0:.{places}f}"
