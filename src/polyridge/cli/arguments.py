"""The command's arguments and its help. argparse, as the start-up time of a small fit counts."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn, get_args

from .. import __version__
from ..errors import DataError
from ..settings import Blanks, Direction, Extrapolation, Noise, Penalty, Solver

_ABOUT = """\
Regression that does not overfit. It finds the equation that predicts best, states an
honest error, and hands over source text that works anywhere.

  polyridge fit data.csv --save model.json    fit the last column to the others
  polyridge predict model.json new.csv        predict new rows
  polyridge demo                              see overfitting and its cure
"""
_FIT = """\
Fit an equation f to a table. Left to itself, the fit chooses whatever predicts best:
the terms, the scales, how the noise grows, breaks, cycles, replicates, and what to do
with blanks and bad rows. It says what it chose. A flag pins one choice, and the rest is
chosen around it. The nested score repeats all that without some rows, and tests on
them: that is the error to expect.

--degree, --max-degree, --eta, --penalty, --tolerance or --solver descent make the call
plain: a polynomial in the columns as given, with only what you ask for. For rows of
weight w and total weight W, its coefficients θ minimise

    J = 1/(2W) · Σ w·(f(x) − y)²  +  η · Σ θ²     (the intercept is never penalized)

The textbook's η, on the plain powers of x, is --penalty raw.
"""
_FIT_EXAMPLES = """\
examples:
  polyridge fit cars.csv --target dist --report cars.html
  polyridge fit cars.csv --max-terms 5                           a short equation
  polyridge fit cars.csv --penalty smooth                        a plain polynomial
  polyridge fit cars.csv --degree 3 --eta 0                      plain least squares
  polyridge fit cars.csv --degree 8 --eta 0.01 --penalty raw     the textbook's ridge
  polyridge fit "runs/*.parquet" --groups batch --save model.json
