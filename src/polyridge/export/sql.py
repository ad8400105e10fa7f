"""A model as one SQL expression on the column names."""

from collections.abc import Sequence

from ..features.columns import BLANK
from ..model.fit_result import FitResult
from . import sql_cells, tree
from .checking import checked
from .header import block_comment, header
from .naming import distinct
from .printing import ATOM, BREAK, Printer, wrapped
from .sql_cells import quoted

_DATES = (
    "A date is a DATE, a TIMESTAMP or ISO 8601 text (UTC unless it has an offset), "
    "or a number of days since 1970-01-01."
)
# Past this many characters, each feature is centred once, in a subquery, if that halves the text.
_LONG = 50_000
# PostgreSQL takes 1,664 columns in a SELECT, and SQLite 2,000.
_MOST_COLUMNS = 1000
# A database may work a function out before the CASE that guards it, and an error would end the
# query. So each is NULL outside its domain, and where float64 overflows, past e^709.
_FUNCTIONS = {
    "log": "LN(CASE WHEN {0} > 0 THEN {0} END)",
    "exp": "CASE WHEN {0} < -708 THEN 0E0 WHEN {0} < 709 THEN EXP({0}) END",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "square": "CASE WHEN {0} < 0 THEN 0E0 ELSE {0} * {0} END",
    "reciprocal": "(1E0 / NULLIF({0}, 0))",
    "asinh": "ASINH({0})",
    "sinh": "CASE WHEN ABS({0}) < 709 THEN SINH({0}) END",
}


def write(result: FitResult) -> str:
    check = checked(result)
    text = _Sql(result).query(check.formula, named_role="input")
    if len(text) > _LONG:
        named = _Sql(result).query(check.formula, named_role="u")
        text = named if len(named) < len(text) / 2 else text
    notes = []
    if any(feature.kind == "text" for feature in result.features):
        notes.append("TRIM is given each kind of white space, some of which your editor may hide.")
    # DuckDB turns odd spaces outside quotes into plain ones. An apostrophe in a block comment makes
    # it lose track of the quotes, unless the line is a comment too.
    comment = block_comment(header(result, check, "NULL", _DATES, notes=notes), "--")
    return "\n".join([*comment, text, ""])


class _Sql(Printer):
    times = f"{BREAK}* "
    equals = "="

    def __init__(self, result: FitResult) -> None:
        super().__init__(result)
        self.columns = [quoted(feature.name, '"') for feature in result.features]
        self.switches = {
            place
            for place, feature in enumerate(self.features)
            if feature.kind == "number" and set(result.predictor.range_of(place)) <= {0, 1}
        }
        self.taken = {feature.name.lower() for feature in self.features}
        # What subqueries give, by name. Reading a date or a level takes too much text to repeat.
        self.selected: dict[str, str] = {}
        self.read: dict[int, str] = {}
        for place, (feature, column) in enumerate(zip(self.features, self.columns, strict=True)):
            if feature.kind == "date":
                self.read[place] = self._select(f"days_{place + 1}", sql_cells.days(column))
            elif feature.kind == "text":
                level = sql_cells.level(column, feature, self.na)
                self.read[place] = self._select(f"level_{place + 1}", level)

    def query(self, formula: tree.Formula, named_role: str) -> str:
        """The expression, in which the variables of one role are worked out once."""
        variables = tree.variables_in([formula.value])
        for variable in variables:
            if variable.role == named_role and variable.place not in self.read:
                text = "\n".join(wrapped(self.write(variable.value), " " * 4, first=""))
                self.names[variable] = self._select(f"{named_role}_{len(self.names) + 1}", text)
        fitted = next((variable for variable in variables if variable.role == "fitted"), None)
        value = self.write(fitted or formula.value)
        lines = []
        for test in formula.refusals:
            lines += wrapped(f"WHEN {self.test(test)} THEN NULL", " " * 4, first=" " * 2)
        if lines:
            text = "\n".join(["CASE", *lines, "  ELSE", *wrapped(value, " " * 4), "END"])
        else:
            text = "\n".join(["(", *wrapped(value, " " * 2), ")"])
        if fitted is None:
            return f"(SELECT {text}{self._source()})" if self.selected else text
        (name,) = distinct(["fitted"], self.taken)
        self.names[fitted] = name
        restored = "\n".join(wrapped(self.write(formula.value), " " * 2, first=""))
        return f"(SELECT {restored} FROM (SELECT\n{text} AS {name}{self._source()}) AS polynomial)"

    def _select(self, wish: str, value: str) -> str:
        (name,) = distinct([wish], self.taken)
        self.selected[name] = value
        return name

    def _source(self) -> str:
        # Without the LIMIT, PostgreSQL copies each value's text into every term that uses it.
        columns = [f"  {value} AS {name}" for name, value in self.selected.items()]
        tables = [
            "(SELECT\n"
            + ",\n".join(columns[at : at + _MOST_COLUMNS])
            + f"\nLIMIT 1) AS inputs_{number}"
            for number, at in enumerate(range(0, len(columns), _MOST_COLUMNS), start=1)
        ]
        return "\nFROM " + ", ".join(tables) if tables else ""

    def number(self, value: float) -> str:
        # An exponent makes a literal floating point, so nothing is divided as an integer.
        digits, _, exponent = repr(value).partition("e")
        return f"{digits.removesuffix('.0')}E{int(exponent or 0)}"

    def argument(self, place: int) -> str:
        return self.read.get(place) or sql_cells.number(self.columns[place], place in self.switches)

    def blank(self, place: int) -> str:
        x, kind = self.argument(place), self.features[place].kind
        if kind == "text":
            return f"{x} = ''"
        test = (
            f"{x} IS NULL" if kind == "date" else sql_cells.no_number(self.columns[place], self.na)
        )
        return f"{BREAK}OR ".join([test, *(f"{x} = {self.number(n)}" for n in self.na_numbers)])

    def holds(self, place: int, level: str | None) -> str:
        x = self.argument(place)
        if level is not None:
            return f"{x} = {quoted(level)}"
        return f"{x} IS NULL" if BLANK in self.features[place].levels else f"COALESCE({x}, '') = ''"

    def call(self, function: tree.Function, of: tree.Node) -> str:
        return _FUNCTIONS[function].format(self.write(of, ATOM))

    def nearest(self, x: str, lower: str, upper: str) -> str:
        # LEAST and GREATEST are missing from SQLite, and its MIN and MAX from the others.
        return self.cases([(f"{x} < {lower}", lower), (f"{x} > {upper}", upper)], x)

    def by_level(self, node: tree.ByLevel) -> tuple[str, int]:
        branches = [
            (self.holds(node.place, level), self.write(v)) for level, v in node.values.items()
        ]
        return self.cases(branches, self.number(0.0)), ATOM

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(f"WHEN {test}{BREAK}THEN {value}{BREAK}" for test, value in branches)
        return f"CASE {chosen}ELSE {otherwise} END"
