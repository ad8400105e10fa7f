"""The lesson's six points. A sentence that judges the data is chosen by the numbers."""

import shlex

import numpy as np

from ..export.equation import equation
from ..model.fit_result import FitResult
from ..support.arrays import Floats
from ..support.text import printable
from .experiments import N_SPLITS, Findings, unseen
from .sample import seed_flag
from .section import Section, ShownCommand, ShownFormula, TextTable, cells, number, r2

# One error is clearly above another from this ratio on, and one R² below another by this much.
_CLEARLY, _DROP = 1.1, 0.05
# An error this small beside y's standard deviation is rounding.
_ROUNDING = 1e-9


def lesson(found: Findings) -> list[Section]:
    opening = Section("Overfitting, and its cure", [" ".join(found.sample.origin)])
    points = (_bending, _other_rows, _half_splits, _penalty, _descent, _choosing)
    return [opening, *(point(found) for point in points)]


def _bending(found: Findings) -> Section:
    line, exact = found.ladder[0], found.ladder[-1]
    table = [["degree", "training RMSE", "training R²", "largest coefficient"]]
    table += [[str(fit.degree), *_training(fit), number(_largest(fit))] for fit in found.ladder]
    rows = f"all m = {line.rows} rows"
    if line.test_rows:
        rows = f"just m = {line.rows} of the rows, spread along x"
    said = [f"The straight line misses these rows by {_training(line)[0]} (RMSE)."]
    if _is_exact(line):
        said = ["These rows lie on a straight line, so further powers have nothing to add."]
    elif _is_exact(exact):
        said.append(
            f"Each further power can only lower that, and at degree m − 1 = {exact.degree} the "
            "curve passes through every row."
        )
    if _largest(exact) > 10 * _largest(line) and not _is_exact(line):
        said.append(
            f"The price: the largest coefficient grows from {number(_largest(line))} to "
            f"{number(_largest(exact))}."
        )
    opening = (
        f"Take {rows}. Linear regression can follow a curve if it is given x², x³ and so on as "
        "further attributes. The highest power is the degree."
    )
    return Section("1. Powers of x bend the line", [opening, TextTable(table), " ".join(said)])


def _other_rows(found: Findings) -> Section:
    exact = found.ladder[-1]
    if exact.test_rows:
        rows = f"the {exact.test_rows:,} other row{'s' * (exact.test_rows != 1)}"
        how = f"Score the same fits on {rows}, which they never saw."
    else:
        how = "No rows are left over, so leave out each in turn, and predict it from the rest."
    table = [["degree", "training RMSE", "RMSE on other rows", "R² on other rows"]]
    table += [[str(fit.degree), _training(fit)[0], *cells(unseen(fit))] for fit in found.ladder]
    best = min(found.ladder, key=_unseen_error)
    top = next((fit for fit in reversed(found.ladder) if unseen(fit)), best)
    said = f"Degree {exact.degree} needs every row, so it cannot be tested. " * (top is not exact)
    if _is_exact(found.ladder[0]) and _unseen_error(best) <= _ROUNDING * exact.y_deviation:
        said += "The other rows lie on the same line: there is no noise to be misled by."
    elif _unseen_error(top) > _CLEARLY * _unseen_error(best):
        said += (
            f"Degree {top.degree} misses its own rows by {_training(top)[0]}, but the others by "
            f"{number(_unseen_error(top))}, against {number(_unseen_error(best))} for degree "
            f"{best.degree}. That is overfitting."
        )
    else:
        said += (
            f"Here degree {top.degree} does about as well on the other rows as any, so it shows "
            "no overfitting. Its training error alone could not have told us that."
        )
    return Section(
        "2. Only other rows measure accuracy",
        [
            f"A small training error proves nothing. {how}",
            ShownFormula("RMSE = √(mean of (y − ŷ)²)      R² = 1 − Σ(y − ŷ)² / Σ(y − ȳ)²"),
            "ȳ is the mean of the training rows: predicting it scores 0, and worse scores below 0.",
            TextTable(table),
            said,
        ],
    )


