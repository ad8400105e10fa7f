"""Models to export, each with rows inside and outside its range and the model's predictions."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from itertools import combinations
from pathlib import Path

import built
import numpy as np
import pandas as pd
from export import runners

import polyridge
from polyridge.features.columns import Feature
from polyridge.features.encoder import Encoder
from polyridge.features.indicators import Indicators
from polyridge.features.transforms import Transform
from polyridge.model.predictor import Predictor
from polyridge.terms.chebyshev import Chebyshev
from polyridge.terms.design import Design
from polyridge.terms.expansion import Expansion
from polyridge.terms.harmonics import Harmonics
from polyridge.terms.levels import Levels
from polyridge.terms.polynomial.curve import Curve
from polyridge.terms.polynomial.domain import Domain
from polyridge.terms.polynomial.series import Basis, Series
from polyridge.terms.polynomial.terms import Shape, Terms
from polyridge.terms.spline import Spline
from polyridge.terms.weekdays import Weekdays

EXTRAPOLATIONS = ("linear", "continue", "constant", "error")
UNSEEN = "never seen"
ODD_NAMES = [
    *["lambda", "int", "select", "float", "min", "NAN", "errno", "predict", "_number"],
    *["a b", "a_b", "a-b", "u_a_b", "near_a_b", "2nd", "température", "温度", "ﬁ", "fi"],
    *['say "x"', "it's", "*/ end /*", "what??/", "back\\", "two\nlines", "cr\rlf", "\x1b[31m"],
    *["50% & $#{_}^~", "-- ;", "\u202eright", "coding: rot13"],
]
ODD_LEVELS = [
    '"',
    "it's",
    "*/",
    "??/",
    "\\",
    "a\nb",
    "A",
    "a",
    "a*",
    "é温",
    "x  y",
    "%{$",
    "w" * 300,
]


@dataclass(frozen=True)
class Case:
    model: polyridge.Model
    rows: list[tuple]
    expected: np.ndarray
    deviation: float

    def check(self, found):
        # A polynomial that is continued grows until float64 cannot hold 1e-9 of the deviation.
        np.testing.assert_allclose(found, self.expected, atol=1e-9 * self.deviation, rtol=self.rtol)

    @property
    def coded_rows(self):
        """The rows as C takes them."""

        def number(cell, feature):
            if isinstance(cell, str):
                levels = sorted(filter(None, feature.levels))
                return levels.index(cell) if cell in levels else -1
            return runners.days(cell) if isinstance(cell, datetime) else cell

        return [tuple(map(number, row, self.model._result.features)) for row in self.rows]

    @property
    def rtol(self):
        continued = self.model._result.predictor.extrapolation == "continue"
        return 1e-13 if continued or self.model.transforms else 4e-16


def case_of(table, model=None, **settings):
    """Fit the last column. The rows: some of the table's, its extremes, and more beyond them."""
    *names, target = table.columns
    settings = {"eta": 0, "nested": False, "cv": 2, "features": names, **settings}
    model = model or polyridge.fit(table, target, **settings)
    random, columns = np.random.default_rng(1), []
    for name in names:
        cells = [c.to_pydatetime() if isinstance(c, datetime) else c for c in table[name].tolist()]
        cells = [None if pd.isna(cell) else cell for cell in cells]
        if isinstance(cells[0], str):
            others = [UNSEEN, cells[0], cells[1], cells[2]]
        else:
            low, high = (end(c for c in cells if c is not None) for end in (min, max))
            others = [low, high, low - (high - low) / 4, high + (high - low) / 2]
            # A spreadsheet keeps 15 digits.
            others = [float(f"{v:.15g}") if isinstance(v, float) else v for v in others]
        mixed = [others[at] for at in random.integers(4, size=8)]
        missing = (name == names[-1] or "missing" in settings) and len(set(cells)) > 1
        columns.append([*cells[:14], *others, *mixed, None if missing else cells[0]])
    rows = list(zip(*columns, strict=True))
    frame = pd.DataFrame(rows, columns=names)
    if settings.get("extrapolation") != "error":
        return Case(model, rows, model.predict(frame), table[target].std(ddof=0))
    known = {name: frame[name].replace(UNSEEN, frame[name][0]) for name in names}
    refused = model.extrapolated(pd.DataFrame(known))
    expected = np.full(len(rows), np.nan)
    expected[~refused] = model.predict(frame[~refused])
    return Case(model, rows, expected, table[target].std(ddof=0))


