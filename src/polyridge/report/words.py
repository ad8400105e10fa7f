"""What a page says of a fit, beyond the sentences that it shares with the terminal."""

from ..model.fit_result import FitResult
from ..model.scores import Score
from ..notes.sentences import held_out_scheme, honest_score, residual_figures, rounded
from ..support.arrays import Floats
from ..support.text import counted
from .points import Points
from .profiles import TRIMMED_FROM
from .scene import MOST_EFFECTS, Scene, is_learned, ranked_places

# Two held-out errors that differ by this factor need a word of explanation.
_FAR_APART = 1.5
# A row is told by its values of this many features, those that matter most.
_TELLING_FEATURES = 2
_BEYOND = {
    None: "Outside it predictions are flagged, and need not follow the equation.",
    "linear": "Outside it the model follows the tangent at the edge, and the equation does not.",
    "constant": "Outside it the model keeps its value at the edge, and the equation does not.",
    "continue": "Outside it the model is still this equation, but no rows support it.",
    "error": "Outside it the model refuses to predict.",
}


def subject(result: FitResult) -> str:
    names = [feature.name for feature in result.features]
    named = ", ".join(names) if len(names) <= 3 else f"{len(names):,} features"
    return f"{result.target} from {named}"


def rmse_name(result: FitResult) -> str:
    return "RMSE" if result.weighted_by is None else "weighted RMSE"


def answer(result: FitResult) -> str:
    """What was fitted and what it is worth, for a reader who knows neither η nor R²."""
    shape, score = _shape(result), result.test or honest_score(result)
    if score is None or score.r2 is None:
        return f"{shape} was fitted to {result.target}."
    held = "later rows" if result.forward else "held-out rows"
    held = "held-out groups" if result.groups is not None and not result.forward else held
    rows = "on the test rows" if result.test else f"on {held}"
    rows += f", weighted by {result.weighted_by}" * bool(result.weighted_by)
    rows += ", outliers apart" * bool(result.diagnostics.set_aside and not result.test)
    if score.r2 < 0.01:
        return f"{shape} predicts {result.target} no better than its mean does, {rows}."
    share = "over 99.9%" if score.r2 > 0.999 else f"{score.r2:.{int(score.r2 > 0.99)}%}"
    return f"{shape} accounts for {share} of the variation in {result.target}, {rows}."


def _shape(result: FitResult) -> str:
    if result.in_pieces:
        return f"A curve in {counted(len(result.raw.pieces or ()), 'piece')}"
    encoder = result.predictor.encoder
    if is_learned(result) or encoder.transforms or encoder.has_text or result.degree < 2:
        return "The model"
    return f"A polynomial of degree {result.degree}"


def facts(result: FitResult) -> list[tuple[str, str]]:
    """How the model was fitted, as pairs of a label and its value."""
    encoder, set_aside = result.predictor.encoder, result.diagnostics.set_aside
    rows = f"{result.rows - set_aside:,} fitted"
    rows += f", {set_aside:,} set aside as outliers" * bool(set_aside)
    rows += f", {result.test_rows:,} for testing" * bool(result.test_rows)
    rows += f", {result.dropped_rows:,} left out for a missing value" * bool(result.dropped_rows)
    feature = result.features[0]
    found = {
        "Rows": rows,
        "Weights": result.weighted_by and f"{result.weighted_by}; every score is weighted",
        "Groups": "the labels given" if result.groups == "" else result.groups,
        "Held out": held_out_scheme(result),
        "Transforms": ", ".join(f"{name}={kind}" for name, kind in encoder.transforms.items()),
        "Blanks": "filled, and marked" * any(own.marks_blanks for own in result.features),
        "Noise": "varying" * (result.noise != "even"),
        "Monotone": result.monotone,
        "Through": ", ".join(f"({feature.written(x)}, {y:.12g})" for x, y in result.through),
    }
    return [(label, value) for label, value in found.items() if value]


def row_figures(scene: Scene) -> list[tuple[str, str]]:
    """The terminal's figures, and where the row that they name lies."""
    figures, worst = residual_figures(scene.result), scene.result.diagnostics.max_error
    where = row_values(scene.result, scene.points, worst.row) if worst else ""
    after = {"Largest error": f", at {where}" * bool(where)}
    return [(label, value + after.get(label, "")) for label, value in figures]


def row_values(result: FitResult, points: Points, number: int) -> str:
    """Such as "x = 3". Empty if that row is not among the points."""
    return ", ".join(
        f"{result.features[place].name} = {variable_value(result, place, x)}"
        for x in points.x[:, points.numbers == number].T
        for place in ranked_places(result)[:_TELLING_FEATURES]
    )