"""
_DATA = "delimited text, Parquet, Excel or ODS: a path, a quoted glob, or - for standard input"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # No abbreviations: a later flag could make one ambiguous, and break a script.
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(allow_abbrev=False, formatter_class=layout, **options)
        # Before Python 3.13, argparse takes -1e-3 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise DataError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="polyridge", description=_ABOUT)
    parser.add_argument("--version", action="version", version=f"polyridge {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)

    def command(name: str, summary: str, details: str = "") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary}\n\n{details}")
        if name not in ("demo", "read"):
            added.add_argument("model", metavar="MODEL", help="a file from `fit --save`")
        return added

    _fit(commands.add_parser("fit", help="Fit a table.", description=_FIT, epilog=_FIT_EXAMPLES))

    predict = command(
        "predict",
        "Predict each row of a table.",
        "Writes CSV: the input's columns, then `prediction` and `extrapolated`.\n"
        "Columns are matched by name. A row that cannot be predicted stays, blank.",
    )
    predict.add_argument("data", metavar="DATA", help=_DATA)
    _interval(predict, "add `lower` and `upper`, the limits at this level")
    predict.add_argument(
        "--band",
        choices=["prediction", "confidence"],
        help="the interval of a new row (default) or of the curve itself, at 0.95 unless given",
    )
    predict.add_argument(
        "--explain",
        action="store_true",
        help="add `baseline` and each feature's `effect_NAME`, which add up to the prediction",
    )
    predict.add_argument("--output", metavar="FILE", help="write here, not to standard output")
    _reading(predict)

    score = command("score", "Score a model on a table.", "R² is about the training mean.")
    score.add_argument("data", metavar="DATA", help=_DATA)
    _json(score)
    _reading(score)

    invert = command(
        "invert",
        "Find x from y.",
        "Gives every x in the training range for one Y, or solves a table of readings.",
    )
    add = invert.add_argument
    add("y", metavar="Y", type=_number, nargs="?", help="the value of the target")
    _interval(invert, "add the limits of x at this level")
    add("--weight", metavar="W", type=_number, help="the reading's weight, in a weighted model")
    add("--replicates", metavar="N", type=_whole, default=1, help="Y is the mean of N readings")
    add("--beyond", action="store_true", help="also the nearest solutions outside the range")
    add("--readings", metavar="FILE", help="a table with the target, and any other features")
    add("--for", metavar="COL", dest="feature", help="the feature to solve for")
    add("--output", metavar="FILE", help="write the solved table here")
    _one_of_a_set(invert)
    _json(invert)
    _reading(invert)

    extremes = command("extremes", "Find the least and greatest prediction within the ranges.")
    _one_of_a_set(extremes)
    _json(extremes)

    limits = command(
        "limits",
        "Give the limits of decision, detection and quantification.",
        "For a model of one feature, an amount that is 0 in a blank. The limits are in its units.",
    )
    add = limits.add_argument
    add("--alpha", metavar="0.05", type=_number, default=0.05, help="the risk of a false positive")
    add("--beta", metavar="0.05", type=_number, default=0.05, help="the risk of a false negative")
    add("--k", metavar="3", type=_number, default=3, help="quantified means known to ±1/k")
    add("--replicates", metavar="N", type=_whole, default=1, help="a result averages N readings")
    _one_of_a_set(limits)
    _json(limits)

    export = command(
        "export", "Print a model as source text.", "Each export is checked against the model."
    )
    export.add_argument("--to", required=True, choices=["python", "c", "excel", "sql", "latex"])
    export.add_argument("--name", metavar="NAME", help="the function's name (default: predict)")
    export.add_argument("--inverse", action="store_true", help="one feature: give x from y")
    export.add_argument("--lookup", metavar="E", type=_number, help="C: a table, within ±E")
    export.add_argument("--scale", metavar="N", type=_number, help="in integers: return N times y")
    export.add_argument("--float32", action="store_true", help="in C, use float throughout")
    _one_of_a_set(export)

    read = command("read", "Show how a file is read, without fitting it.")
    read.add_argument("data", metavar="DATA", help=_DATA)
    _json(read)
    _reading(read)

    demo = command("demo", "Show overfitting and its cure.", "On generated data, or on your table.")
    demo.add_argument("data", metavar="DATA", nargs="?", help="a table of your own")
    _columns(demo)
    demo.add_argument("--report", metavar="PAGE.html", help="write the lesson as a page too")
    demo.add_argument("--save-data", metavar="FILE.csv", help="write the generated table")
    demo.add_argument("--seed", metavar="N", type=_whole, default=0, help="of the data and splits")
    return parser.parse_args(arguments)


def _fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_DATA)
    group = parser.add_argument_group("columns")
    _columns(group)
    add = group.add_argument
    add(
        "--missing",
        choices=get_args(Blanks),
        help="rows with blank features (default: fill, or drop in a plain call)",
    )
    add(
        "--transform",
        metavar="auto|none|COL=KIND",
        action="append",
        help="choose the scales, keep them, or give one: log, log10, sqrt, reciprocal or asinh, "
        "with any shift, as in count=log+1, or for a feature logistic; may repeat",
    )

    add = parser.add_argument_group("the model").add_argument
    add("--degree", metavar="D", type=_whole, help="a plain polynomial of this degree")
    add("--max-degree", metavar="D", type=_whole, help="a plain polynomial of degree 0 to D")
    add("--max-terms", metavar="N", type=_whole, help="a short equation, of at most N terms")
    add("--eta", metavar="E", type=_numbers, help="fix η, or list some: 0,0.1,1 (default: chosen)")
    add(
        "--penalty",
        choices=get_args(Penalty),
        help="a plain polynomial's θ. smooth: Chebyshev terms, in any units. adaptive: those, "
        "with learned terms. raw: the plain powers, as in the "
        "textbook. standardized: those over their standard deviations",
    )
    add("--no-intercept", action="store_false", dest="intercept", help="make f(0) = 0")
    add(
        "--extrapolation",
        choices=get_args(Extrapolation),
        help="outside the training range: follow the tangent, follow the equation, stay level, "
        "or refuse (default: chosen, or the tangent in a plain call)",
    )
    add("--verbose", action="store_true", help="print the search's tables too")
    add("--solver", choices=get_args(Solver), help="descent is gradient descent (default: exact)")

    add = parser.add_argument_group("noise and bad rows").add_argument
    add("--weights", metavar="COL", help="relative weights: a column, or 1/x, 1/x^2, 1/y or 1/y^2")
    add("--uncertainty", metavar="COL", help="each y's known standard uncertainty")
    add("--noise", choices=get_args(Noise), help="whether its size may vary (default: chosen)")
    add(
        "--robust",
        action=argparse.BooleanOptionalAction,
        help="look harder for bad rows to set aside, or keep every row (default: gross ones are "
        "set aside, or only named in a plain call)",
    )

    add = parser.add_argument_group("calibration curves").add_argument
    add("--tolerance", metavar="T", help="the fewest coefficients that stay within ±T, or T%% of y")
    add(
        "--pieces",
        metavar="auto|none|B1,B2",
        type=_breaks,
        help="choose breaks, have none, or give them: a polynomial runs between each two",
    )
    add(
        "--period",
        metavar="COL=P|none",
        action="append",
        help="a cycle of length P, in days for a date, or no cycles; may repeat",
    )
    add("--through", metavar="X=Y", type=_point, action="append", help="pass here; may repeat")
    add("--monotone", choices=get_args(Direction), help="over the whole range")

    add = parser.add_argument_group("many models at once").add_argument
    add("--by", metavar="COL", help="one model for each level of this column")
    add("--targets", metavar="A,B", help="one model for each of these columns")

    add = parser.add_argument_group("scoring").add_argument
    add(
        "--groups",
        metavar="COL|none",
        help="keep each batch or replicate set together, or look for none; A,B joins two",
    )
    add(
        "--time", metavar="COL", help="choose and score by forecasting later rows from earlier ones"
    )
    add(
        "--cv",
        metavar="loo|K|forward",
        type=_folds,
        help="forward forecasts in the table's order (default: loo to 2,000 rows, else 10)",
    )
    add("--no-nested", action="store_false", dest="nested", help="skip the nested score, for speed")
    add("--test", metavar="FILE", help="score on this table too")
    add(
        "--test-size",
        metavar="FRACTION",
        type=_number,
        help="or hold out this share of rows: the latest, in a forecast",
    )
    add("--seed", metavar="N", type=_whole, default=0, help="decides folds and the test split")

    _reading(parser)
    add = parser.add_argument_group("Dask, with the extra .[dask]").add_argument
    add("--workers", metavar="N", type=_whole, help="start N workers on this machine")
    add("--scheduler", metavar="ADDRESS", help="use a running cluster that can read DATA")

    group = parser.add_argument_group("output")
    group.add_argument("--save", metavar="MODEL", help="write the model as JSON")
    group.add_argument("--report", metavar="PAGE.html", help="write an interactive, offline page")
    group.add_argument("--plot", metavar="FILE", help="write a picture, .png or .svg")
    group.add_argument(
        "--residuals",
        metavar="FILE",
        help="write the table with its residuals and, for one number, each standard's recovery",
    )
    group.add_argument("--coefficients", metavar="FILE", help="write a CSV row for each model")
    _json(group)


def _one_of_a_set(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("in a file of several models").add_argument
    add("--level", metavar="LEVEL", help="the model of this level of --by")
    add("--target", metavar="COL", help="the model of this one of --targets")


def _columns(group: Any) -> None:
    group.add_argument("--target", metavar="COL", help="what to predict (default: the last column)")
    group.add_argument(
        "--features", metavar="A,B", action="append", help="what from (default: all usable others)"
    )


def _reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the first with data)")
    add("--na", metavar="TEXT", action="append", default=[], help="means missing; may repeat")
    add("--encoding", metavar="E", help="such as cp1252 (default: detected)")
    add("--lines", metavar="A:B", help="read only these lines, from 1; either end may be left out")
    add("--header", metavar="N", type=_whole, help="the names are on line N, or nowhere if 0")


def _interval(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--interval", metavar="0.95", type=_number, help=meaning)


def _json(group: Any) -> None:
    group.add_argument("--json", action="store_true", help="print one JSON object instead")


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 0.25") from None


def _numbers(text: str) -> list[float]:
    if re.fullmatch(r"\d+,0\d+|0,\d+", text):
        raise argparse.ArgumentTypeError(
            f"{text!r} could be one number or two. Write a decimal point, as in 0.5 or 0.0,1.0"
        )
    return [_number(part) for part in text.split(",")]


def _breaks(text: str) -> str | list[float]:
    return text.lower() if text.lower() in ("auto", "none") else _numbers(text)


def _point(text: str) -> tuple[float, float]:
    x, equals, y = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not a point, such as 0=0")
    return _number(x), _number(y)


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None


def _folds(text: str) -> int | str:
    if text.lower() in ("loo", "forward"):
        return text.lower()
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not loo, forward or a number of folds")
    return int(text)