def numbers(n_features, n_rows=200):
    random = np.random.default_rng(n_features)
    x = (random.uniform(-1, 2, (n_features, n_rows)) * 10).round(3)
    y = np.sin(x.sum(axis=0) / 9) + x[0] * x[-1] / 200 + random.normal(0, 0.3, n_rows)
    return pd.DataFrame({**{f"x{at}": column for at, column in enumerate(x)}, "y": y})


def chebyshev_wave(degree):
    """The worst case for plain powers: all of y lies in the highest Chebyshev term."""
    angles = np.random.default_rng(0).permutation(np.linspace(0, np.pi, 4 * degree))
    return pd.DataFrame({"x": (50 + 7 * np.cos(angles)).round(9), "y": np.cos(degree * angles)})


def shop(names=("day", "size", "colour", "price")):
    random = np.random.default_rng(2)
    hours = random.integers(0, 24 * 800, 240)
    size, colour = random.choice(["S", "M", "L"], 240), random.choice(["red", "blue"], 240)
    price = random.integers(1, 9, 240)
    y = np.sin(hours / 5000) * (1 + (size == "M")) + (size == "S") * (colour == "red") + price / 4
    day = [datetime(2023, 1, 1) + timedelta(hours=int(hour)) for hour in hours]
    columns = dict(zip(names, [day, size, colour, price], strict=True))
    return pd.DataFrame({**columns, "sales": y + random.normal(0, 0.1, 240)})


def odd_names():
    table = numbers(len(ODD_NAMES))
    table.columns = [*ODD_NAMES, 'y "*/\n\\']
    return table


def levels(choices):
    random = np.random.default_rng(3)
    codes, x = np.arange(8 * len(choices)) % len(choices), random.integers(0, 50, 8 * len(choices))
    y = np.cos(codes) * (1 + x / 50)
    return pd.DataFrame({"x": x, "kind": [choices[code] for code in codes], "y": y})


def narrow():
    """Ends of 16 digits that share their first 11, and a huge offset in y."""
    table = numbers(1)
    return pd.DataFrame({"x": table.x0 + 1234567890123, "y": table.y + 1e9 / 3})


def curved():
    """Positive columns. The rows beyond their ranges reach outside each transform's domain."""
    a, b, c, d = np.random.default_rng(5).uniform(0.5, 9, (4, 120)).round(3)
    return pd.DataFrame(
        {"a": a, "b": b, "c": c, "d": d, "y": 3 + a**0.7 / b**0.2 + np.sin(c + d) / 9}
    )


def holed():
    """Blanks in a date, a number and a text, but not in the first rows or the other columns."""
    table, random = shop().assign(extra=numbers(1, 240).x0), np.random.default_rng(6)
    for name in "day", "size", "price":
        blank = (random.random(240) < 0.2) & (table.index > 2)
        table[name] = table[name].mask(blank)
        table["sales"] += blank
    return table[["day", "size", "colour", "price", "extra", "sales"]]


def related():
    """Blanks in numbers that explain one another, but not in the first rows."""
    random = np.random.default_rng(9)
    a, b, c = (random.uniform(1, 9, 200) + random.uniform(0, 2, (3, 200))).round(3)
    table = pd.DataFrame({"a": a, "b": (5 - b).round(3), "c": c})
    table = table.mask((random.random((200, 3)) < 0.25) & (table.index > 2)[:, None])
    return table.assign(y=np.log(a) + b * c / 20 + random.normal(0, 0.1, 200))