def privacy(n_rows: int) -> str:
    said = f"This page holds the {counted(n_rows, 'row')} that it draws"
    return f"{said}: share it as you would the data." * bool(n_rows)


def scores(result: FitResult) -> list[tuple[str, str, Score]]:
    """Each score that the model has, with its name and its meaning."""
    held = "rows" if result.groups is None else "groups"
    how = "later rows, from earlier ones" if result.forward else f"{held} held out in turn"
    explored = result.exploration
    searched = is_learned(result) or result.in_pieces or result.tolerance is not None
    # A model file does not list the candidates' η.
    searched = searched or (explored.freedom.size if explored else len(result.by_degree)) > 1
    repeated = "the whole search" if searched else "the whole fit"
    # A minimax fit is chosen by its largest error, and then has the one held-out score.
    chose = searched and result.tolerance is None
    cv = None if result.cv == result.nested and not chose else result.cv
    with_bad_rows = None if result.nested_all == result.nested else result.nested_all
    named = [
        ("Training rows", "the rows that it was fitted to", result.train),
        ("Cross-validation", how + ", which also chose the winner" * chose, cv),
        ("Nested", f"{repeated}, repeated and scored on {held} that it never saw", result.nested),
        ("Nested, all rows", "the same, with the rows set aside counted too", with_bad_rows),
        ("Test rows", "rows kept apart from the start", result.test),
    ]
    return [(name, meaning, score) for name, meaning, score in named if score]


def disagreement(result: FitResult) -> str:
    """Why two held-out scores of one model are far apart, if they are."""
    cv, nested = result.cv, result.nested
    if cv is None or nested is None or cv.rmse <= _FAR_APART * nested.rmse:
        return ""
    said = f"The held-out scores disagree: cross-validation gives an RMSE of {rounded(cv.rmse, 4)}"
    said += f", and the nested score {rounded(nested.rmse, 4)}"
    if not is_learned(result) and result.predictor.extrapolation != "continue":
        said += ". Beyond the other rows, only the first lets the polynomial run on"
    return f"{said}. Such a gap is a sign of an unstable fit, so trust neither figure far."


def bands(result: FitResult) -> str:
    predictor = result.predictor
    if predictor.uncertainty is None:
        return "No degrees of freedom remain, so there are no bands."
    said = "The confidence band is for the curve, and the prediction band for a new row"
    if result.weighted_by and predictor.weighting:
        as_others = f", weighted by {result.weighted_by} as the others were"
        said += as_others if predictor.weighting.kind == "formula" else " of average weight"
    return f"{said}." + " Their width follows the local size of the errors." * (
        result.noise != "even"
    )


def effects(result: FitResult, most: int = MOST_EFFECTS) -> str:
    said = "A line shows how a feature moves the prediction, on average over the others."
    if result.train_sample is not None:
        said += " A dot is that feature's share in one row: interactions take it off the line."
    if result.typical is not None and result.rows >= TRIMMED_FROM:
        said += " Numbers and dates run over the middle 98% of the rows."
    if len(result.features) > most:
        said += f" These are the largest {most} of {len(result.features):,} features."
    return said


def validity(result: FitResult, where: str = "") -> str:
    """Where the equation holds, if any feature has a range. `where` follows "training range"."""
    if all(feature.kind == "text" for feature in result.features):
        return ""
    if not where and len(result.features) == 1:
        where = f", {result.features[0].name} from {range_of(result, 0)}"
    # A line is its own tangent.
    straight = result.degree <= 1 and result.predictor.extrapolation == "linear"
    beyond = _BEYOND["continue" if straight else result.predictor.extrapolation]
    return f"The equation holds over the training range{where or ' of each feature'}. {beyond}"


def range_of(result: FitResult, place: int) -> str:
    feature = result.features[place]
    if feature.kind == "text":
        return counted(len(feature.levels), "level")
    ends = result.predictor.range_of(place)
    return " to ".join(value_of(result, place, end) for end in ends)


def variable_value(result: FitResult, place: int, x: Floats) -> str:
    """What the feature at `place` holds in a row whose variables are x."""
    encoder, feature = result.predictor.encoder, result.features[place]
    first = encoder.firsts[place]
    if feature.kind == "text":
        return (*feature.levels, "(new)")[int(x[first])] or "(blank)"
    if feature.marks_blanks and x[first + 1]:
        return "(blank)"
    return value_of(result, place, float(encoder.decode(place, x[:, None])[0]))


def value_of(result: FitResult, place: int, value: float) -> str:
    """A date whole, and a number to six digits: of itself, or of its range if that is smaller."""
    feature, (lower, upper) = result.features[place], result.predictor.range_of(place)
    within = min(upper - lower, abs(value)) / 1e5
    return feature.written(value, within if feature.kind == "number" else 0)
