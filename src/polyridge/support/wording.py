"""Word a message for the front end that shows it.

Messages are written, saved and sent between workers with the command's flags. The library
respells those as keywords at its boundary, so that its advice can be followed as it stands.
"""

import re

_SWITCHES = {
    "--no-intercept": "intercept=False",
    "--no-nested": "nested=False",
    "--no-robust": "robust=False",
    "--robust": "robust=True",
    "--beyond": "beyond=True",
    "--float32": "float32=True",
    "--inverse": "inverse=True",
}
_RENAMED = {"--for": "feature", "--interval": "level"}
# The flags whose values are names, and those whose values are numbers or one of _CHOICES.
_NAMING = """
    target features weights uncertainty groups time by targets test sheet na encoding name level
"""
_SETTING = """
    degree max-degree eta penalty max-terms extrapolation solver transform missing noise cv
    test-size seed tolerance pieces through monotone lines header weight replicates period
    lookup scale
"""
_CHOICES = """
    auto smooth adaptive raw standardized linear continue constant error exact descent drop fill
    even varying loo forward increasing decreasing none
"""
_KEYWORDS = {f"--{name}": name.replace("-", "_") for name in f"{_NAMING} {_SETTING}".split()}
_KEYWORDS |= _RENAMED
# A word of the sentence that may follow a flag, and so is never taken for a name.
_PROSE = """
    a also an and are as at but can cannot chooses does finds fits for gives has holds if ignored
    in is it keeps leaves lets lists may must names naming needs of on only or picks reads says
    sets settles shows so takes than that the then to too unless uses was when where which will with
    without works would
"""
_SMALL_WORDS = frozenset(_PROSE.split())
# Quoted text is the user's own, and is passed over unless it is a flag's value.
_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
_WORD = r"[\w\-−][\w+\-−=/^%]*(?:[.,:][\w+\-−=/^%]+)*"
_FLAG = re.compile(
    rf"`polyridge [^`]*`|{_QUOTED}|(?<![\w-])(--[a-z][a-z0-9-]*)(?: ({_QUOTED}|{_WORD}))?"
)


def option(flag: str, value: str) -> str:
    """The flag with a value from the user's table, quoted where a shell or a reader needs it."""
    if re.fullmatch(_WORD, value) and value not in _SMALL_WORDS:
        return f"{flag} {value}"
    return f"{flag} '{value}'" if re.search(r'["$`\\]', value) else f'{flag} "{value}"'


def with_keywords(message: str) -> str:
    """The message with each flag spelled as the library's keyword.

    >>> with_keywords("Add --max-degree 6 or --transform R=log, and pass --sheet to choose.")
    "Add max_degree=6 or transform={'R': 'log'}, and pass `sheet` to choose."
    """
    return _FLAG.sub(_respelled, message)


def _respelled(found: re.Match[str]) -> str:
    flag, value = found.groups()
    rest = found[0].removeprefix(flag or "")
    if flag in _SWITCHES:
        return _SWITCHES[flag] + rest
    if flag not in _KEYWORDS:
        return found[0]
    setting = flag[2:] in _SETTING.split()
    if (
        value is None
        or value in _SMALL_WORDS
        or (setting and value.isalpha() and value not in _CHOICES.split())
    ):
        return f"`{_KEYWORDS[flag]}`{rest}"
    return f"{_KEYWORDS[flag]}={_literal(flag, value)}"


def _literal(flag: str, value: str) -> str:
    quoted = value[0] in "'\""
    value = value[1:-1] if quoted else value
    left, paired, right = value.rpartition("=")
    if paired and flag == "--transform":
        return repr({left: right})
    if paired and flag == "--period":
        return f"{{{left!r}: {right}}}"
    if paired and flag == "--through":
        return f"[({left}, {right})]"
    numeral = r"-?\d+(\.\d*)?(e[+-]?\d+)?"
    if not quoted and re.fullmatch(rf"{numeral}(,{numeral})*", value):
        return f"[{value}]" if "," in value else value
    return repr(value)