def kinked():
    x = np.random.default_rng(7).permutation(np.linspace(1, 9, 161)).round(2)
    return pd.DataFrame({"x": x, "y": 5 + np.abs(x - 3) + np.abs(x - 6) ** 1.5 + np.sin(x)})


def sparse():
    x = np.random.default_rng(8).uniform(-1, 3, (6, 200)).round(3)
    y = 3 + 2 * x[0] - 1.5 * x[1] * x[2] + 0.8 * x[3] ** 3
    return pd.DataFrame({**dict(zip("abcdef", x, strict=True)), "y": y})


EVERY_TRANSFORM = {"a": "log", "b": "sqrt-0.25", "c": "reciprocal+0.5", "d": "asinh-4"}
SYNTHETIC = {
    **{
        f"{name}, {how}": (table, {**settings, "extrapolation": how})
        for how in EXTRAPOLATIONS
        for name, table, settings in [
            ("transforms", curved, {"degree": 2, "transform": {**EVERY_TRANSFORM, "y": "log+1"}}),
            ("pieces", kinked, {"degree": 4, "pieces": [3, 6]}),
        ]
    },
    **{
        f"target's {kind}": (kinked, {"degree": 3, "transform": {"y": kind}})
        for kind in ("sqrt-6", "reciprocal+273.15", "asinh-8")
    },
    "log10 and both logistic scales": (
        curved,
        {
            "degree": 2,
            "extrapolation": "continue",
            "transform": {
                "a": "log10",
                "b": "logistic(4,0.7)",
                "c": "loglogistic(3,1.5)",
                "y": "log10",
            },
        },
    ),
    "pieces of a reciprocal": (
        kinked,
        {"degree": 3, "pieces": [3, 6], "transform": {"x": "reciprocal", "y": "log"}},
    ),
    "15 pieces": (kinked, {"degree": 1, "pieces": np.arange(1.5, 8.5, 0.5).tolist()}),
    "blanks": (holed, {"degree": 1, "missing": "fill", "extrapolation": "constant"}),
    "blanks in a logarithm": (
        lambda: holed()[["price", "size", "sales"]],
        {"degree": 2, "eta": 1e-6, "missing": "fill", "transform": {"price": "log"}},
    ),
    **{
        f"short, {how}": (
            sparse,
            {"max_terms": 6, "eta": None, "extrapolation": how, "missing": "drop"},
        )
        for how in EXTRAPOLATIONS
    },
    "short, with levels and blanks": (holed, {"max_terms": 8, "eta": None, "missing": "fill"}),
    "short, far from 0": (
        lambda: numbers(2) + np.array([2000, 3000, 0]),
        {"max_terms": 8, "eta": None},
    ),
    **{
        f"blanks filled by regression, {how}": (
            related,
            {"degree": degree, "missing": "fill", "transform": {"a": "log"}, "extrapolation": how},
        )
        for how, degree in [("linear", 1), ("continue", 2), ("constant", 1), ("error", 1)]
    },
    "blanks, degree 0": (holed, {"degree": 0, "missing": "fill"}),
    **{
        f"{name}, {how}": (table, {"degree": degree, "extrapolation": how})
        for how in EXTRAPOLATIONS
        for name, table, degree in [
            ("two-feature cubic", lambda: numbers(2), 3),
            ("category and date", lambda: shop().drop(columns=["colour", "price"]), 3),
            ("degree 20", lambda: chebyshev_wave(20), 20),
        ]
    },
    "degree 60": (lambda: chebyshev_wave(60), {"degree": 60, "extrapolation": "constant"}),
    "two categories": (shop, {"degree": 2}),
    "names that the date reader uses": (
        lambda: shop(["cell", "iso", "days_1970", "y"]),
        {"degree": 1},
    ),
    "four-feature quadratic": (lambda: numbers(4), {"degree": 2}),
    "no intercept": (lambda: numbers(2) + 15, {"degree": 2, "intercept": False}),
    "degree 0": (shop, {"degree": 0}),
    "degree 0, error": (lambda: numbers(2), {"degree": 0, "extrapolation": "error"}),
    "constant text alone": (lambda: numbers(1).assign(x0="same"), {"degree": 1}),
    "constant columns": (lambda: numbers(3).assign(x0="same", x1=4.0), {"degree": 2}),
    "text alone": (lambda: levels(["a", "b", "c"]).drop(columns="x"), {"degree": 1}),
    "odd names": (odd_names, {"degree": 1, "extrapolation": "constant"}),
    "odd levels": (lambda: levels(ODD_LEVELS), {"degree": 2}),
    "100 levels": (lambda: levels([f"k{at}" for at in range(100)]), {"degree": 1}),
    "narrow and offset": (narrow, {"degree": 3, "extrapolation": "constant"}),
}
# Too large for a cell of a spreadsheet: the numbers of features and the degree.
LARGE = {
    "degree 100": (1, 100),
    "two features, degree 12": (2, 12),
    "two features, degree 50": (2, 50),
    "eight features, degree 5": (8, 5),
    "1,100 features": (1100, 1),
    "sparse terms of 300 features": (300, 24, 1100),
}
TABLE = "1,500 terms of splines, calendars and 2,000 levels"
LEARNED = {"learned terms": (holed, {"penalty": "adaptive", "eta": None, "missing": "fill"})}
QUICK = {"nested": False, "cv": 2}
# Models of the other kinds of factor.
BUILT = {
    "hinges and harmonics": (built.curve_table, lambda: built.rising_curve(**QUICK)),
    "bounds on a root": (
        built.curve_table,
        lambda: built.rising_curve(bounds=(2.5, 4.5), transform={"y": "sqrt"}, **QUICK),
    ),
    "every factor": (built.mixed_table, lambda: built.every_factor(**QUICK)),
    "every factor, under logarithms": (
        built.mixed_table,
        lambda: built.every_factor(bounds=(3, np.inf), transform={"y": "log"}, **QUICK),
    ),
}
PUBLIC = {
    f"{name}, {how}": (path, {"degree": degree, "extrapolation": how})
    for how in EXTRAPOLATIONS
    for name, path, degree in [
        ("Unix seconds", "pitfalls/unix_seconds_deg3.csv", 3),
        ("Filip", "nist/Filip.csv", 10),
    ]
}