def _half_splits(found: Findings) -> Section:
    train, test, (low, median, high) = found.train_r2[0], found.test_r2[0], found.spread()
    table = [["degree", "training R²", "test R²", "5%", "median", "95%"]]
    for degree, row in enumerate(zip(train, test, low, median, high, strict=True)):
        table.append([str(degree), *map(r2, row)])
    said, top = [], len(test) - 1
    if (np.diff(train) > -_ROUNDING).all():
        said.append("Training R² never falls.")
    for subject, scores in ("On the first split, test R²", test), ("The median", median):
        if np.isfinite(scores).all():
            peak = int(scores.round(9).argmax())
            course = f"{subject} is highest at degree {peak} ({r2(scores[peak])})"
            if scores[top] < scores[peak] - _DROP:
                verb = (
                    "collapses"
                    if scores[top] < min(scores[peak] / 2, scores[peak] - 0.3)
                    else "falls"
                )
                course += f", and {verb} to {r2(scores[top])} at degree {top}"
            elif peak < top:
                course += f", and is still {r2(scores[top])} at degree {top}"
            said.append(f"{course}.")
    if np.isfinite(median).all() and median[top] >= median.max() - _DROP:
        said.append(f"So on a typical half of these rows, degree {top} overfits little, if at all.")
    defined = found.test_r2[np.isfinite(found.test_r2).all(axis=1)]
    winners = np.bincount(defined.round(9).argmax(axis=1), minlength=1)
    if np.count_nonzero(winners) > 1:
        first, last = np.flatnonzero(winners)[[0, -1]]
        said.append(
            f"The best degree runs from {first} to {last} over the splits, and none wins more than "
            f"{winners.max()} of the {len(defined)}: one split says little."
        )
    half = (len(found.sample) + 1) // 2
    opening = (
        f"Split the {len(found.sample):,} rows at random: fit {half:,}, without a penalty, and "
        f"test on the rest. The first two scores are from one split. The last three are "
        f"percentiles of test R² over {N_SPLITS} splits."
    )
    if half <= top:
        opening += f" From degree {half - 1} on, {half} rows leave nothing more to fit."
    return Section(
        "3. Training and test scores part ways", [opening, TextTable(table), " ".join(said)]
    )


def _penalty(found: Findings) -> Section:
    free, tamed = found.free, found.tamed
    table = [["", "η = 0", _eta(tamed)]]
    for power, pair in enumerate(zip(_coefficients(free), _coefficients(tamed), strict=False)):
        table.append([{0: "intercept", 1: "x"}.get(power, f"x^{power}"), *map(number, pair)])
    table.append(["training RMSE", _training(free)[0], _training(tamed)[0]])
    table.append(["RMSE on other rows", cells(unseen(free))[0], cells(unseen(tamed))[0]])
    before, after = _unseen_error(free), _unseen_error(tamed)
    change = f"from {number(before)} to {number(after)}"
    said = f"The sum of θ² goes from {number(_penalized(free))} to {number(_penalized(tamed))}. "
    if not np.isfinite(before):
        said += "Without the penalty, this degree cannot even be tested on so few rows."
    elif before > _CLEARLY * after:
        said += f"The fit is worse on its own rows, and better on the others: RMSE falls {change}."
    elif after > _CLEARLY * before:
        said += f"On the other rows RMSE rises {change}: for these data, this η is too strong."
    else:
        said += (
            f"On the other rows RMSE barely moves, {change}: here this η makes little difference."
        )
    meaning = "θ are the coefficients of x, x² and so on. The intercept is never penalized."
    if found.penalty == "smooth":
        meaning = (
            "The plain powers of this x differ hugely in size or hardly in shape, so θ are the "
            "coefficients of Chebyshev polynomials over its range: the smooth penalty, which does "
            "not depend on units. The table converts them to plain powers."
        )
    return Section(
        "4. A penalty on the coefficients",
        [
            f"Go back to the {free.rows} rows, at degree {free.degree}. Make large coefficients "
            "cost something, by minimising",
            ShownFormula("J(θ) = 1/(2m)·Σ(f(x) − y)² + η·Σ θ²"),
            meaning,
            TextTable(table),
            said,
        ],
    )


def _descent(found: Findings) -> Section:
    explored = found.descended.exploration
    assert explored is not None and explored.trace is not None
    trace = explored.trace
    decades = np.searchsorted(trace.steps, [0, *10 ** np.arange(len(str(trace.steps[-1])))])
    table = [["step", "J"]]
    for place in np.union1d(decades, [len(trace.steps) - 1]):
        table.append([f"{trace.steps[place]:,}", f"{trace.costs[place]:.8g}"])
    table.append(["exact minimum", f"{trace.least_cost:.8g}"])
    said = (
        f"After {trace.steps[-1]:,} steps, θ is within {trace.distance:.0e} of the exact solution, "
        "relative to its size: the same model, found without solving any equations."
    )
    if not trace.converged:
        said = (
            f"After {trace.steps[-1]:,} steps descent has not converged: θ is still "
            f"{trace.distance:.1g} of its size from the exact solution. A larger η speeds it up."
        )
    return Section(
        "5. Gradient descent minimises J",
        [
            f"Keep degree {found.tamed.degree} and {_eta(found.tamed)}. Start at θ = 0, and step "
            f"again and again against the gradient, by {trace.step_size:.3g} times",
            ShownFormula("∂J/∂θ_j = 1/m·Σ(f(x) − y)·x_j + 2η·θ_j"),
            "Here x_j is the term that θ_j multiplies. The intercept has no 2η·θ_j.",
            TextTable(table),
            said,
        ],
    )


