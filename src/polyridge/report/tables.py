"""The page's tables, as rows of text. The first row holds the headings."""

from ..model.fit_result import FitResult
from ..notes.sentences import rounded
from .candidates import term_name
from .profiles import held_inputs, ranked_places
from .words import range_of, rmse_name, value_of

Cells = list[list[str]]
# A table's id, its title, its cells, and a remark under it.
Titled = tuple[str, str, Cells, str]

# Longer lists of outliers are cut here, and more coefficients than this are not read one by one.
_MOST_OUTLIERS, _FEW_COEFFICIENTS = 20, 12


def held_values(result: FitResult) -> dict[str, str]:
    """The value at which each feature is held while another's effect is drawn."""
    held, values = held_inputs(result)[:, None], {}
    for place, feature in enumerate(result.features):
        if feature.kind == "text":
            values[feature.name] = feature.levels[0] or "(blank)"
        else:
            value = float(result.predictor.encoder.decode(place, held)[0])
            values[feature.name] = value_of(result, place, value)
    return values


def features(result: FitResult) -> Cells:
    """Every feature, however many the charts leave out."""
    held, rises = held_values(result), {entry.feature: entry.rise for entry in result.importance}
    table = [["Feature", "Range", "Held at", *[f"Rise in {rmse_name(result)}"] * bool(rises)]]
    for place in ranked_places(result):
        name = result.features[place].name
        rise = [rounded(rises[name], 3) if name in rises else ""] if rises else []
        table.append([name, range_of(result, place), held[name], *rise])
    return table


def of_model(result: FitResult) -> list[Titled]:
    """Those of the pieces, the coefficients and the outliers that the model has."""
    found = (_pieces(result), _coefficients(result), _outliers(result))
    return [table for table in found if table]


def _pieces(result: FitResult) -> Titled | None:
    if not result.piece_equations:
        return None
    feature = result.features[0]
    table = [["Piece", "From", "To", "Degree"]]
    for number, piece in enumerate(result.piece_equations, 1):
        ends = map(feature.written, (piece.lower, piece.upper))
        table.append([str(number), *ends, str(piece.degree)])
    return (
        "pieces",
        "Pieces",
        table,
        f"Each is a polynomial over its own stretch of {feature.name}.",
    )


def _coefficients(result: FitResult) -> Titled | None:
    powers, values, errors = result.powers, result.coefficients, result.standard_errors
    if powers is None or values is None or errors is None:
        return None
    if not 0 < len(values) <= _FEW_COEFFICIENTS:
        return None
    table = [["Term", "Coefficient", "Standard error"]]
    for term, value, error in zip(powers, values.tolist(), errors.tolist(), strict=True):
        table.append([term_name(result.inputs, term), f"{value:.7g}", f"{error:.3g}"])
    transform = result.predictor.encoder.target_transform
    remark = f"These give {transform.label(result.target)}. " if transform else ""
    remark += "The errors take the choice of terms" + " and the penalty" * bool(result.eta)
    return "errors", "Coefficients and their errors", table, f"{remark} as given."


def _outliers(result: FitResult) -> Titled | None:
    found = result.diagnostics
    if not found.outliers:
        return None
    table = [["Row", "Actual − predicted"]]
    table += [[f"{own.row:,}", rounded(own.residual, 4)] for own in found.outliers[:_MOST_OUTLIERS]]
    remark = "Rows far from what the others predict, counted from 1 among the data rows. "
    remark += "The fit set them aside." if result.robust else "The fit still uses them."
    if len(found.outliers) > _MOST_OUTLIERS:
        remark += f" These are the worst {_MOST_OUTLIERS} of {len(found.outliers):,}."
    remark += " Only a sample of the rows was checked." * found.sampled
    return "outliers", "Outliers", table, remark