@cache
def synthetic(name):
    if name in LARGE:
        return invented(*LARGE[name])
    if name in BUILT:
        return case_of(BUILT[name][0](), BUILT[name][1](), missing="fill")
    if name == TABLE:
        return like_a_table()
    table, settings = (SYNTHETIC | LEARNED)[name]
    return case_of(table(), **settings)


def learned_terms(n_features, degree, n_terms, random):
    """Each feature alone, then products of a few, each with all the terms that divide it."""
    found = {(), *((at,) for at in range(n_features))}
    found |= {
        (0,) * k + rest for k in range(degree) for rest in [(0,), *((at,) for at in range(12))]
    }
    found |= {part for size in range(8) for part in combinations(range(7), size)}
    while len(found) < n_terms:
        term = sorted(random.choice(random.geometric(0.05, 3) % n_features, random.integers(2, 9)))
        found |= {part for size in range(len(term) + 1) for part in combinations(term, size)}
    ordered = sorted(found, key=lambda term: (len(term), term))
    return Terms(np.array([np.bincount(term, minlength=n_features) for term in ordered]))


def invented(n_features, degree, n_terms=None):
    """Random coefficients on every term, which is quicker than a fit and harder to export."""
    random = np.random.default_rng(4)
    if n_terms:
        terms = learned_terms(n_features, degree, n_terms, random)
    else:
        terms = Shape((degree,) * n_features).terms(degree)
    domain = Domain(random.uniform(-9, 0, n_features), random.uniform(1, 9, n_features))
    series = Series(Basis(terms, domain, "linear"), random.normal(size=len(terms)))
    x = domain.centre[:, None] + domain.half[:, None] * random.uniform(-1, 1, (n_features, 40))
    deviation = series(x).std()
    x[:, 30:] *= 2
    features = tuple(Feature(f"x{at}", "number") for at in range(n_features))
    encoder = Encoder("y", features)
    result = replace(
        synthetic("degree 20, linear").model._result,
        predictor=Predictor(encoder, Indicators(encoder).expansion(Curve((series,))), domain),
        plain=None,
        degree=degree,
        y_deviation=deviation,
    )
    return Case(polyridge.Model(result), [tuple(row) for row in x.T.tolist()], series(x), deviation)


