"""A model as one SQL expression on the column names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from ..features.columns import BLANK
from ..terms import tree
from . import sql_cells
from .checking import checked
from .header import block_comment, header
from .inputs import Formula
from .naming import distinct
from .printing import BREAK, PRODUCT, Printer, wrapped
from .sql_cells import quoted
from .subject import Subject

_DATES = (
    "A date is a DATE, a TIMESTAMP or ISO 8601 text (UTC unless it has an offset), "
    "or a number of days since 1970-01-01."
)
_DATABASES = (
    "This is for SQLite, PostgreSQL and DuckDB. Other databases, such as MySQL, end the query with "
    "an error, and so does a cell that cannot be read. SQLite calls that error an integer overflow."
)
# A polynomial in plain numbers needs no subquery, unless it has this many more terms than features.
# DuckDB is slow to plan one that reads hundreds of columns.
_SHORT_TERMS = 200
# PostgreSQL takes 1,664 columns in a SELECT, and SQLite 2,000.
_MOST_COLUMNS = 1600
# A database may work a function out before the CASE that guards it, and an error would end the
# query. So each is NULL outside its domain, and where float64 overflows, past e^709.
_FUNCTIONS = {
    "log": "LN(CASE WHEN {0} > 0 THEN {0} END)",
    "log10": "LOG10(CASE WHEN {0} > 0 THEN {0} END)",
    "exp": "CASE WHEN {0} < -708 THEN 0E0 WHEN {0} < 709 THEN EXP({0}) END",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "sinh": "CASE WHEN ABS({0}) < 709 THEN SINH({0}) END",
}


def write(subject: Subject) -> str:
    check, notes = checked(subject), [_DATABASES]
    if subject.predictor.encoder.has_text:
        notes.append("TRIM is given each kind of white space, some of which your editor may hide.")
    # DuckDB turns odd spaces outside quotes into plain ones. An apostrophe in a block comment makes
    # it lose track of the quotes, unless the line is a comment too.
    comment = block_comment(header(subject, check, "NULL", _DATES, notes=notes), "--")
    return "\n".join([*comment, _Sql(subject).query(check.formula), ""])


class _Sql(Printer):
    times = f"{BREAK}* "
    signs: ClassVar[dict[str, str]] = {"==": "="}

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        predictor = subject.predictor
        self.columns = [quoted(feature.name, '"') for feature in self.features]
        for place, feature in enumerate(self.features):
            if feature.kind == "number" and feature.notation:
                self.columns[place] = sql_cells.without_unit(self.columns[place], feature.notation)
        self.switches = {
            place
            for place, feature in enumerate(self.features)
            if feature.kind == "number" and set(predictor.range_of(place)) <= {0, 1}
        }
        self.is_plain = (
            subject.result.n_terms <= len(self.features) + _SHORT_TERMS
            and not subject.inverse
            and bool(subject.result.plain or subject.result.max_terms)
            and not predictor.encoder.transforms
            and all(
                own.kind == "number" and not (own.fill_slopes or own.notation)
                for own in self.features
            )
        )
        self.taken = {feature.name.lower() for feature in self.features}
        # The columns of nested subqueries, the innermost first. Each may use those before it.
        self.layers: dict[int, list[str]] = defaultdict(list)
        self.depths: dict[tree.Node, int] = {}
        self.read: dict[int, str] = {}

    def query(self, formula: Formula) -> str:
        if not self.is_plain:
            self._select_shared(formula)
        complaints = [
            sql_cells.misread(column, own, self.na, self.argument(at), at in self.switches)
            for at, (own, column) in enumerate(zip(self.features, self.columns, strict=True))
        ]
        first, *others = sql_cells.failure(complaints)
        lines = ["CASE", f"  WHEN {first}", *others[:-1], f"{others[-1]} > 0 THEN NULL"]
        for test in formula.refusals:
            lines += wrapped(f"WHEN {self.test(test)} THEN NULL", " " * 4, first=" " * 2)
        text = "\n".join([*lines, "  ELSE", *wrapped(self.write(formula.value), " " * 4), "END"])
        source = ""
        for depth, columns in sorted(self.layers.items()):
            listed = ",\n".join(["  *"] * bool(source) + columns)
            # Without the LIMIT, a database copies each value's text into every term that uses it.
            source = f"\nFROM (SELECT\n{listed}{source}\nLIMIT 1 OFFSET 0) AS step_{depth + 1}"
        return f"(SELECT {text}{source})" if source else text

    def _select_shared(self, formula: Formula) -> None:
        """Work out once each cell as it is read, and the variables that are used most."""
        for place, (feature, column) in enumerate(zip(self.features, self.columns, strict=True)):
            if feature.kind == "date":
                self.read[place] = self._select(0, "days", sql_cells.days(column, feature.notation))
            elif feature.kind == "text":
                level = sql_cells.level(column, feature, self.na)
                self.read[place] = self._select(0, "level", level)
            elif place < _MOST_COLUMNS // 2:
                number = self.cases([(self.blank(place), "NULL")], self.argument(place))
                self.read[place] = self._select(0, "number", number)
        uses = formula.variables
        ranked = sorted(uses, key=lambda own: (own.role != "fitted", -uses[own]))
        kept = set(ranked[: max(0, _MOST_COLUMNS - len(self.read))])
        for own in filter(kept.__contains__, uses):
            self.depths[own] = 1 + self._depth(own.value)
            self.names[own] = self._select(self.depths[own], own.role, self.write(own.value))

    def _depth(self, node: tree.Node) -> int:
        """The outermost subquery that gives something that the node needs."""
        if isinstance(node, tree.Variable) and node in self.depths:
            return self.depths[node]
        return max(map(self._depth, tree.children(node)), default=0)

    def _select(self, depth: int, word: str, value: str) -> str:
        (name,) = distinct([f"{word}_{len(self.read) + len(self.names) + 1}"], self.taken)
        self.layers[depth].append("\n".join(wrapped(f"{value} AS {name}", " " * 4, first=" " * 2)))
        return name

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
        if kind == "number" and place in self.read:
            return f"{x} IS NULL"
        test = (
            f"{x} IS NULL" if kind == "date" else sql_cells.no_number(self.columns[place], self.na)
        )
        return f"{BREAK}OR ".join([test, *(f"{x} = {self.number(n)}" for n in self.na_numbers)])

    def holds(self, place: int, level: str | None) -> str:
        x = self.argument(place)
        if level is not None:
            return f"{x} = {quoted(level)}"
        return f"{x} IS NULL" if BLANK in self.features[place].levels else f"COALESCE({x}, '') = ''"

    def call(self, function: tree.Function, of: str) -> str:
        return _FUNCTIONS.get(function, function.upper() + "({})").format(of)

    def raised(self, base: tree.Node, exponent: tree.Node) -> str:
        x = self.write(base)
        return f"POWER(CASE WHEN {x} >= 0 THEN {x} END, {self.write(exponent)})"

    def quotient(self, above: tree.Node, below: tree.Node) -> str:
        if isinstance(below, tree.Number):
            return super().quotient(above, below)
        return f"{self.write(above, PRODUCT)} / NULLIF({self.write(below)}, 0)"

    def chosen(self, branches: Sequence[tuple[str, tree.Node]]) -> str:
        return self.cases([(test, self.write(own)) for test, own in branches], self.number(0.0))

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(f"WHEN {test}{BREAK}THEN {value}{BREAK}" for test, value in branches)
        return f"CASE {chosen}ELSE {otherwise} END"
