"""A model as one spreadsheet formula on the cells A2, B2, …."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ..errors import DataError
from ..features.columns import BLANK
from ..model.fit_result import FitResult
from . import excel_cells, tree
from .checking import checked, roughly_checked
from .excel_cells import address
from .precision import SPREADSHEET, SPREADSHEET_DIGITS
from .printing import ATOM, Printer
from .shortening import terms_that_fit

# Excel's limit on the characters in a formula.
_MAX_LENGTH = 8192
# LibreOffice's CHOOSE takes 30 values, of which the first is for no level.
_MAX_CHOICES = 29
# The serial number of 1970-01-01.
_EPOCH = 25569
# A time of day or a duration is a "date" near 1970 to the model, but near 1900 to a spreadsheet.
# So where the whole range is this few days from 1970, a small serial number is not shifted.
_LONGEST_DURATION = 1000
_EARLIEST_DATE = 10000
_FUNCTIONS = {"log": "LN({})", "square": "(MAX({},0)^2)", "reciprocal": "(1/({}))"}
_OPPOSITES = {"<": ">=", "<=": ">", "==": "<>", ">": "<="}


def write(result: FitResult) -> str:
    text = _shortest(result, checked(result, SPREADSHEET).formula)
    if _length(text) > _MAX_LENGTH and result.max_terms:
        rough = roughly_checked(result, replace(SPREADSHEET, short_bounds=True))
        text = min(text, _shortest(result, rough.formula), key=_length) if rough else text
    if _length(text) > _MAX_LENGTH:
        raise DataError(
            f"The formula for these {result.n_terms:,} terms takes {_length(text):,} "
            f"characters, and Excel's limit is {_MAX_LENGTH:,}. {_advice(result)} Or let "
            "`polyridge predict` write the predictions as CSV, or export to python, c or sql."
        )
    return text


def _shortest(result: FitResult, formula: tree.Formula) -> str:
    """The formula that reads every spelling of a level, or if that is too long the lean one."""
    text = _Excel(result, lean=False).formula(formula)
    if _length(text) <= _MAX_LENGTH:
        return text
    return min(text, _Excel(result, lean=True).formula(formula), key=_length)


def _advice(result: FitResult) -> str:
    def fits(short: FitResult, formula: tree.Formula) -> bool:
        return _length(_shortest(short, formula)) <= _MAX_LENGTH

    if result.in_pieces or result.tolerance is not None:
        return "Fit again with fewer pieces, a lower degree or a wider tolerance."
    if result.through or result.monotone:
        return "Fit again with a lower degree."
    n_terms = terms_that_fit(result, SPREADSHEET, fits)
    if n_terms is None:
        return "Fit again with fewer features, or fewer levels."
    advice = f"Fit again with --max-terms {n_terms}, which leaves room for long terms."
    predictor = result.predictor
    if predictor.extrapolation in ("linear", "constant") and result.degree > 1:
        continued = replace(predictor, curve=predictor.curve.extrapolating("continue"))
        more = terms_that_fit(replace(result, predictor=continued), SPREADSHEET, fits) or 0
        room = f"{more} terms" if more > n_terms else "more"
        advice += f" With --extrapolation continue, there is room for {room}."
    return advice


def _length(text: str) -> int:
    """Excel counts UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def _cells(places: Sequence[int]) -> str:
    return ":".join(dict.fromkeys([address(places[0]), address(places[-1])]))