def like_a_table(n_numbers=12, n_terms=1500, n_levels=2000):
    """Random terms of up to six factors, as the automatic call gives for a large table."""
    random, over = np.random.default_rng(5), {"lower": 0.0, "upper": 10.0}
    names, shares = tuple(f"shop {at}" for at in range(n_levels)), (1 / n_levels,) * n_levels
    features = [
        Feature(f"x{at}", "number", fill=5.0, marks_blanks=False) for at in range(n_numbers)
    ]
    features += [Feature("day", "date", fill=19100.0), Feature("shop", "text", names, shares)]
    factors = []
    for at in range(n_numbers):
        knots, table = np.r_[0, np.sort(random.uniform(0, 10, 22)), 10], random.normal(size=(8, 24))
        spline = Spline(
            variable=at, **over, tangent=at % 2 / 2, knots=knots, table=table.cumsum(1) / 4
        )
        curve = Chebyshev(variable=at, **over, tangent=1.0, degree=7, table=table[:, :8] / 3)
        factors.append(spline if at % 3 else curve)
    days = {"variable": n_numbers, "lower": 19000.0, "upper": 19700.0}
    factors += [
        Harmonics(**days, period=1.0, multiples=np.arange(1, 9)),
        Weekdays(**days, table=np.eye(7)[1:] - 1 / 7),
        Levels.of(n_numbers + 1, random.normal(size=(2, n_levels + 1))),
    ]
    alone = Design.additive(factors)
    terms = np.zeros((n_terms, 6), dtype=np.int64)
    terms[: len(alone), :1] = alone.terms
    for term in terms[len(alone) :]:
        held = random.permutation(len(factors))[: min(6, 1 + random.geometric(0.5))]
        term[: len(held)] = random.integers(alone.firsts[held], alone.firsts[held + 1])
    expansion = Expansion(replace(alone, terms=terms), random.normal(size=n_terms) / 100)
    domain = Domain(np.r_[[0.0] * n_numbers, 19000, 0], np.r_[[10.0] * n_numbers, 19700, n_levels])
    encoder = Encoder("y", tuple(features), Transform("log"), fills_blanks=True)
    predictor = Predictor(encoder, expansion, domain, None, bounds=(-1.0, 1.0))
    result = synthetic("hinges and harmonics").model._result
    model = polyridge.Model(replace(result, predictor=predictor, y_mean=1.0, y_deviation=0.5))
    rows = [
        (
            *(
                None if random.random() < 0.1 else x
                for x in random.uniform(-1, 11, n_numbers).tolist()
            ),
            datetime(2022, 6, 1) + timedelta(hours=int(random.integers(9000))),
            f"shop {random.integers(1.2 * n_levels)}",
        )
        for _ in range(40)
    ]
    return Case(model, rows, model.predict(pd.DataFrame(rows, columns=model.features)), 0.5)


@cache
def public(name, data: Path):
    path, settings = PUBLIC[name]
    table = pd.read_csv(data / path)
    return case_of(table[["x", "y"]] if "y" in table else table, **settings)