def _choosing(found: Findings) -> Section:
    chosen, explored = found.chosen, found.chosen.exploration
    assert explored is not None
    degree, eta = found.overfitting()
    table = [[f"η ({found.penalty} penalty)", "training RMSE", "held-out RMSE", ""]]
    for place in np.union1d(np.linspace(0, len(explored.etas) - 1, 7).astype(int), [eta]):
        errors = (number(scores.rmse[degree, place]) for scores in (explored.train, explored.cv))
        table.append([f"{explored.etas[place]:g}", *errors, "<- least" * int(place == eta)])
    free, least, flat = explored.cv.rmse[degree, [0, eta, -1]]
    dip = "Even this degree hardly overfits these rows, so η has little to cure."
    if free > _CLEARLY * least > _ROUNDING * chosen.y_deviation:
        dip = (
            f"Without a penalty this degree overfits. As η grows, the held-out error falls from "
            f"{number(free)} to {number(least)}"
        )
        too_stiff = f", and then rises to {number(flat)} as the curve goes flat."
        dip += too_stiff if flat > _CLEARLY * least else "."
    said = (
        f"The search does this for every degree up to {explored.degrees[-1]}. Of "
        f"{explored.freedom.size:,} candidates, degree {chosen.degree} "
        f"with {_eta(chosen)} wins, at a held-out RMSE of {cells(chosen.cv)[0]}. "
        "(A more flexible one wins only if it is clearly better.)"
    )
    if chosen.nested is not None:
        said += (
            " The best of many scores is partly luck, so the nested score repeats the whole search "
            "without some rows, and tests on those. It gives an RMSE of "
            f"{number(chosen.nested.rmse)} (R² {r2(chosen.nested.r2)}): the error to expect."
        )
        if chosen.nested.r2 is not None and chosen.nested.r2 < _DROP:
            said += " That is hardly better than predicting the mean, if at all."
    return Section(
        "6. The data choose η",
        [
            f"That η was a guess, and the training error cannot choose one: it is least at η = 0. "
            f"Cross-validation can. Take all {chosen.rows:,} rows, leave out each in turn, and "
            f"predict it from the rest. At degree {explored.degrees[degree]}:",
            TextTable(table),
            dip,
            said,
            ShownFormula("\n".join(map(printable, equation(chosen)))),
            *_command(found, explored.degrees[-1]),
        ],
    )


def _command(found: Findings, top_degree: int) -> list[str | ShownCommand]:
    sample, said = found.sample, "This whole search is one command"
    said += ", once the rows are saved" * bool(sample.preparation)
    if sample.differences:
        said += f". It uses {' and '.join(sample.differences)}, so its numbers will differ"
    search = ["polyridge", "fit", *sample.source, "--penalty", found.penalty]
    search += ["--max-degree", str(top_degree), *seed_flag(found.seed)]
    lines = [shlex.join(command) for command in (sample.preparation, search) if command]
    return [f"{said}:", ShownCommand("\n".join(map(printable, lines)))]


def _eta(fit: FitResult) -> str:
    return f"η = {fit.eta:g} ({fit.penalty} penalty)"


def _coefficients(fit: FitResult) -> Floats:
    assert fit.plain is not None
    return fit.plain.coef


def _largest(fit: FitResult) -> float:
    return float(np.abs(_coefficients(fit)).max())


def _penalized(fit: FitResult) -> float:
    """Σθ². The smooth penalty's θ_k multiplies T_k / 2^k."""
    assert fit.exploration is not None
    thetas = fit.exploration.thetas(0)[0] if fit.penalty == "smooth" else _coefficients(fit)
    return float(np.hypot.reduce(thetas[1:]) ** 2)


def _is_exact(fit: FitResult) -> bool:
    return fit.train.rmse <= _ROUNDING * fit.y_deviation


def _training(fit: FitResult) -> list[str]:
    rmse, share = cells(fit.train)
    return ["0" if _is_exact(fit) else rmse, share]


def _unseen_error(fit: FitResult) -> float:
    score = unseen(fit)
    return np.inf if score is None else score.rmse