class _Excel(Printer):
    """A `lean` formula reads levels briefly, and is #N/A for a cell that it would misread."""

    space = gap = ""
    times = "*"
    power = "{}^{}"

    def __init__(self, result: FitResult, lean: bool) -> None:
        super().__init__(result)
        self.lean = {
            place
            for place, feature in enumerate(self.features)
            if lean and feature.kind == "text" and excel_cells.may_be_lean(feature.levels, self.na)
        }
        self.brief: set[int] = set()
        self.switches: set[int] = set()
        for place, feature in enumerate(self.features):
            low, high = (0, 0) if feature.kind == "text" else result.predictor.range_of(place)
            if feature.kind == "date" and max(-low, high) < _LONGEST_DURATION:
                self.brief.add(place)
            # TRUE and FALSE were read as 1 and 0, but MIN, MAX and < would not take them so.
            if feature.kind == "number" and {low, high} <= {0, 1}:
                self.switches.add(place)

    def formula(self, formula: tree.Formula) -> str:
        text = self.write(formula.value)
        first = [*self._readable(), *map(self._fails, formula.undefined)]
        # IF works out only the value that it takes, so no logarithm sees a value that is refused.
        for conditions in map(self._fails, formula.out_of_range), first:
            # A product, since AND takes no more than 255 conditions.
            if product := "*".join(conditions):
                text = f"IF({product},{text},NA())"
        return f"={text}"

    def number(self, value: float) -> str:
        return f"{value:.{SPREADSHEET_DIGITS}G}"

    def argument(self, place: int) -> str:
        cell = address(place)
        if epoch := self._epoch(place):
            return f"({cell}-{epoch})"
        return f"N({cell})" if place in self.switches else cell

    def _epoch(self, place: int) -> str:
        if self.features[place].kind != "date":
            return ""
        brief = place in self.brief
        return f"IF({address(place)}<{_EARLIEST_DATE},0,{_EPOCH})" if brief else str(_EPOCH)

    def blank(self, place: int) -> str:
        if place in self.lean:
            return f'TRIM({address(place)})=""'
        if self.features[place].kind == "text":
            return excel_cells.blank(address(place), self.na)
        return f"NOT({self._present(place)})"

    def _present(self, place: int) -> str:
        cell = address(place)
        test = f"ISNUMBER({cell})"
        test = f"OR({test},ISLOGICAL({cell}))" if place in self.switches else test
        others = "*".join(f"({cell}<>{self.number(value)})" for value in self.na_numbers)
        return f"IF({test},{others},0)" if others else test

    def filled(self, place: int, fill: str) -> str:
        return f"IF({self._present(place)},{self.argument(place)},{fill})"

    def holds(self, place: int, level: str | None) -> str:
        return f"{self._code(place, [level])}=1"

    def by_level(self, node: tree.ByLevel) -> tuple[str, int]:
        levels, parts = list(node.values), []
        for start in range(0, len(levels), _MAX_CHOICES):
            some = levels[start : start + _MAX_CHOICES]
            values = ",".join(self.write(node.values[level]) for level in some)
            parts.append(f"CHOOSE(1+{self._code(node.place, some)},0,{values})")
        return parts[0] if len(parts) == 1 else f"({'+'.join(parts)})", ATOM

    def _code(self, place: int, levels: Sequence[str | None]) -> str:
        """The position of the cell's level among these, counted from 1, or 0."""
        codes = {level: at for at, level in enumerate(levels, start=1)}
        known, unseen = self.features[place].levels, codes.get(None, 0)
        # Any other cell gets the code of a level never seen, from which the known ones differ.
        steps = {level: codes.get(level, 0) - unseen for level in known if level != BLANK}
        steps = {level: step for level, step in steps.items() if step}
        text = f"{unseen}+" * bool(unseen) + excel_cells.code(
            address(place), steps, place in self.lean
        )
        if not self.fills_blanks:
            return text
        return f"IF({self.blank(place)},{codes.get(BLANK, 0) if BLANK in known else unseen},{text})"

    def call(self, function: tree.Function, of: tree.Node) -> str:
        return _FUNCTIONS.get(function, function.upper() + "({})").format(self.write(of))

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return f"MIN(MAX({x},{lower}),{upper})"

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        opened = "".join(f"IF({test},{value}," for test, value in branches)
        return opened + otherwise + ")" * len(branches)

    def _readable(self) -> Iterator[str]:
        """Conditions that no cell would be misread, and that none is blank unless it is filled."""
        texts = {place for place, feature in enumerate(self.features) if feature.kind == "text"}
        every = range(len(self.features))
        # One condition serves all the lean cells of a stretch, whatever numbers lie between them.
        for _, run in groupby(every, (texts - self.lean).__contains__):
            if places := [place for place in run if place in self.lean]:
                yield excel_cells.is_plain(_cells(places), self.na, self.fills_blanks)
        singles = set() if self.fills_blanks else set(every if self.na_numbers else self.switches)
        for single, run in groupby(every, (texts | singles).__contains__):
            places = list(run)
            if self.fills_blanks:
                # A number that is stored as text must not pass for a blank.
                stored = f"ISTEXT({_cells(places)})*ISNUMBER(-{_cells(places)})"
                yield from [] if single else [f"(SUMPRODUCT({stored})=0)"]
            elif not single and len(places) > 1:
                yield f"(COUNT({_cells(places)})={len(places)})"
            else:
                for place in (place for place in places if place not in self.lean):
                    yield f"NOT({self.blank(place)})" if place in texts else self._present(place)

    def _fails(self, test: tree.Compared) -> str:
        x, bound = self.write(test.x), self.write(test.bound)
        if isinstance(test.x, tree.Argument) and not test.x.fill and self._epoch(test.x.place):
            # A serial date is rounded more coarsely than a count of days, so move the bound.
            x, bound = address(test.x.place), f"{bound}+{self._epoch(test.x.place)}"
        return f"({x}{_OPPOSITES[test.sign]}{bound})"
